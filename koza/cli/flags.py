"""Keywords that are declared once for Python also become a command's flags."""

from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, signature
from typing import Any

from typer import Option

from koza.common.keywords import Keyword

Command = Callable[..., None]


def with_flags(
    keywords: Mapping[str, Keyword],
    types: Mapping[str, Any],
    *,
    lists: Collection[str] = (),
    negatable: Collection[str] = (),
) -> Callable[[Command], Command]:
    """Fill a command's `**keywords` from one flag for each.

    `types` replace the declared ones, since Python takes more kinds of value than a flag can.
    Those in `lists` take names between commas, and those in `negatable` also have a `--no-` form.
    """

    def parameter(name: str, keyword: Keyword) -> Parameter:
        flag = name.replace("_", "-")
        option = Option(
            keyword.default,
            f"--{flag}/--no-{flag}" if name in negatable else f"--{flag}",
            help=keyword.meaning,
            metavar="A,B,..." if name in lists else None,
        )
        kind = types.get(name, keyword.type)
        return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind)

    def add_flags(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        parameters = own + [parameter(*each) for each in keywords.items()]
        command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return add_flags
