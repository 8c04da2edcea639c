from dataclasses import replace

import numpy as np
import pytest

from koza import KozaError
from koza.model import Missing
from koza.model.rewrites.inputs import (
    Preparation,
    prepared_forest,
    prepared_network,
    projected_network,
)
from koza.validation.probes import make_probes
from tests.support import assert_same_scores, random_forest, random_network

# Of four raw inputs, the first feeds two columns, the second none, and the last is filled.
SOURCE = np.array([2, 0, 0, 3], np.int32)
SHIFT, SCALE = np.array([1e3, -2, 0.3, 0]), np.array([1e-2, 3, 0.7, 1])
FILL = np.array([np.nan, np.nan, np.nan, 0.25])
PREPARATION = Preparation(
    takes_nan=np.ones(4, bool),
    source=SOURCE,
    sentinel=np.full(4, np.nan, np.float32),
    fill=FILL,
    shift=SHIFT,
    scale=SCALE,
    exact=lambda columns: lambda raw: (raw - SHIFT[columns]) * SCALE[columns],
)
ROUTED = Missing.routed(4, learned=False)
OWN_FILL = (np.array([900, -1, -1, 2]) - SHIFT) * SCALE


@pytest.mark.parametrize(
    ("rewrite", "model", "tolerance"),
    [
        (prepared_forest, random_forest(), 0),
        (prepared_forest, random_forest(missing=ROUTED), 0),
        (prepared_network, random_network(), 1e-6),
        (prepared_network, random_network(missing=ROUTED, fill=OWN_FILL), 1e-6),
    ],
)
def test_a_prepared_model_takes_the_raw_inputs(rewrite, model, tolerance):
    rewritten = rewrite(model, PREPARATION)
    raw = make_probes(rewritten).events
    columns = (raw[:, SOURCE] - SHIFT) * SCALE
    expected = model.predict(np.where(np.isnan(columns), FILL, columns))
    assert_same_scores(rewritten.predict(raw), expected, tolerance)
    assert rewritten.missing.learned


def test_a_projection_becomes_part_of_the_first_layer():
    network, random = random_network(), np.random.default_rng(0)
    centre, projection = random.normal(size=6), random.normal(size=(4, 6))
    raw = random.normal(size=(50, 6)).astype(np.float32)
    scores = projected_network(network, centre, projection).predict(raw)
    assert_same_scores(scores, network.predict((raw - centre) @ projection.T), 1e-6)


def test_a_network_with_a_sentinel_of_its_own_is_refused():
    missing = replace(ROUTED, sentinel=np.zeros(4), sentinel_end=np.zeros(4))
    with pytest.raises(KozaError, match="must be filled in first"):
        prepared_network(random_network(missing=missing, fill=np.ones(4)), PREPARATION)
