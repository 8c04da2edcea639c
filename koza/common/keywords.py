"""Keywords that several calls share are declared once, in a `TypedDict` of `Annotated` types.

Editors and type checkers read it through `Unpack`. `shows_keywords` tells `help()` the same.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_args

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Keyword(NamedTuple):
    """A keyword is declared as `Annotated[type, meaning]`, with its default after that if any."""

    type: Any
    meaning: str
    default: Any = None


def keywords_of(declaration: type) -> dict[str, Keyword]:
    return {name: Keyword(*get_args(hint)) for name, hint in declaration.__annotations__.items()}


def shows_keywords(function: _Function) -> _Function:
    """Spell out `**options: Unpack[...]` in a function's signature, and at the end of its Args."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    keywords = keywords_of(*get_args(rest.annotation))
    spelled = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=each.default, annotation=each.type)
        for name, each in keywords.items()
    ]
    function.__signature__ = signature.replace(parameters=own + spelled)  # type: ignore[attr-defined]
    before, _, after = (inspect.getdoc(function) or "").partition("\n\nArgs:\n")
    listed, gap, after = after.partition("\n\n")
    lines = [*listed.splitlines(), *(f"    {name}: {keywords[name].meaning}" for name in keywords)]
    function.__doc__ = before + "\n\nArgs:\n" + "\n".join(lines) + gap + after
    return function
