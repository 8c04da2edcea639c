from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot

import koza
from koza.data import read_matrix, write_events
from koza.model import Variable
from tests.support import names, random_network, toy_events


def saved_events(path, count=50, seed=0, **more):
    """Write events with their columns out of order, and return them in the model's."""
    X, _ = toy_events(count, seed=seed)
    columns = dict(zip(names(4)[::-1], X.T[::-1], strict=True))
    write_events(path, {**columns, "number": 2**62 + np.arange(count), **more})
    return X


def assert_holds(path, scores, columns=("score",)):
    np.testing.assert_allclose(read_matrix(path, columns, dtype=float), scores, rtol=0, atol=1e-12)


def listed(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def interrupt(scored, after, *arguments, **options):
    scored.limit = after
    with pytest.raises(KeyboardInterrupt):
        koza.score(*arguments, **options)
    scored.count = 0


def named(model, *variables):
    return replace(model, inputs=tuple(map(Variable, variables)))


def _jet_events(count=50):
    random = np.random.default_rng(0)

    def lists(counts):
        return ak.unflatten(random.uniform(0.5, 2, counts.sum()).astype(np.float32), counts)

    n_jets = random.integers(4, size=count, dtype=np.int32)
    n_jets[[0, 19, 20, -1]] = 0  # at the ends of parts
    return {
        "nJet": n_jets,
        "Jet_pt": lists(n_jets),
        "Jet_eta": lists(n_jets),
        "Mu_pt": lists(random.integers(3, size=count)),
        "met": random.uniform(0.5, 2, count).astype(np.float32),
        "number": 2**62 + random.integers(100, size=count),
    }


JETS = _jet_events()
TAGGER = named(random_network(), "log(Jet_pt)", "Jet_eta", "Jet_pt/met", "met")


def jet_scores(model=TAGGER, pt=JETS["Jet_pt"]):
    inputs = ak.broadcast_arrays(np.log(pt), JETS["Jet_eta"], pt / JETS["met"], JETS["met"])
    rows = np.column_stack([ak.to_numpy(ak.flatten(each)) for each in inputs])
    return ak.unflatten(model.predict(rows)[:, 0], JETS["nJet"])


def assert_lists(path, **expected):
    """Read with uproot or Awkward, and not with koza."""
    if str(path).endswith(".root"):
        with uproot.open(path) as file:
            found = file["scores"].arrays(list(expected))
    else:
        found = ak.from_arrow(pq.read_table(path))
    for name, lists in expected.items():
        own, lists = found[name], ak.Array(lists)
        assert len(own) == len(lists)
        if lists.ndim > 1:
            assert ak.num(own).tolist() == ak.num(lists).tolist()
        flat = [ak.flatten(each, axis=None).tolist() for each in (own, lists)]
        np.testing.assert_allclose(*flat, rtol=0, atol=1e-12)
