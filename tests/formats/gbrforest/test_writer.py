from dataclasses import replace

import numpy as np
import pytest
import uproot

import koza
from koza.formats.gbrforest import FORMAT
from koza.model import Activation, Missing, ScoreKind
from tests.formats.root_files import edge_events
from tests.support import AWKWARD_NAMES, assert_same_scores, random_forest, random_network

REGRESSION = {"link": Activation.LINEAR, "score": ScoreKind.REGRESSION}


def test_a_classifier_is_stored_as_cmssw_stores_it(tmp_path):
    missing = Missing.routed(6, learned=True, sentinel=0)
    model = random_forest(n_inputs=6, split_chance=0.7, missing=missing, classes=("light", "b"))
    path = tmp_path / "id.root"
    summary = koza.convert(model, path, AWKWARD_NAMES, format="gbrforest")
    assert "GetGradBoostClassifier" in summary.notes[0]
    assert "->GetGradBoostClassifier(inputs.data())" in FORMAT.usage(model, path)
    with uproot.open(path) as file:
        assert file.classname_of("gbrForest") == "GBRForest"
        assert list(file["variableNames"]) == AWKWARD_NAMES
        # ROOT matches a stored class to CMSSW's by these.
        checksums = {k: v[1].member("fCheckSum") for k, v in file.file.streamers.items() if 1 in v}
        assert (checksums["GBRForest"], checksums["GBRTree"]) == (0x2AE7314B, 0x8B19F3A3)

    back, events = koza.load(path), edge_events(6, [np.inf, -np.inf])
    assert_same_scores(back.predict(events), 2 * model.predict(events) - 1, 1e-6)
    assert (back.origin, back.signal, back.variables) == (model.origin, "b", AWKWARD_NAMES)
    assert back.notes == ("the file records its score as 2p - 1, for the signal probability p",)
    assert "written for GetGradBoost" in koza.load(path, call="GetResponse").notes[0]


def test_a_regression_keeps_its_offset_and_its_infinite_cuts(tmp_path):
    model = random_forest(offset=[1e6 + 0.01], **REGRESSION)
    cut = model.trees.cut.copy()
    cut[np.flatnonzero(~model.trees.is_leaf)[[0, 5, 20]]] = -np.inf, np.inf, -np.inf
    model = replace(model, trees=replace(model.trees, cut=cut))
    koza.convert(model, tmp_path / "energy.root", format="gbrforest")
    back, events = koza.load(tmp_path / "energy.root"), edge_events(4, [np.inf, -np.inf])
    assert (back.score, back.notes) == (ScoreKind.REGRESSION, ())
    assert_same_scores(back.predict(events) - 1e6, model.predict(events) - 1e6, 1e-6)


def with_huge_leaves():
    model = random_forest(split_chance=1)
    shift = np.array([1e4, -1e4] + [0] * 10)[model.trees.owner] * model.trees.is_leaf
    return replace(model, trees=replace(model.trees, value=model.trees.value + shift[:, None]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (random_network(), "only trees"),
        (random_forest(n_outputs=3), "cannot express 3 outputs"),
        (random_forest(link=Activation.EXP, score=ScoreKind.REGRESSION), "the link exp"),
        (random_forest(n_inputs=257), "at most 256 inputs"),
        (random_forest(missing=Missing.routed(4, learned=True)), "missing=-999"),
        (with_huge_leaves(), "rounding to float32 moves"),
    ],
)
def test_refusals(tmp_path, model, message):
    with pytest.raises(koza.KozaError, match=message):
        koza.convert(model, tmp_path / "bdt.root", format="gbrforest", check=False)
    assert not list(tmp_path.iterdir())
