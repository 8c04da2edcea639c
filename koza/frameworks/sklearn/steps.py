"""These functions list the steps of a pipeline, without its nesting."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from koza.frameworks.sklearn.estimators import kind_of, unwrapped


class NamedEstimator(NamedTuple):
    name: str
    estimator: Any

    def __str__(self) -> str:
        return f"step {self.name!r} ({type(self.estimator).__name__})"


def flattened(steps: Iterable[tuple[str, Any]]) -> list[NamedEstimator]:
    """List the steps that do something, in order, with inner pipelines and searches opened."""
    found = []
    for name, wrapped in steps:
        estimator = unwrapped(wrapped)
        if kind_of(estimator, ["Pipeline"]):
            found += flattened(estimator.steps)
        elif not _passes_through(estimator):
            found.append(NamedEstimator(name, estimator))
    return found


def _passes_through(estimator: Any) -> bool:
    # A fitted ColumnTransformer keeps "passthrough" as a FunctionTransformer without a function.
    if kind_of(estimator, ["FunctionTransformer"]):
        return estimator.func is None and not estimator.validate
    return estimator is None or (isinstance(estimator, str) and estimator == "passthrough")
