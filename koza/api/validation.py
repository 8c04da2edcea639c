"""`koza.validate` holds a model to a written file, to stored scores or to a function."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from koza import formats
from koza.api.conversion import held_by
from koza.api.event_options import EventOptions, EventSettings
from koza.common.files import AnyPath, as_path, reading
from koza.common.keywords import shows_keywords
from koza.errors import KozaError, listing
from koza.formats import Format
from koza.model import Source
from koza.model.evaluator.exact import in_double
from koza.reporting.validation import ValidationReport
from koza.sources.folds import as_folds, fold_paths, require_alike, standing_for_all
from koza.sources.reading import read_source
from koza.validation.against import pairs_against
from koza.validation.assessment import assess
from koza.validation.causes import likely_cause
from koza.validation.comparison import own_scorer
from koza.validation.folds import Folds, leak_warnings
from koza.validation.results import Results, compare_folds, compare_stored
from koza.validation.rows import Choice, names_in
from koza.validation.scorer_pair import SCORERS, ScorerPair, pair_scorers
from koza.validation.stored_causes import stored_cause


@shows_keywords
@in_double()
def validate(
    model: Any,
    path: AnyPath | None = None,
    X: Any = None,
    labels: Any = None,
    weights: Any = None,
    scorer: str = "auto",
    *,
    against: Any = None,
    tolerance: float | None = None,
    format: str | None = None,
    fold_by: str | None = None,
    cuts: str | None = None,
    **options: Unpack[EventOptions],
) -> ValidationReport:
    """Compare a model with its converted file, with stored scores or a function, event by event.

    Args:
        model: A fitted model or a path. With `fold_by`, a list of k of them.
        path: The converted file, as `convert` was given it. Leave it out with `against`.
        X: Your events: an array in the model's order, named columns, or files. Without them,
            probe events alone are compared.
        labels: The classes, or a regression's targets: an array, or names of columns.
        weights: The events' weights, likewise. They may be negative.
        scorer: "native" for the consumer's own code, "builtin" for koza's reading of the file, or
            "auto" for the first of these that is here. With `against`, koza scores the model,
            unless "native" asks for the model's own framework.
        against: The scores that the model should give: a column or an expression for each output,
            an array, or a function of an array of events in the model's order.
        tolerance: With `against`, the difference to allow in place of the model's own.
        format: The file's format, if its suffix does not tell it.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.
        cuts: A cut-based selection to set against the model, such as "pt > 25".

    Returns:
        A report. Scores that differ raise nothing, but make its `passed` false.

    Raises:
        KozaError: If the model, the file or the events cannot be read, or do not fit together.

    Example:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[20.0], [80.0]], [0, 1])
        >>> old = {"pt": np.array([25.0, 65.0]), "score": np.array([0.0, 1.0])}
        >>> koza.validate(tree, X=old, against="score", variables=["pt"]).passed
        True
    """
    settings = EventSettings.parse(options)
    stored = None if callable(against) else against
    if scorer not in SCORERS:
        raise KozaError(f"scorer must be one of {listing(SCORERS)}, not {scorer!r}")
    _check_other_side(path, against, format, tolerance)
    of_events = labels, weights, stored
    if X is None and (any(each is not None for each in of_events) or settings.choice != Choice()):
        raise KozaError(
            "labels, weights, stored scores and a choice of events need events, X (--events)"
        )
    file = None if path is None else as_path(path)
    target = file and formats.for_path(file, format, by_content=file.is_file())
    models, fold_by = as_folds(model, fold_by)
    sources = [read_source(each, settings.model, has_labels=True) for each in models]
    for source in sources:
        source.model.missing.require_known_sentinel()
    require_alike([source.model for source in sources])
    if file and target:
        paths, folds = _pairs_with_file(sources, file, target, scorer, fold_by)
    else:
        paths, folds = [], pairs_against(sources, against, scorer, tolerance)
    first, models = folds[0], [fold.model for fold in folds]

    reader, sample = settings.reader(models, fold_by), None
    if X is not None:
        sample = reader.read(X, labels, weights, replace(settings.choice, cuts=cuts), stored)
    needs_labels = cuts is not None or settings.train_events is not None
    if needs_labels and (sample is None or sample.truth is None):
        raise KozaError("cuts and training events need events with labels (--events, --label)")
    training = settings.read_training(reader, labels, weights)

    is_stored = sample is not None and sample.stored is not None
    results = (
        compare_stored(folds, sample) if sample and is_stored else compare_folds(folds, sample)
    )
    assessment = assess(folds, results, sample, training, settings.efficiencies)
    leaks = leak_warnings(Folds.of(models), sample) if sample else []
    notes = [note for fold in folds for note in (*fold.model.notes, *fold.notes)]
    return ValidationReport(
        other=first.kind,
        paths=tuple(paths),
        format=target.name if target else None,
        sample=sample,
        model=standing_for_all(models),
        convention=first.convention.text,
        source=first.source.name,
        scorer=first.file.name,
        native=first.file.native,
        results=results,
        assessment=assessment,
        cuts=cuts,
        cause=_cause(folds, results, against),
        usage=_usage(first, paths[0]) if paths else None,
        warnings=(*leaks, *assessment.warnings),
        notes=tuple(dict.fromkeys([*notes, *assessment.notes])),
    )


def _check_other_side(path: Any, against: Any, format: str | None, tolerance: float | None) -> None:
    if path is None and against is None:
        raise KozaError("give the converted file, or the scores to hold the model to, against=")
    if against is not None and (path is not None or format is not None):
        raise KozaError(
            "against= takes the place of a converted file; give the events as X=, and a converted "
            "file that should give these scores as the model"
        )
    if tolerance is not None and against is None:
        raise KozaError("tolerance goes with against=; a converted file must give the same score")
    if tolerance is not None and not 0 < tolerance < 1:
        raise KozaError(f"tolerance lies above 0 and below 1, unlike {tolerance}")


def _pairs_with_file(
    sources: list[Source], path: Path, format: Format, scorer: str, fold_by: str | None
) -> tuple[list[Path], list[ScorerPair]]:
    """List the files, and pair the scorers of each fold. Without folds, there is one."""
    sources = [_as_written(source, format) for source in sources]
    is_one_file = fold_by is None or format.write_folds is not None
    paths = [path] if is_one_file else fold_paths(path, len(sources))
    for each in paths:
        with reading(each):
            each.open("rb").close()
    if fold_by is not None and is_one_file:
        k = len(sources)
        folds = [pair_scorers(each, format, path, scorer, (i, k)) for i, each in enumerate(sources)]
    else:
        folds = [pair_scorers(each, format, paths[i], scorer) for i, each in enumerate(sources)]
    require_alike([fold.model for fold in folds])
    if len(read_back := [fold.read_back for fold in folds if fold.read_back]) == len(folds):
        require_alike(read_back)
    return paths, folds


def _as_written(source: Source, format: Format) -> Source:
    """Give a graph the form in which `convert` writes it, which decides the file's score."""
    try:
        plain = held_by(format, source.model)
    except KozaError:  # then the file was made in some other way
        return source
    if plain is source.model:
        return source
    own = partial(own_scorer, source.model, "koza's evaluation of the source")
    return replace(source, model=plain, original=source.original or own)


def _cause(folds: Sequence[ScorerPair], results: Results, against: Any) -> str | None:
    if (failure := results.first_failure()) is None:
        return None
    fold, comparison = failure
    if (pair := folds[fold]).kind == "file":
        cause = likely_cause(pair, comparison)
    else:
        name = (names_in(against, pair.model.n_outputs) or ["score"])[0]
        cause = stored_cause(folds, fold, comparison, name if name.isidentifier() else f"({name})")
    if len(folds) == 1:
        return cause
    return f"fold {fold}: {cause}" if cause else f"fold {fold} is the first that differs"


def _usage(pair: ScorerPair, path: Path) -> str | None:
    model = pair.model
    if pair.format.usage is None or not model.inputs:
        return None
    inputs = tuple(model.inputs[index] for index in pair.file_order)
    return pair.format.usage(replace(model, inputs=inputs), path)
