"""koza writes any model as one standalone C++ header."""

from collections.abc import Sequence
from pathlib import Path

from koza.formats import Format
from koza.formats.cpp.native import native, native_fold
from koza.formats.cpp.usage import usage
from koza.model import Model


def write_folds(models: Sequence[Model], path: Path, fold_by: str | None) -> list[str]:
    from koza.formats.cpp import writer  # slow to import, and most commands do not need it

    return writer.write_folds(models, path, fold_by)


def prepare(model: Model) -> None:
    from koza.formats.cpp.models import Models

    Models().add(model, with_known_scores=False)


FORMAT = Format(
    suffixes=(".h", ".hpp"),
    write=lambda model, path: write_folds([model], path, None),
    prepare=prepare,
    native=native,
    usage=usage,
    write_folds=write_folds,
    native_fold=native_fold,
    takes_graphs=True,
    keeps_nan=True,
    embeds_reference=True,
    checks_natively=True,
    description="a standalone C++17 header, for any model",
)
