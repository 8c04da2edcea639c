"""Every command that takes a model gets its flags from `koza.spec.options.ModelOptions`."""

import re
from functools import wraps
from pathlib import Path
from typing import Any

from koza.cli.flags import Command, with_flags
from koza.errors import KozaError
from koza.spec.options import MODEL_OPTIONS

_TYPES = {**dict.fromkeys(MODEL_OPTIONS, str), "weights_file": Path, "allow_pickle": bool}
_LISTS = ("variables", "outputs", "heads")
_INPUT = re.compile(r"\s*(?P<name>[\w./:-]*\w)\s*=(?!=)")  # and so none of == <= >= != :=
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|nan)", re.IGNORECASE)


def with_model_options(command: Command) -> Command:
    """Fill a command's `**options` from one flag for each option."""

    @with_flags(MODEL_OPTIONS, _TYPES, lists=_LISTS)
    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        for name in _LISTS:
            if arguments[name] is not None:
                arguments[name] = option_value(name, arguments[name])
        command(**arguments)

    return wrapper


def option_value(option: str, text: str) -> Any:
    """Give what a flag's text means. Variables may go by input: `jet=pt,eta;tracks=d0,z0,-999`."""
    if option != "variables" or not _INPUT.match(text):
        return split_names(text) if option in _LISTS else text
    inputs: dict[str, list[str | float]] = {}
    for part in filter(str.strip, text.split(";")):
        if not (found := _INPUT.match(part)) or found["name"] in inputs:
            raise KozaError(
                f"--variables cannot take {part!r}; name each input once, with its columns, as in "
                '"jet=pt,eta;tracks=trk_pt,trk_d0"'
            )
        *columns, last = split_names(part[found.end() :])
        is_padding = columns and _NUMBER.fullmatch(last)
        inputs[found["name"]] = [*columns, float(last) if is_padding else last]
    return inputs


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
