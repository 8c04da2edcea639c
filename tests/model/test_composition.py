import tracemalloc

import numpy as np

from koza.model import Graph, Network
from koza.model.building import input_row
from koza.model.rewrites.composition import inputs_that_take_nan, simplify
from tests.support import random_network


def test_a_network_keeps_every_digit_of_its_shift_and_scale():
    network = random_network(widths=(200, 3, 1))
    shift, scale = np.random.default_rng(0).normal(size=(2, 200)) * 1000
    x = (input_row(200) - shift) * scale
    for layer in network.layers:
        x = layer.build(x)
    plain = simplify(Graph.like(network, x))
    assert isinstance(plain, Network)
    assert plain.shift.tolist() == shift.tolist()
    assert plain.scale.tolist() == scale.tolist()


def test_many_inputs_are_tried_with_nan_in_little_memory():
    is_filled = np.arange(5000) % 7 == 0

    def refused(events):
        return np.column_stack([np.isnan(events) & ~is_filled, np.ones(len(events), bool)])

    tracemalloc.start()
    takes_nan = inputs_that_take_nan(refused, 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert takes_nan.tolist() == is_filled.tolist()
    assert peak < 30e6  # all rows at once would take 200 MB
