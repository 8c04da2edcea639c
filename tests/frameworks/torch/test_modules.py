import logging

import numpy as np
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from torch import nn

import koza
from koza import KozaError
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.frameworks.torch.support import VARIABLES, Function, X, assert_scores, chain


def test_a_chain_becomes_a_network_and_the_module_stays_as_it_was(capfd):
    module = chain()
    module[2].eval()
    module.last_result = module[0](torch.tensor(X))

    def state():
        tensors = [*module.state_dict().values(), *(each.grad for each in module.parameters())]
        flags = [each.training for each in module.modules()]
        numbers = [(x.dtype, x.tolist()) for x in (*tensors, torch.get_rng_state())]
        return numbers, flags, torch.is_grad_enabled(), logging.root.manager.disable

    before = state()
    model = koza.load(module, variables=VARIABLES)
    assert state() == before
    assert capfd.readouterr() == ("", "")
    assert isinstance(model, koza.Network)
    assert str(model.origin) == f"PyTorch {torch.__version__} Sequential"
    assert model.reference.scorer == f"PyTorch {torch.__version__}"
    assert_scores(model, X, module.eval()(torch.tensor(X)))


def test_a_lambda_does_not_train_the_original():
    inner = chain()
    module = Function(lambda x: inner(x.mul_(2)).squeeze())
    module.inner = inner
    mean = inner[1].running_mean.clone()
    model = koza.load(module, variables=VARIABLES)
    assert inner.training and torch.equal(inner[1].running_mean, mean)
    assert_scores(model, X, module.eval()(torch.tensor(X)))


def test_a_scaler_and_a_link_go_round_the_module(tmp_path):
    module, raw = chain(), X * [1e4, 1, 30, 0.01] + [5e4, 0, 90, 0]
    scaler = StandardScaler().fit(raw)
    options = {"variables": VARIABLES, "scaler": scaler, "link": "sigmoid"}
    summary = koza.convert(nn.DataParallel(module), tmp_path / "tagger.onnx", **options)
    assert "PyTorch" in str(summary.checks[0])
    scaled = torch.tensor(scaler.transform(raw), dtype=torch.float32)
    assert_scores(summary.model, raw, module.eval()(scaled).sigmoid())


def test_a_double_module_takes_doubles():
    module = nn.Sequential(Function(lambda x: x - 1e9), chain()).double().eval()
    events = X.astype(float) + 1e9
    model = koza.load(module, variables=VARIABLES)
    assert model.takes_doubles
    assert_scores(model, events, module(torch.tensor(events)), 1e-6)


class DeepSet(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.phi = nn.Sequential(nn.Linear(2, 4), nn.GELU(), nn.LayerNorm(4))
        self.embedding, self.rho = nn.Embedding(5, 4), nn.Linear(4, 3)

    def forward(self, tracks, is_padding, scale=2.0, *, kind):
        pooled = (self.phi(tracks) * (~is_padding)[..., None]).sum(1)
        logits = self.rho(scale * pooled + self.embedding(kind + 1))
        return {"flavour": logits.softmax(1), "label": logits.argmax(1), "kind": logits[:, 0]}


def test_inputs_go_by_the_names_of_forward_and_get_their_types():
    module, is_padding, kind = DeepSet(), X[:, :2] > 0.5, np.arange(len(X)) % 4
    model = koza.load(module, shapes={"kind": (), "is_padding": (2,), "tracks": (2, 2)})
    assert model.input_shapes == (("tracks", (2, 2)), ("is_padding", (2,)), ("kind", ()))
    assert model.output_names == ("flavour_0", "flavour_1", "flavour_2", "kind")
    tracks = torch.tensor(X).view(-1, 2, 2)
    heads = module(tracks, torch.tensor(is_padding), kind=torch.tensor(kind))
    expected = torch.column_stack([heads["flavour"], heads["kind"]])
    assert_scores(model, np.column_stack([X, is_padding, kind]), expected)


def test_the_inputs_that_are_not_described_are_named():
    with pytest.raises(KozaError, match=r"'tracks', 'is_padding', 'kind'.*shapes="):
        koza.load(DeepSet(), variables=VARIABLES)
    with pytest.raises(KozaError, match="did you mean 'tracks'"):
        koza.load(DeepSet(), shapes={"track": (2, 2), "kind": ()})
    with pytest.raises(KozaError, match="name the columns with variables="):
        koza.load(chain())
    with pytest.raises(KozaError, match=r"fails on events of the shapes {'input': \(3,\)}"):
        koza.load(chain(), variables=VARIABLES[:3])


def test_heads_of_a_tuple_are_chosen_by_name_or_place():
    module = Function(lambda x: (x.tanh(), None, x.sum(1), x.exp()))
    model = koza.load(module, variables=VARIABLES, heads=["output_2", 0])
    assert_scores(model, X, torch.tensor(np.column_stack([X.sum(1), np.tanh(X)])))
    with pytest.raises(KozaError, match="unknown head 'score'"):
        koza.load(module, variables=VARIABLES, heads=["score"])


def test_a_lone_input_takes_any_name():
    torch.manual_seed(0)
    layers = nn.Conv1d(1, 3, 2, padding=1), nn.Softplus(2, 1), nn.MaxPool1d(2), nn.Flatten()
    module = nn.Sequential(*layers, nn.Linear(6, 2), nn.LogSoftmax(1))
    model = koza.load(module, shapes={"cells": (1, 4)})
    assert_scores(model, X, module(torch.tensor(X)[:, None]))


def test_assignment_by_a_mask_and_a_table_are_read():
    table = torch.arange(20.0)

    def clean(x):
        x[x.isnan()] = 0.5
        tracks = x.view(-1, 2, 2)
        tracks[tracks[..., 0] < 0] = -2
        return x + table[x.long()]

    events = np.where(X > 1, np.nan, X)
    model = koza.load(Function(clean), variables=VARIABLES)
    assert_scores(model, events, clean(torch.tensor(events)))


def test_angles_and_remainders_hold_at_their_edges():
    def edges(x):
        whole = (2 * x).long()
        parts = x.atan2(x.flip(1)), x % 0.7, x % (x.abs() + 1), x // 0.7, whole % -3, whole // 3
        return torch.cat(parts, 1)

    events = np.round(4 * X) / 2  # with zeros of both signs
    model = koza.load(Function(edges), variables=VARIABLES)
    assert_scores(model, events, edges(torch.tensor(events)))


def test_activations_in_pieces_still_make_a_network():
    torch.manual_seed(0)
    activations = nn.SiLU(), nn.GELU(), nn.SELU(), nn.Softplus(), nn.LeakyReLU(), nn.Softmax(1)
    module = nn.Sequential(*(layer for each in activations for layer in (nn.Linear(4, 4), each)))
    model = koza.load(module, variables=VARIABLES)
    assert isinstance(model, koza.Network)
    assert_scores(model, 30 * X, module(torch.tensor(30 * X)))


def test_a_module_for_one_event_a_call_is_read():
    model = koza.load(Function(lambda x: x.view(2, 2).sum(0)), variables=VARIABLES)
    assert_scores(model, X, torch.tensor(X).view(-1, 2, 2).sum(1))


def test_an_event_that_the_module_rejects_has_no_score():
    torch.manual_seed(0)
    module, events = nn.Embedding(3, 2), np.array([[0.0], [7.0], [2.0], [-1.0]])
    source = read_source(module, Options(variables=["kind"]))
    scores = source.original().score(events)
    assert np.isnan(scores).all(axis=1).tolist() == [False, True, False, True]
    np.testing.assert_array_equal(source.model.predict(events), scores)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: x if x.sum() > -99 else -x, "a branch or a size from the data"),
        (lambda x: x * int(x.max()), "from the data"),
        (lambda x: x * float(x.detach().numpy().max() > -99), "cannot export"),
        (lambda x: x[x > 0].sum() + x, "data"),
        (lambda x: nn.functional.dropout(x), "other scores in each call"),
        (lambda x: x - x.mean(0), "mixes the events"),
        (lambda x: x / len(x), "PyTorch"),
        (lambda x: x.argmax(1), "no tensor of floats"),
    ],
)
def test_a_module_without_one_graph_for_all_events_is_refused(function, cause, capfd):
    with pytest.raises(KozaError, match=cause):
        koza.load(Function(function), variables=VARIABLES)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: chain().state_dict(), "not how forward"),
        (lambda: {"epoch": 3, "model": chain().state_dict()}, "load_state_dict"),
        (lambda: chain().half(), "half precision"),
        (lambda: nn.LazyLinear(2), "no weights yet"),
        (lambda: torch.zeros(2), "no torch.nn.Module"),
    ],
)
def test_what_is_no_usable_module_is_explained(make, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(make(), variables=VARIABLES)
