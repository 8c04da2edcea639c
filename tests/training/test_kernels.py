import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from koza.model import Activation
from koza.training.functions import run
from koza.training.kernels import Kernels, product, product_in_strips

COMPILED = Kernels(compiles_activations=True, compiles_gradients=True, compiles_all=True)
TILED = COMPILED._replace(tiles_large_products=True)

SIZES = st.integers(0, 3) | st.integers(4, 40) | st.integers(90, 400)


@given(SIZES, SIZES, SIZES, st.sampled_from("CF"), st.sampled_from("CF"))
@example(150, 301, 100, "C", "C")
@example(301, 150, 100, "F", "C")
@example(150, 100, 301, "C", "F")
@example(17, 29, 16, "F", "C")
@example(5, 13, 37, "C", "C")
@example(25, 4, 20, "C", "F")
@example(7, 5, 129, "C", "F")
@example(30, 3, 90, "F", "F")
@settings(deadline=None)
def test_every_form_follows_its_operands(rows, terms, columns, left_order, right_order):
    random, nothing = np.random.default_rng(0), np.zeros((1, 1, 1), np.float32)
    in_blas = itertools.product((product, product_in_strips), (Kernels(), COMPILED))
    for form, kernels in [*in_blas, (TILED.product, TILED)]:
        left = np.zeros((rows, terms), np.float32, left_order)
        right = np.zeros((terms, columns), np.float32, right_order)
        out = np.full((rows, columns), np.nan, np.float32)
        loop = kernels.loop(form(left, right, out), nothing[0], random)
        for operand in (left, right):
            operand[...] = random.integers(-9, 10, operand.shape)
        loop(nothing)
        assert np.array_equal(out, left.astype(float) @ right)


@pytest.mark.parametrize("n_events", [1, 7, 64, 101])
def test_the_compiled_gradient_is_the_product_at_every_edge(n_events):
    random = np.random.default_rng(0)
    for units, n_inputs in np.ndindex(8, 8):
        deltas, inputs = (
            random.integers(-9, 10, (rows, n_events)).astype(np.float32)
            for rows in (units, n_inputs)
        )
        out = np.full((units, n_inputs), np.nan, np.float32)
        run(COMPILED.gradient(deltas, inputs, out))
        assert np.array_equal(out, deltas @ inputs.T)


def test_the_compiled_tanh_is_right_to_float32_and_keeps_nan():
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 5000), np.linspace(0, 12, 50000), [np.inf]])
    z = np.array([[*sizes, *-sizes, np.nan]], np.float32)
    expected = np.tanh(z.astype(float))
    run(COMPILED.activate(Activation.TANH, z))
    np.testing.assert_allclose(z, expected, rtol=4 * np.finfo(np.float32).eps)
    assert np.nanmax(np.abs(z)) <= 1


@pytest.mark.parametrize("n_columns", [1, 4, 5, 16, 29])
def test_the_compiled_gather_takes_any_number_of_events(n_columns):
    random = np.random.default_rng(0)
    matrix = random.random((50, n_columns), np.float32)
    for count in range(70):
        events = random.integers(50, size=count)
        for laid_out in matrix, matrix[:, ::-1]:
            assert np.array_equal(COMPILED.gather(laid_out, events), laid_out[events].T)


def test_only_a_long_run_imports_numba():
    script = """
import sys, koza, numpy as np
for count, epochs in ((1000, 200), (100_000, 4)):
    x = np.linspace(0, 1, count)
    koza.train(dict(x=x, y=x), "y ~ x", [100], pretrain_epochs=0, epochs=epochs, verbose=False)
    print("numba" in sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.split() == ["False", "True"]
