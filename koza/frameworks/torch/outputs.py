"""These functions name the tensors that a module returns, and choose among them."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import torch

from koza.errors import KozaError, listing, refuse_unknown

_UNNAMED = "output"


def by_name(result: Any, name: str = "") -> dict[str, Any]:
    """Flatten tuples, dicts and dataclasses. Tensors without keys are output_0, output_1, ..."""
    if isinstance(result, torch.Tensor):
        return {name or _UNNAMED: result}
    if hasattr(result, "_asdict") or is_dataclass(result):
        result = result._asdict() if hasattr(result, "_asdict") else vars(result)
    if isinstance(result, Mapping):
        parts = {f"{name}_{key}" if name else str(key): part for key, part in result.items()}
    elif isinstance(result, list | tuple):
        parts = {f"{name or _UNNAMED}_{place}": part for place, part in enumerate(result)}
    else:
        return {}
    return {key: x for own, part in parts.items() for key, x in by_name(part, own).items()}


def choose_heads(outputs: Mapping[str, Any], wanted: Sequence[str] | None) -> list[str]:
    """Take the heads that the user names or numbers, or else all that hold floats."""
    if wanted:
        places = {str(place): name for place, name in enumerate(outputs)}
        heads = [x if x in outputs else places.get(str(x), str(x)) for x in wanted]
        refuse_unknown("head", heads, outputs)
        return heads
    if heads := [name for name, x in outputs.items() if x.is_floating_point()]:
        return heads
    raise KozaError(
        f"forward() returns no tensor of floats; choose among {listing(outputs)} with heads= "
        "(--heads)"
    )
