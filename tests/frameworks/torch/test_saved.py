import pytest
import torch
from torch import nn

import koza
from koza import KozaError
from tests.frameworks.torch.support import VARIABLES, X, assert_scores, chain

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")
EVENTS = torch.tensor(X)


def export(module, path, **options):
    torch.export.save(torch.export.export(module, (EVENTS[:2],), **options), path)


SAVERS = {
    "pickle.pt": torch.save,
    "scripted.pt": lambda module, path: torch.jit.script(module.train()).save(path),
    "traced.model": lambda module, path: torch.jit.trace(module, EVENTS).save(path),
    "fixed.pt2": export,
    "open.pt2": lambda module, path: export(
        module, path, dynamic_shapes=({0: torch.export.Dim("events")},)
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_saved_module_needs_trust(tmp_path, name):
    module, path = chain().eval(), tmp_path / name
    SAVERS[name](module, path)
    with pytest.raises(KozaError, match="allow_pickle=True"):
        koza.load(path, variables=VARIABLES)
    model = koza.load(path, variables=VARIABLES, allow_pickle=True)
    assert isinstance(model, koza.Network)
    assert_scores(model, X, module.eval()(EVENTS))


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_state_dict_is_not_enough(tmp_path, is_zip):
    torch.save(chain().state_dict(), tmp_path / "best.pth", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(KozaError, match=r"best\.pth: a state dict .* not how forward"):
        koza.load(tmp_path / "best.pth", allow_pickle=not is_zip)


def test_a_damaged_file_is_refused(tmp_path):
    torch.save(chain(), path := tmp_path / "model.pt")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(KozaError, match="PyTorch cannot load it"):
        koza.load(path, allow_pickle=True)


class Branching(nn.Module):
    def forward(self, x):
        if x.sum() > -99:
            return x.tanh()
        return x.exp()


def test_a_scripted_branch_on_the_data_is_refused():
    with pytest.raises(KozaError, match="branch"):
        koza.load(torch.jit.script(Branching()), variables=VARIABLES)


class Second(nn.Module):
    def forward(self, unused, x):
        return x.tanh()


@pytest.mark.parametrize("prepare", [torch.jit.script, lambda module: module])
def test_an_unused_input_keeps_its_columns(prepare):
    model = koza.load(prepare(Second()), variables={"unused": ["a"], "x": ["b", "c", "d"]})
    assert_scores(model, X, EVENTS[:, 1:].tanh())
