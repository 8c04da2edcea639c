"""`koza convert` writes a model in another format."""

import filecmp
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.model_options import with_model_options
from koza.common.files import has_content, is_signed, refuse_to_overwrite, rehearsed
from koza.errors import KozaError


@with_model_options
def convert(
    models: Annotated[
        list[Path], Argument(metavar="MODEL", help="A saved model, or one per fold.")
    ],
    out: Annotated[Path, Argument(help="The file to write.")],
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    check: Annotated[bool, Option(help="Compare with the source on probe events.")] = True,
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
    **options: Any,
) -> None:
    """Write a model in a format that C++ can apply."""
    model = models if len(models) > 1 else models[0]
    options |= {"format": format, "fold_by": fold_by}
    if _looks_like_a_model(out, models[-1]):
        refuse_to_overwrite(models, [out])
        with rehearsed(out) as scratch:
            koza.convert(model, scratch, check=False, **options)
            if not (scratch.exists() and filecmp.cmp(scratch, out, shallow=False)):
                raise KozaError(
                    f"{out}: exists, and looks like one more model, as when a * matches the "
                    "last name; add the file to write, or delete this one first"
                )
    print(koza.convert(model, out, check=check, **options))


def _looks_like_a_model(out: Path, model: Path) -> bool:
    """Tell whether both are of one kind. koza may have written both, and `out` still matters."""
    return (
        out.suffix == model.suffix
        and has_content(out)
        and has_content(model)
        and is_signed(out) == is_signed(model)
    )
