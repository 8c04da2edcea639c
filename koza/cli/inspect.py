"""`koza inspect` describes a model, and `koza formats` lists the formats."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import koza
from koza.cli.model_options import with_model_options
from koza.common.text import labelled_lines


@with_model_options
def inspect(model: Annotated[Path, Argument(help="A saved model.")], **options: Any) -> None:
    """Show a model's variables, size, score and training options, and the formats that hold it."""
    from koza.api.inspection import describe

    print(describe(koza.load(model, **options)))


def formats() -> None:
    """List the formats that koza can write."""
    from koza.formats import table

    rows = []
    for format in table():
        parts = {
            "write": format.write,
            "read": format.read or format.read_source,
            "score": format.native,
        }
        abilities = ", ".join(name for name, part in parts.items() if part)
        suffixes = " ".join(format.suffixes)
        rows.append((format.name, f"{suffixes:<12}{abilities:<20}{format.description}"))
    print(labelled_lines(rows))
