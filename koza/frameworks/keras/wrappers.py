"""Keras and scikeras each wrap a model as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

from koza.errors import KozaError
from koza.frameworks.keras import live
from koza.model import Source
from koza.model.labels import label_text
from koza.spec.options import Options

_ENCODERS = ("ClassifierLabelEncoder", "RegressorTargetEncoder")


def read(wrapper: Any, options: Options) -> Source:
    if not hasattr(wrapper, "model_"):
        raise KozaError(f"the {type(wrapper).__name__} is not fitted")
    if part := _own_part(wrapper):
        raise KozaError(
            f"the {type(wrapper).__name__} has its own {part}, which koza cannot see into; "
            "convert its model_, and give koza what that takes"
        )
    source = live.read(wrapper.model_, options)
    labels = getattr(wrapper, "classes_", None)
    classes = tuple(map(label_text, () if labels is None else labels))
    if len(classes) != max(source.model.n_outputs, 2):
        return source
    return replace(source, model=replace(source.model, classes=classes))


def _own_part(wrapper: Any) -> str | None:
    """Name what a subclass does to the events or to the scores."""
    for name in "predict", "predict_proba", "_predict_raw":
        method = getattr(type(wrapper), name, None)
        if method and not getattr(method, "__module__", "").startswith(("keras.", "scikeras.")):
            return name
    for name in "feature_encoder", "target_encoder":
        encoder = getattr(wrapper, f"{name}_", None)
        kind = type(encoder).__name__
        is_idle = kind == "FunctionTransformer" and not (encoder.func or encoder.inverse_func)  # type: ignore[union-attr]
        if encoder is not None and not is_idle and kind not in _ENCODERS:
            return name
    return None
