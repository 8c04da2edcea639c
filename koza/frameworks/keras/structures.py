"""Keras nests its settings, arguments and results in lists and dictionaries."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from koza.spec.fields import Field
from koza.spec.json_values import numbers


def parts_of(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield every value within parsed JSON, with the key that it stands under."""
    pending = [("", value)]
    while pending:
        key, part = pending.pop()
        yield key, part
        if isinstance(part, dict):
            pending += part.items()
        elif isinstance(part, list):
            pending += ((key, item) for item in part if isinstance(item, dict | list))


def flatten(value: Any) -> list[Any]:
    """List the leaves in Keras's order, which sorts a dictionary by its keys."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map_leaves(function, x) for x in value)
    return function(value)


def decoded(value: Any) -> Any:
    """Restore what Keras wrote for tuples, which become lists, and for arrays and slices."""
    match value:
        case {"class_name": "__numpy__" | "__tensor__", "config": {"value": items} as array}:
            values = numbers(Field(items, "an array"))
            return values if array.get("dtype") == "float64" else np.asarray(items).tolist()
        case (
            {"class_name": "__tuple__" | "TensorShape", "items": items}
            | {"class_name": "__tuple__", "config": {"value": items} | items}
            | {"class_name": "__slice__", "config": items}
        ):
            return decoded(items)
        case {"class_name": "__ellipsis__"}:
            return ...
        case dict():
            return {key: decoded(item) for key, item in value.items()}
        case list():
            return list(map(decoded, value))
    return value
