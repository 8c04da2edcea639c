"""Every command that takes a model gets its flags from `koza.spec.options.ModelOptions`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from koza.spec.options import MODEL_OPTIONS

_TYPES: dict[str, Any] = {"weights_file": Path, "allow_pickle": bool}
_LISTS = ("variables", "outputs", "heads")


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Fill a command's `**options` from one flag for each option."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            annotation=_TYPES.get(name, str),
            default=typer.Option(
                keyword.default,
                "--" + name.replace("_", "-"),
                help=keyword.meaning,
                metavar="A,B,..." if name in _LISTS else None,
            ),
        )
        for name, keyword in MODEL_OPTIONS.items()
    ]

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        for name in _LISTS:
            if arguments[name] is not None:
                arguments[name] = split_names(arguments[name])
        command(**arguments)

    wrapper.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in own + added}
    return wrapper


def split_names(text: str) -> list[str]:
    """Split at the commas outside brackets, so that `max(a,b)` stays one name."""
    names, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth <= 0:
            names.append("")
        else:
            names[-1] += character
    return [name.strip() for name in names]
