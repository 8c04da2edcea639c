from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import koza
from koza.data import read_matrix, write_events
from koza.model import Variable
from tests.support import names, toy_events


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
