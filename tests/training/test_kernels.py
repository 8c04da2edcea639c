import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from koza.training.functions import run
from koza.training.kernels import product, product_in_strips

SIZES = st.integers(0, 3) | st.integers(90, 400)


@given(SIZES, SIZES, SIZES, st.sampled_from("CF"), st.sampled_from("CF"))
@example(150, 301, 100, "C", "C")
@example(301, 150, 100, "F", "C")
@example(150, 100, 301, "C", "F")
def test_every_form_follows_its_operands(rows, terms, columns, left_order, right_order):
    random = np.random.default_rng(0)
    for form in (product, product_in_strips):
        left = np.zeros((rows, terms), np.float32, left_order)
        right = np.zeros((terms, columns), np.float32, right_order)
        out = np.full((rows, columns), np.nan, np.float32)
        program = form(left, right, out)
        for operand in (left, right):
            operand[...] = random.integers(-9, 10, operand.shape)
        run(program)
        assert np.array_equal(out, left.astype(float) @ right)
