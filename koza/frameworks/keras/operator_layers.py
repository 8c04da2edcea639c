"""Keras has three ways to save a function of a tensor as a layer. Each becomes an operation."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from koza.errors import KozaError
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.operations import OPERATIONS
from koza.frameworks.keras.structures import flatten
from koza.frameworks.keras.tensors import Tensor, UnknownMask

_TENSORFLOW_CLASSES = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")

_MODULES = r"(compat\.v1\.)?(math\.|nn\.|__operators__\.)?(reduce_)?"
# Names are compared in lower case and without underscores.
_SYNONYMS = {
    "abs": "absolute",
    "add": "addv2",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "clip": "clipbyvalue",
    "concatenate": "concat concatv2",
    "divide": "truedivide truediv realdiv",
    "divide_no_nan": "divnonan",
    "equal": "eq",
    "get_item": "stridedslice",
    "identity": "stopgradient",
    "max": "amax",
    "min": "amin",
    "multiply": "mul",
    "negative": "neg",
    "not_equal": "ne",
    "power": "pow",
    "silu": "swish",
    "split": "splitv",
    "stack": "pack",
    "subtract": "sub",
    "take": "gather gatherv2",
    "unstack": "unpack",
    "where": "select selectv2",
}
_NAMES = {
    spelling: name
    for name in OPERATIONS
    for spelling in (name.replace("_", ""), *_SYNONYMS.get(name, "").split())
}
_KEYWORDS = {
    "other": "y",
    "x2": "y",
    "clip_value_min": "low",
    "clip_value_max": "high",
    "x_min": "low",
    "x_max": "high",
    "negative_slope": "alpha",
    "keep_dims": "keepdims",
    "slice_spec": "key",
    "newshape": "shape",
    "perm": "axes",
    "squeeze_dims": "axis",
    "multiples": "repeats",
    "indices_or_sections": "sections",
    "num_or_size_splits": "sizes",
}


def is_operator(kind: str, config: Config) -> bool:
    """Tell keras.ops's Add from the layer Add without their modules, which `.h5` leaves out."""
    if config.release.major < 3:
        return kind in _TENSORFLOW_CLASSES
    is_layer = "trainable" in config.settings or re.search(r"\.|^ReLU$|^SpatialDropout", kind)
    return not is_layer


def operation_name(kind: str, settings: Mapping[str, Any]) -> str:
    match kind, settings:
        case "TensorFlowOpLayer", {"node_def": {"op": str() as given}}:
            pass
        case "TFOpLambda" | "SlicingOpLambda", {"function": str() as given}:
            pass
        case _:
            given = kind
    if (name := _NAMES.get(re.sub(f"^{_MODULES}", "", given).replace("_", "").lower())) is None:
        raise KozaError(f"koza does not convert the operator {given}")
    return name


def call_operator(
    kind: str, settings: Mapping[str, Any], args: list[Any], kwargs: dict[str, Any]
) -> list[Any]:
    name = operation_name(kind, settings)
    if name in ("equal", "not_equal") and kind == "TFOpLambda" and not kwargs:
        raise KozaError("Keras did not save what == or != compares with; use tf.math.equal")
    try:
        if kind == "TensorFlowOpLayer":
            args, kwargs = _from_node(name, settings, *args)
        elif kind not in _TENSORFLOW_CLASSES:  # keras.ops keeps options among the settings
            has_policy = isinstance(settings.get("dtype"), dict)
            kwargs = {**settings, **({"dtype": None} if has_policy else {}), **kwargs}
        kwargs = {_KEYWORDS.get(key, key): value for key, value in kwargs.items() if key != "name"}
        if name == "arctan2" and "x" in kwargs:  # TensorFlow calls its operands y and x
            kwargs["y"] = kwargs.pop("x")
        result = OPERATIONS[name](*args, **{k: v for k, v in kwargs.items() if v is not None})
    # Python and numpy raise these at arguments that an operation does not take.
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise KozaError(f"koza does not convert {name} with these arguments ({error})") from error
    if not isinstance(result, Tensor):
        return result if name in ("split", "unstack") else [result]
    # An operator drops the mask, unless the backend hands back the very tensor that it was given.
    if any(isinstance(x, Tensor) and x.mask and x.node is result.node for x in flatten(args)):
        return [replace(result, mask=UnknownMask(f"it may or may not pass the {name}"))]
    return [result]


def _from_node(
    name: str, settings: Mapping[str, Any], tensors: list[Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Read the node of a TensorFlow graph, whose constant inputs are kept by their positions."""
    args = list(tensors)
    for position, constant in sorted((int(k), v) for k, v in settings["constants"].items()):
        args.insert(position, constant)
    attributes = settings["node_def"].get("attr", {})
    options = {key: value for key in attributes if (value := _value(attributes[key])) is not None}
    options.pop("N", None)
    match name:
        case "concatenate":
            return [args[:-1], args[-1]], {}
        case "stack":
            return [args], options
        case "split" if len(args) == 3:
            return [args[0], args[2]], {"sizes": args[1]}
        case "split":
            return [args[1], args[0]], {"sizes": options["num_split"]}
        case "get_item":
            return [args[0], _slices(options, *args[1:])], {}
        case "cast":
            dtypes = {"DT_FLOAT": "float32", "DT_DOUBLE": "float64"}
            given = attributes["DstT"]["type"]
            return [args[0], dtypes.get(given, given.removeprefix("DT_").lower())], {}
    options.pop("incompatible_shape_error", None)
    return args, options


def _value(attribute: Mapping[str, Any]) -> Any:
    """Give None for a type, or an empty list."""
    match attribute:
        case {"i": number}:
            return int(number)
        case {"f": value} | {"b": value} | {"s": value}:
            return value
        case {"list": {"i": numbers}}:
            return list(map(int, numbers))
    return None


def _slices(masks: Mapping[str, int], begin: list[int], end: list[int], steps: list[int]) -> Any:
    def item(i: int) -> Any:
        def has(mask: str) -> int:
            return masks.get(f"{mask}_mask", 0) >> i & 1

        if has("ellipsis") or has("new_axis"):
            return ... if has("ellipsis") else None
        if has("shrink_axis"):
            return begin[i]
        return slice(None if has("begin") else begin[i], None if has("end") else end[i], steps[i])

    return list(map(item, range(len(begin))))
