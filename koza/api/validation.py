"""Hold a written file to its source, on probe events and on the user's own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from koza import formats
from koza.api.conversion import held_by
from koza.common.files import AnyPath, as_path, reading
from koza.data import Labelled
from koza.errors import KozaError, listing, naming
from koza.formats import Format
from koza.model import Source
from koza.reporting.report import Report
from koza.sources.folds import as_folds, fold_paths, require_alike
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.assessment import assess
from koza.validation.causes import likely_cause
from koza.validation.comparison import own_scorer
from koza.validation.results import Results, compare_folds
from koza.validation.sample import names_in, read_sample
from koza.validation.scorer_pair import SCORERS, ScorerPair, pair_scorers

EFFICIENCIES = (0.5, 0.7, 0.9)


def validate(
    model: Any,
    path: AnyPath,
    X: Any = None,
    labels: Any = None,
    weights: Any = None,
    scorer: str = "auto",
    *,
    format: str | None = None,
    fold_by: str | None = None,
    cuts: str | None = None,
    efficiencies: Sequence[float] = EFFICIENCIES,
    train_events: Any = None,
    train_labels: Any = None,
    train_weights: Any = None,
    **options: Any,
) -> Report:
    """Compare a file's scores with those of its source, event by event.

    `X` is an array in the model's order, named columns, or a path such as "events.root:tree".
    `labels` and `weights` are arrays or names of columns; names serve `train_events` too.
    `scorer` is "native" for the consumer's own code, "builtin" for koza's reading of the file, or
    "auto" for the first of these that is here. With `fold_by`, `model` and `path` are what
    `convert` was given. `options` are those of `koza.spec.options.Options`.

    Scores that differ raise nothing: the report then has `passed` false.
    """
    path, settings = as_path(path), Options.parse(options)
    if scorer not in SCORERS:
        raise KozaError(f"scorer must be one of {listing(SCORERS)}, not {scorer!r}")
    if not all(0 < each <= 1 for each in efficiencies):
        raise KozaError(f"efficiencies lie above 0 and up to 1, unlike {listing(efficiencies)}")
    if X is None and not (labels is None and weights is None):
        raise KozaError("labels and weights need events, X (--events)")
    target = formats.for_path(path, format, by_content=path.is_file())
    models, fold_by = as_folds(model, fold_by)
    paths, folds = _folds(models, path, target, scorer, fold_by, settings)
    first = folds[0]

    read = partial(
        read_sample, model=first.model, signal=settings.signal, fold_by=fold_by, n_folds=len(folds)
    )
    sample = None if X is None else read(X, labels, weights, cuts=cuts)
    if (sample is None or sample.truth is None) and not (cuts is None and train_events is None):
        raise KozaError("cuts and training events need events with labels (--events, --label)")
    training = None
    if train_events is not None:
        if train_labels is None and not isinstance(train_events, Labelled):
            train_labels = names_in(labels, first.model.n_outputs) or None
        if train_weights is None:
            train_weights = names_in(weights, 1) or None
        with naming("the training events"):
            training = read(train_events, train_labels, train_weights)
            if training.truth is None:
                raise KozaError("they need labels too, train_labels=")

    results = compare_folds(folds, sample)
    assessment = assess(folds, results, sample, training, efficiencies)
    notes = [note for fold in folds for note in (*fold.model.notes, *fold.notes)] + list(
        assessment.notes
    )
    return Report(
        paths=tuple(paths),
        format=target.name,
        model=first.model,
        convention=first.convention.text,
        source=first.source.name,
        scorer=first.file.name,
        native=first.file.native,
        results=results,
        assessment=assessment,
        cuts=cuts,
        cause=_cause(folds, results),
        usage=_usage(first, paths[0]),
        notes=tuple(dict.fromkeys(notes)),
    )


def _folds(
    models: list[Any],
    path: Path,
    format: Format,
    scorer: str,
    fold_by: str | None,
    options: Options,
) -> tuple[list[Path], list[ScorerPair]]:
    """List the files, and pair the scorers of each fold. Without folds, there is one."""
    sources = [_as_written(read_source(each, options, has_labels=True), format) for each in models]
    for source in sources:
        source.model.missing.require_known_sentinel()
    require_alike([source.model for source in sources])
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


def _cause(folds: Sequence[ScorerPair], results: Results) -> str | None:
    if (failure := results.first_failure()) is None:
        return None
    fold, comparison = failure
    cause = likely_cause(folds[fold], comparison)
    if len(folds) == 1:
        return cause
    return f"fold {fold}: {cause}" if cause else f"fold {fold} is the first that differs"


def _usage(pair: ScorerPair, path: Path) -> str | None:
    model = pair.model
    if pair.format.usage is None or not model.inputs:
        return None
    inputs = tuple(model.inputs[index] for index in pair.file_order)
    return pair.format.usage(replace(model, inputs=inputs), path)
