"""These functions load the models of a pass, and name their outputs after their columns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any

from koza.api.loading import load
from koza.errors import KozaError, naming
from koza.model import Model
from koza.model.switch import FoldedModel
from koza.scoring.variations import require_plain_name
from koza.sources.folds import require_whole
from koza.spec.options import ModelOptions


def load_models(
    main: Any, others: Mapping[str, Any], fold_by: str | None, options: ModelOptions
) -> tuple[Model, ...]:
    """The options are the main model's, except for `allow_pickle`."""
    is_for_others = not _has_folds(main) and any(map(_has_folds, others.values()))
    model = _ready(main, None if is_for_others else fold_by, options)
    # A network's own output is often named after the label, which the input holds too.
    models = [model if options.get("outputs") else replace(model, output_names=())]
    shared: ModelOptions = {"allow_pickle": options.get("allow_pickle", False)}
    for name, given in others.items():
        require_plain_name(name)
        with as_other_model(name):
            model = _ready(given, fold_by if isinstance(given, list | tuple) else None, shared)
        numbered = tuple(f"{name}_{index}" for index in range(model.n_outputs))
        models.append(replace(model, output_names=numbered if len(numbered) > 1 else (name,)))
    return tuple(models)


@contextmanager
def as_other_model(name: str) -> Iterator[None]:
    """Correct any advice to give an option, which would go to the main model."""
    try:
        with naming(name):
            yield
    except KozaError as error:
        if "(--" not in str(error) or "(--fold-by)" in str(error) or "pickle" in str(error):
            raise
        raise KozaError(
            f"{error}. This model takes its options from koza.load "
            f"(--also-option {name}:OPTION=VALUE)"
        ) from error


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _has_folds(given: Any) -> bool:
    return isinstance(given, list | tuple | FoldedModel)


def _ready(given: Any, fold_by: str | None, options: ModelOptions) -> Model:
    model = load(given, fold_by=fold_by, **options)
    with naming(given if isinstance(given, str | PathLike) else model.origin.kind):
        require_whole(model)
        model.require_ready_to_apply()
    return model
