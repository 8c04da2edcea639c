"""Of k folds, model i scores the events whose number modulo k is i."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from koza.errors import KozaError
from koza.model import Model
from koza.model.switch import FoldedModel


def as_folds(model: Any, fold_by: str | None) -> tuple[list[Any], str | None]:
    """List the models that the user gave, one unless there are folds, and name their number."""
    if isinstance(model, FoldedModel):
        return list(model.folds), fold_by or model.fold_by
    is_several = isinstance(model, list | tuple)
    if fold_by is None and is_several:
        raise KozaError("several models need fold_by=, the name of the event number (--fold-by)")
    if fold_by is None:
        return [model], None
    if not is_several or len(model) < 2:
        raise KozaError("fold_by= needs a list of two or more models, one for each fold")
    paths = {i: Path(each) for i, each in enumerate(model) if isinstance(each, str | PathLike)}
    for index, path in paths.items():
        if path in list(paths.values())[:index]:
            raise KozaError(f"{path}: is given twice among the folds")
        # A shell's fold*.xml puts fold10 before fold2.
        if (named := re.search(r"_fold(\d+)$", path.stem)) and int(named[1]) != index:
            raise KozaError(f"{path}: is given as fold {index}; list the folds in order, from 0")
    return list(model), fold_by


def fold_paths(path: Path, n_folds: int) -> list[Path]:
    """Name the files of a format that holds one model a file: bdt_fold0.xml, bdt_fold1.xml, ..."""
    return [path.with_stem(f"{path.stem}_fold{index}") for index in range(n_folds)]


def marked_as_folds(models: Sequence[Model]) -> list[Model]:
    """Give each its place, so that a file which is left out or misplaced later is noticed."""
    return [
        replace(model, origin=replace(model.origin, fold=(index, len(models))))
        for index, model in enumerate(models)
    ]


def standing_for_all(models: Sequence[Model]) -> Model:
    """Give the first fold to describe them all, so without its own place among them."""
    first = models[0]
    return replace(first, origin=replace(first.origin, fold=None)) if models[1:] else first


def require_alike(models: Sequence[Model]) -> None:
    """Folds stand in for one another, so they must take and give the same things."""
    first = models[0]
    for index, model in enumerate(models):
        if len(models) > 1:
            _refuse_tmva_fold(model)
        if len(models) > 1 and model.origin.fold not in (None, (index, len(models))):
            raise KozaError(
                f"the model given as fold {index} of {len(models)} is {model.origin}; "
                "give all of the folds, in order"
            )
        for part in ("n_inputs", "variables", "expression_rules", "outputs", "classes", "score"):
            if getattr(model, part) != getattr(first, part):
                raise KozaError(
                    f"the folds differ in their {part}: fold 0 has {getattr(first, part)}, "
                    f"fold {index} has {getattr(model, part)}"
                )


def require_whole(model: Model) -> None:
    """One fold alone would score the events that it was trained on."""
    _refuse_tmva_fold(model)
    if fold := model.origin.fold:
        raise KozaError(
            f"is fold {fold[0]} of {fold[1]}, which must score only its own events; give all "
            f"{fold[1]} folds, and the event number with fold_by= (--fold-by)"
        )


def _refuse_tmva_fold(model: Model) -> None:
    if model.origin.is_tmva_fold:
        raise KozaError(
            "a fold of TMVA's CrossValidation does not say which events are its own, and TMVA "
            "split them on a float32; give the file beside it that has no _fold in its name"
        )
