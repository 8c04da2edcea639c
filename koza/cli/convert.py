"""`koza convert`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.model_options import with_model_options


@with_model_options
def convert(
    models: Annotated[list[Path], Argument(metavar="MODEL", help="A saved model, or one a fold.")],
    out: Annotated[Path, Argument(help="The file to write.")],
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    check: Annotated[bool, Option(help="Compare with the source on probe events.")] = True,
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
    **options: Any,
) -> None:
    """Write a model in a format that C++ can apply."""
    model = models if len(models) > 1 else models[0]
    print(koza.convert(model, out, format=format, check=check, fold_by=fold_by, **options))
