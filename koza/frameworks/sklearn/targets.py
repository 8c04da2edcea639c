"""`TransformedTargetRegressor` undoes the transformation of the target on which it trained."""

from collections.abc import Callable
from functools import partial
from typing import Any

from koza.errors import KozaError, naming
from koza.frameworks import ReadInner
from koza.frameworks.sklearn import nonlinear, scalers, voting
from koza.frameworks.sklearn.estimators import kind_of
from koza.frameworks.sklearn.steps import flattened
from koza.model import Source
from koza.model.operators import Node
from koza.spec.options import Options

_INVERSES: dict[str, Callable[[Any, Node], Node]] = {
    **{kind: partial(scalers.unscaled, kind) for kind in scalers.SCALERS},
    "FunctionTransformer": nonlinear.function_undone,
    "QuantileTransformer": nonlinear.quantiles_undone,
    "PowerTransformer": nonlinear.power_undone,
}


def read(estimator: Any, options: Options, read_inner: ReadInner) -> Source:
    members = voting.read_members([estimator.regressor_], options, read_inner)
    [y] = voting.scores_of(members)
    for step in reversed(flattened([("transformer", estimator.transformer_)])):
        with naming(step):
            if (kind := kind_of(step.estimator, _INVERSES)) is None:
                raise KozaError(f"koza cannot undo this step; it takes {', '.join(_INVERSES)}")
            y = _INVERSES[kind](step.estimator, y)
    return voting.combined(estimator, members, y)
