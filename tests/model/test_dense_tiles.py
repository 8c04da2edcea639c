import numba
import numpy as np
import pytest

from koza.model.evaluator import dense


@pytest.mark.parametrize(("features", "n_events"), [("+avx2,-avx512f", 24), ("+avx512f", 48)])
def test_tiles_of_either_width_give_a_layer_on_any_processor(features, n_events, monkeypatch):
    """LLVM splits vectors that are too wide. Nothing that is compiled here enters numba's cache."""
    random, length = np.random.default_rng(0), 3 * dense.TILE_EVENTS
    weights, bias, x = (random.random(shape, "f4") - 0.5 for shape in [(7, 5), 7, (5, length)])
    panels, z = dense.as_panels(weights, bias), np.full((9, length), np.nan, np.float32)
    codegen = type(numba.core.registry.cpu_target.target_context.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda _: ("", "", features))

    first_tile = numba.njit(lambda *arguments: dense._multiply_tile(*arguments))
    assert first_tile(panels[0], x.ravel(), z.ravel(), length, np.float32(0)) == n_events
    numba.njit(dense.multiply.py_func)(panels, 0.0, x.ravel(), z.ravel(), length)
    np.testing.assert_allclose(z[:7], np.maximum(weights @ x + bias[:, None], 0), atol=2e-7)
    assert np.isnan(z[8]).all()
