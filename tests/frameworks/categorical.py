"""The tests of categorical splits share these events."""

import numpy as np
import pandas as pd
import pytest

import koza
from koza.model import Forest
from koza.model.graph import Graph
from koza.model.rewrites import categories
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.probes import make_probes
from tests.support import assert_same_scores

CATEGORICAL = [1, 3]
CODES = [0, 1, 2, 3, 5, 8, 31, 32, 70]
PDG_IDS = [-211, -13, -11, 0, 4, 5, 13, 22, 1000022]
_ODD = [-2, -1, -0.5, -1e-40, 0.5, 1.5, 4.999, 6, 33, 71, 500, 2**24, 1e10, np.nan]


def categorical_events(seed, values, n_events=400):
    """Give events whose columns `CATEGORICAL` hold these values, and a target about zero."""
    random = np.random.default_rng(seed)
    events = random.normal(size=(n_events, 4)).astype(np.float32)
    target = events[:, 0] + random.normal(0, 0.3, n_events)
    for column, count in zip(CATEGORICAL, (len(values), 3), strict=True):
        codes = random.integers(count, size=n_events)
        events[:, column] = np.take(values, codes)
        target += random.permutation(np.linspace(-2, 2, count))[codes]
    return events, target


def with_odd_values(events):
    """Add events with each category, its neighbours, and unseen, negative and NaN ones."""
    own = np.unique(events[:, CATEGORICAL])
    odd = [*own, *np.nextafter(own, np.float32(np.inf)), *np.nextafter(own, np.float32(-np.inf))]
    odd = np.repeat([*odd, *_ODD], 4)
    parts = [events]
    for column in CATEGORICAL:
        parts.append(np.resize(events, (len(odd), 4)))
        parts[-1][:, column] = odd
    return np.concatenate(parts)


def as_table(events, values):
    """Make the DataFrame of an analyst who casts to the categories of training."""
    table = pd.DataFrame(events, columns=["x", "flavour", "y", "channel"])
    for column in CATEGORICAL:
        codes = [
            values.index(each) if each in values else -1 for each in events[:, column].tolist()
        ]
        table[table.columns[column]] = pd.Categorical.from_codes(codes, values)
    return table


def assert_both_forms_score_as(predict, model, tolerance, events, **options):
    """Check ranges of cuts and is-in-set columns, on every cut and every category."""
    forest = koza.load(model, **options)
    assert isinstance(forest, Forest)
    given = np.concatenate([with_odd_values(events), make_probes(forest, n_spread=50).events])
    given = np.concatenate(
        [given, *(events[:40].astype(float) * (1 + step) for step in (1e-9, -1e-9))]
    )
    given = given[~forest.missing.unscored(given)]
    expected = predict(given)
    assert_same_scores(forest.predict(given), expected, tolerance)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(categories, "_SMALL_GROWTH", 0)
        patch.setattr(categories, "_FEW_NODES", 0)
        source = read_source(model, Options(**options))
    assert isinstance(source.model, Graph)
    assert_same_scores(source.model.predict(given), expected, tolerance)
    if source.original:
        assert_same_scores(source.original().score(given), expected, tolerance)
