"""These steps bend each column: by a numpy function, by its quantiles, or by a power."""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import expit, ndtri

from koza.errors import KozaError
from koza.frameworks.sklearn.estimators import transformed
from koza.frameworks.sklearn.features import Features
from koza.frameworks.sklearn.inexact import Inexact
from koza.frameworks.sklearn.scalers import scaled, unscaled
from koza.model.arrays import Floats
from koza.model.building import clip, concatenate, interpolate, take
from koza.model.functions import FUNCTIONS
from koza.model.operators import Node, apply, as_node

_EXACT = ("abs", "negative", "square", "sign", "floor", "ceil", "trunc")
_INEXACT = (
    *("log", "log1p", "log2", "log10", "exp", "expm1", "sqrt"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
)
_NAMES = {getattr(np, name): name for name in (*_EXACT, *_INEXACT)} | {expit: "sigmoid"}
_MARGIN = 1e-7  # QuantileTransformer stays this far from the probabilities 0 and 1
_LEAST_TAIL = _MARGIN - np.spacing(1)


def function_applied(step: Any, features: Features) -> Features:
    features = features.without_nan() if step.validate else features
    if step.func is None:
        return features
    if set(features.types) != {features.dtype}:
        raise KozaError("its columns must be all float32 or all float64; cast them before it")
    x, arguments = features.node, step.kw_args or {}
    if step.func is np.clip and arguments.keys() <= {"a_min", "a_max", "min", "max"}:
        dtype = transformed(step, np.zeros((1, x.size), features.dtype)).dtype
        bounds = (arguments.get(f"a_{end}", arguments.get(end)) for end in ("min", "max"))
        low, high = (None if each is None else np.asarray(each, dtype) for each in bounds)
        return features.becoming(clip(x, low, high), dtype)
    name = _name_of(step.func, arguments)

    def formula(x: Node) -> Node:
        return features.rounded(apply(name, x))

    if name in _EXACT:
        return features.becoming(formula(x))
    row = FUNCTIONS[name]
    return features.becoming(
        Inexact(
            (x,), name, step.func, features.dtype, formula, bool(row.monotone), row.domain_start
        )
    )


def function_undone(step: Any, y: Node) -> Node:
    if step.inverse_func is None:
        return y
    return apply(_name_of(step.inverse_func, step.inv_kw_args), y)


def _name_of(function: Any, arguments: Any) -> str:
    if arguments or not (isinstance(function, np.ufunc) and function in _NAMES):
        raise KozaError(
            f"the function {getattr(function, '__name__', function)!r} is code that koza cannot "
            f"convert; pass one of numpy's own, without arguments: {', '.join(_EXACT + _INEXACT)}"
        )
    return _NAMES[function]


def quantiles_applied(step: Any, features: Features) -> Features:
    knots, levels, rounded = step.quantiles_, step.references_, features.rounded
    if np.isnan(knots).any():
        raise KozaError("one of its columns was empty in training; drop that column")
    # numpy 1 compares an array with a scalar in the array's type.
    low, high = knots[[0, -1]].astype(np.result_type(np.zeros(1, features.dtype), knots[0, 0]))
    is_normal = step.output_distribution == "normal"

    def level(x: Node, own: Floats) -> Node:
        """Average the two directions, which differ on a repeated knot."""
        return 0.5 * (interpolate(x, own, levels) - interpolate(-x, -own[::-1], -levels[::-1]))

    def formula(x: Node) -> Node:
        if is_normal:
            margin = features.dtype.type(_MARGIN)
            is_low = apply("less", rounded(x - margin), low)
            is_high = apply("less", high, rounded(x + margin))
        else:
            is_low, is_high = apply("equal", x, low), apply("equal", x, high)
        p = rounded(_by_column(level, x, knots))
        return apply("where", is_low, 0, apply("where", is_high, 1, p))

    def own(x: Any) -> Any:
        p = transformed(uniform, _finite(x))
        if is_normal:
            p = np.where(x - _MARGIN < low, 0, np.where(x + _MARGIN > high, 1, p))
        return p

    uniform, dtype, name = copy(step), features.dtype, "QuantileTransformer"
    uniform.output_distribution = "uniform"
    has_jumps = dtype == np.float32 or not np.diff(knots, axis=0).all()
    p = Inexact((features.node,), name, own, dtype, formula, has_jumps=has_jumps)
    if not is_normal:
        return features.becoming(p)

    def own_normal(p: Any) -> Any:
        return ndtri(p.clip(0, 1)).clip(*ndtri([_LEAST_TAIL, 1 - _LEAST_TAIL])).astype(dtype)

    return features.becoming(Inexact((p,), name, own_normal, dtype, _normal_quantile))


def quantiles_undone(step: Any, y: Node) -> Node:
    knots, margin = step.quantiles_, 0.0
    if step.output_distribution == "normal":
        y, margin = (apply("erf", y / np.sqrt(2)) + 1) / 2, _MARGIN
    x = _by_column(lambda p, own: interpolate(p, step.references_, own), y, knots)
    x = apply("where", apply("less", 1, y + margin), knots[-1], x)
    return apply("where", apply("less", y, margin), knots[0], x)


def _finite(x: Any) -> Any:
    """The search for a cut also tries infinity, which a transformer would refuse."""
    return np.nan_to_num(x, nan=np.nan)


def _by_column(function: Callable[[Node, Floats], Node], x: Node, knots: Floats) -> Node:
    return concatenate([function(take(x, [i]), own) for i, own in enumerate(knots.T)])


def _normal_quantile(p: Node) -> Node:
    tail = clip(apply("minimum", p, 1 - p), _LEAST_TAIL, None)
    series = _normal_quantile_series()
    offset, factor = series.mapparms()
    u = apply("log", -apply("log", tail)) * factor + offset
    z = as_node(0)
    for coefficient in series.coef[::-1]:
        z = z * u + coefficient
    return apply("sign", 0.5 - p) * z


@cache
def _normal_quantile_series() -> Any:
    """Fit the lower half of the inverse normal CDF, to 1e-14, as a polynomial in log(-log p)."""
    domain = np.log(-np.log([0.5, _MARGIN / 2]))
    fit = Chebyshev.interpolate(lambda u: ndtri(np.exp(-np.exp(u))), 24, domain)
    return fit.convert(domain, Polynomial)


def power_applied(step: Any, features: Features) -> Features:
    bare = copy(step)
    bare.standardize = False
    is_box_cox = step.method == "box-cox"

    def own(x: Any) -> Any:
        # Box-Cox has no score from 0 down, so any side of a cut will do there.
        return transformed(
            bare, _finite(x.clip(np.finfo(x.dtype).smallest_subnormal) if is_box_cox else x)
        )

    def formula(x: Node) -> Node:
        power = _power(step, x)
        logs = apply("log", x) if is_box_cox else apply("log1p", apply("abs", x))
        y = apply("expm1", power * logs) / power
        return features.rounded(y if is_box_cox else apply("sign", x) * y)

    bent = features.becoming(
        Inexact((features.node,), "PowerTransformer", own, features.dtype, formula)
    )
    return scaled("StandardScaler", step._scaler, bent) if step.standardize else bent


def power_undone(step: Any, y: Node) -> Node:
    y = unscaled("StandardScaler", step._scaler, y) if step.standardize else y
    power = _power(step, y)
    if step.method == "box-cox":
        return apply("exp", apply("log1p", power * y) / power)
    return apply("sign", y) * apply("expm1", apply("log1p", power * apply("abs", y)) / power)


def _power(step: Any, x: Node) -> Node:
    """Give the exponent. A tiny one stands for 0, whose limit is the logarithm."""
    lambdas = step.lambdas_.astype(np.float64)
    above, below = (np.where(each == 0, 1e-9, each) for each in (lambdas, 2 - lambdas))
    if step.method == "box-cox":
        return as_node(above)
    return apply("where", apply("less", x, 0), below, above)
