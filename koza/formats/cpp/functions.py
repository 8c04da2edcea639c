"""The rows of the table of functions become C++ functions."""

import re
from collections.abc import Iterable

from koza.model.functions import FUNCTIONS


def parameters(function: str) -> str:
    used = re.findall(r"\b[xyz]\b", FUNCTIONS[function].cpp)
    return "xyz"[: "xyz".index(max(used)) + 1]


def definitions(functions: Iterable[str]) -> list[str]:
    """Define these functions, each after the rows that it calls."""
    defined: dict[str, str] = {}

    def define(name: str) -> None:
        spelling = FUNCTIONS[name].cpp
        for called in re.findall(r"(?<![:\w])(\w+)\(", spelling):
            if called in FUNCTIONS:
                define(called)
        declared = ", ".join(f"double {each}" for each in parameters(name))
        defined[name] = f"inline double {name}({declared}) {{ return {spelling}; }}"

    for name in sorted(functions):
        define(name)
    return list(defined.values())
