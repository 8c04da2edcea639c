"""k-fold models: model i scores the events whose number modulo k is i."""

from collections.abc import Sequence
from pathlib import Path

from koza.errors import KozaError
from koza.model import Model


def fold_paths(path: Path, n_folds: int) -> list[Path]:
    """The files of a format that holds one model a file: bdt_fold0.xml, bdt_fold1.xml, ..."""
    return [path.with_stem(f"{path.stem}_fold{index}") for index in range(n_folds)]


def require_alike(models: Sequence[Model]) -> None:
    """Folds stand in for one another, so they must take and give the same things."""
    first = models[0]
    for index, model in enumerate(models):
        for part in ("n_inputs", "variables", "outputs", "classes", "score"):
            if getattr(model, part) != getattr(first, part):
                raise KozaError(
                    f"the folds differ in their {part}: fold 0 has {getattr(first, part)}, "
                    f"fold {index} has {getattr(model, part)}"
                )
