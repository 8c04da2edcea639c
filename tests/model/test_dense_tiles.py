import numba
import numpy as np
import pytest

from koza.model.evaluator import dense


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize(("features", "n_bytes"), [("+avx2,-avx512f", 96), ("+avx512f", 192)])
def test_tiles_of_either_width_give_a_layer_on_any_processor(features, n_bytes, real, monkeypatch):
    """LLVM splits vectors that are too wide. Nothing that is compiled here enters numba's cache."""
    random, length = np.random.default_rng(0), 3 * dense.MOST_TILE_EVENTS
    weights, bias, x = (random.random(shape, real) - 0.5 for shape in [(7, 5), 7, (5, length)])
    panels, z = dense.as_panels(weights, bias), np.full((9, length), np.nan, real)
    codegen = type(numba.core.registry.cpu_target.target_context.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda _: ("", "", features))

    assert numba.njit(lambda x: dense.tile_events(x))(x) * x.itemsize == n_bytes
    numba.njit(dense.multiply.py_func)(panels, 5, 7, real(0), x.ravel(), z.ravel(), length)
    expected = np.maximum(weights @ x + bias[:, None], 0)
    np.testing.assert_allclose(z[:7], expected, atol=1.6 * np.finfo(real).eps)
    assert np.isnan(z[8]).all()
