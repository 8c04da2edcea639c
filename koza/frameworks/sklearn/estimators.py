"""These functions recognise, describe and call any of scikit-learn's estimators."""

import inspect
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.utils.fixes import parse_version

from koza.errors import KozaError, naming
from koza.model import Origin, ScoreKind, Variable
from koza.model.labels import label_text

RELEASE: tuple[int, ...] = parse_version(sklearn.__version__).release

_PREDICTING_METHODS = (
    "predict",
    "predict_proba",
    "decision_function",
    "transform",
    "inverse_transform",
    "_decision_function",
    "_raw_predict",
    "_raw_predict_init",
    "_compute_proba_from_decision",
    "_forward_pass_fast",
    "_validate_X_predict",
    "_check_X",
    "_preprocess_X",
    "predict_weights",
    "staged_decision_function",
)


def kind_of(estimator: object, known: Container[str], package: str = "sklearn") -> str | None:
    """Name the known class that an estimator is and predicts as, if any."""
    for base in type(estimator).__mro__:
        if base.__module__.startswith(f"{package}.") and base.__name__ in known:
            for method in _PREDICTING_METHODS:
                own = inspect.getattr_static(estimator, method, None)
                if hasattr(base, method) and own is not inspect.getattr_static(base, method):
                    raise KozaError(
                        f"it overrides {base.__name__}.{method}, and koza cannot convert that code"
                    )
            return base.__name__
    return None


def unwrapped(estimator: Any) -> Any:
    """Find the estimator to which a search or a `FrozenEstimator` hands its events, if any."""
    with naming(type(estimator).__name__):
        kind = kind_of(estimator, ("BaseSearchCV", "FrozenEstimator"))
        if kind is None:
            return estimator
        if kind == "FrozenEstimator":
            return unwrapped(estimator.estimator)
        if not estimator.refit:
            raise KozaError("with refit=False it keeps no best estimator; fit one and convert that")
        require_fitted(estimator, "best_estimator_")
    return unwrapped(estimator.best_estimator_)


def require_fitted(estimator: object, *results: str) -> None:
    """A fit leaves one of the attributes `results`. One that failed may leave an empty list."""
    found = (getattr(estimator, name, []) for name in results)
    if all(isinstance(result, list) and not result for result in found):
        raise KozaError("it is not fitted; call fit first")


def inputs_of(estimator: object) -> tuple[Variable, ...]:
    return tuple(Variable(str(name)) for name in getattr(estimator, "feature_names_in_", ()))


def n_classes(estimator: Any) -> int:
    """Count the classes, of which a regressor has 0."""
    if not is_classifier(estimator):
        return 0
    if isinstance(estimator.classes_, list):
        raise KozaError("a classifier of several targets is not supported; train one for each")
    if len(estimator.classes_) < 2:
        raise KozaError("it was trained on one class only, so it tells nothing apart")
    return len(estimator.classes_)


def description(estimator: Any, if_binary: ScoreKind) -> dict[str, Any]:
    """Give the fields of a `Model` that do not depend on its trees or layers."""
    count = n_classes(estimator)
    return {
        "score": {0: ScoreKind.REGRESSION, 2: if_binary}.get(count, ScoreKind.MULTICLASS),
        "origin": Origin("scikit-learn", sklearn.__version__, type(estimator).__name__),
        "inputs": inputs_of(estimator),
        "classes": tuple(map(label_text, estimator.classes_)) if count else (),
    }


@contextmanager
def calling_sklearn() -> Iterator[None]:
    """Hush the advice on a call with a bare array, whose columns koza has already put in order."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
        warnings.filterwarnings("ignore", "Skipping features without|Found unknown categories")
        warnings.filterwarnings("ignore", "Some values in column|All-NaN")
        yield


def transformed(step: Any, values: Any) -> Any:
    """Call a step's own `transform`, from array to array."""
    table = values.copy()  # a step with copy=False works in place
    with calling_sklearn():
        result = step.transform(as_table(step, table) if hasattr(step, "transformers_") else table)
    return result.toarray() if issparse(result) else np.asarray(result)


def as_table(estimator: Any, values: NDArray[Any]) -> Any:
    """Name the columns as in training, since a `ColumnTransformer` may pick them by name."""
    if not (names := [variable.name for variable in inputs_of(estimator)]):
        return values
    for library in ("pandas", "polars"):
        if find_spec(library):
            return import_module(library).DataFrame(dict(zip(names, values.T, strict=True)))
    raise KozaError("an estimator that was fitted on named columns needs: pip install pandas")
