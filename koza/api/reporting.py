"""`koza.report` makes the figures and plots that a note gives about a model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from koza.api.event_options import EventOptions, EventSettings
from koza.common.files import AnyPath
from koza.common.keywords import keywords_of, shows_keywords
from koza.common.optional import require
from koza.data.sources import open_tables
from koza.data.tables.base import Table
from koza.errors import KozaError, listing
from koza.model import Model
from koza.reporting.limits import MAX_DRAWN_INPUTS
from koza.reporting.outputs import Scored
from koza.reporting.performance import PerformanceReport
from koza.reporting.plot import EXPERIMENTS, ExperimentLabel
from koza.reporting.provenance import RecordedFile, record_files
from koza.reporting.report import check_page_path
from koza.sources.folds import as_folds, require_alike, standing_for_all
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.spec.provenance import SIDE_FILE
from koza.validation.check import with_reference
from koza.validation.folds import Folds
from koza.validation.rows import is_plain, names_in


@shows_keywords
def report(
    model: Any,
    X: Any,
    labels: Any = None,
    weights: Any = None,
    *,
    out: AnyPath | None = None,
    fold_by: str | None = None,
    yields: Sequence[float] | None = None,
    max_inputs: int = MAX_DRAWN_INPUTS,
    experiment: str | None = None,
    status: str | None = None,
    conditions: str | None = None,
    **options: Unpack[EventOptions],
) -> PerformanceReport:
    """Show how well a model does: inputs, correlations, ranking, ROCs, scores and significance.

    Args:
        model: A fitted model or a path. With `fold_by`, a list of k of them.
        X: The test events: an array in the model's order, named columns, or files.
        labels: The classes, or a regression's targets: an array, or names of columns. `Labelled`
            events need none.
        weights: The events' weights, likewise. They may be negative.
        out: The page to write. The result's `save` writes it too.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.
        yields: The expected signal and background before any cut, for the significance. By
            default they are the sums of weights.
        max_inputs: How many of the highest ranked inputs are drawn.
        experiment: Whose style and label the plots get: ATLAS, CMS, LHCb, ALICE or DUNE.
        status: The words after the experiment's name; by default "Work in progress".
        conditions: The words at the top right of each plot, such as "13 TeV, 140 fb⁻¹".

    Returns:
        A report, which prints as a summary, and has `save`, `save_plots` and `to_json`.

    Raises:
        KozaError: If the events lack a column or a class, or matplotlib is not installed.

    Example:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X = np.random.default_rng(0).normal(size=(400, 2))
        >>> tree = DecisionTreeClassifier(max_depth=1).fit(X, X[:, 1] > 0)
        >>> found = koza.report(tree, X, X[:, 1] > 0, variables=["eta", "mass"])
        >>> found.ranking[0].name
        'mass'
    """
    settings = EventSettings.parse(options)
    label = _label(experiment, status, conditions)
    require("mplhep" if label else "matplotlib", "report")
    if out is not None:
        check_page_path(out)
    if yields is not None and not (len(yields) == 2 and all(0 < x < math.inf for x in yields)):
        raise KozaError(f"yields are two numbers above 0, signal and background, not {yields}")
    if max_inputs < 1:
        raise KozaError(f"max_inputs must be at least 1, not {max_inputs}")

    given, fold_by = as_folds(model, fold_by)
    sources = [read_source(each, settings.model, has_labels=True) for each in given]
    models = [with_reference(each) if each.live else each.model for each in sources]
    require_alike(models)
    for each in models:
        each.missing.require_known_sentinel()
    folds, reader = Folds.of(models), settings.reader(models, fold_by)
    test = reader.read(X, labels, weights, settings.choice)
    if test.truth is None:
        raise KozaError("a report needs the events' classes or targets; give labels= (--label)")
    if yields is not None and (models[0].n_outputs > 1 or test.truth.dtype != bool):
        raise KozaError("yields are for a classifier with one output; scale the weights instead")
    training = settings.read_training(reader, labels, weights)

    samples = {"test": X, "training": settings.train_events}
    tables = {
        name: open_tables(x) for name, x in samples.items() if x is not None and not is_plain(x)
    }
    trees = {f"{name} trees": sorted({t.tree for t in tables[name] if t.tree}) for name in tables}
    named = {"labels": names_in(labels, models[0].n_outputs), "weights": names_in(weights, 1)}
    said = {**trees, **named, "fold_by": fold_by, "yields": yields, **options}
    found = PerformanceReport(
        model=standing_for_all(models),
        folds=folds,
        test=Scored.of(folds, test, folds.number(test)),
        training=Scored.of(folds, training, folds.trained_on(training)) if training else None,
        efficiencies=settings.efficiencies,
        yields=None if yields is None else (yields[0], yields[1]),
        max_inputs=max_inputs,
        files=tuple(_files(given, models, tables, settings.model)),
        settings=_as_text(said),
        label=label,
    )
    if out is not None:
        found.save(out)
    return found


def _label(
    experiment: str | None, status: str | None, conditions: str | None
) -> ExperimentLabel | None:
    if experiment is None:
        if status or conditions:
            raise KozaError("status and conditions are parts of a label; give experiment= too")
        return None
    for name in EXPERIMENTS:
        if name.casefold() == experiment.casefold():
            status = "Work in progress" if status is None else status
            return ExperimentLabel(name, status, conditions or "")
    raise KozaError(f"experiment must be one of {listing(EXPERIMENTS)}, not {experiment!r}")


def _files(
    given: Sequence[Any],
    models: Sequence[Model],
    tables: Mapping[str, list[Table]],
    options: Options,
) -> Iterator[RecordedFile]:
    beside = [
        Path(path).parent / Path(name).name
        for path, model in zip(given, models, strict=True)
        for key, name in model.metadata
        if key == SIDE_FILE and isinstance(path, str | PathLike)
    ]
    parts = [*beside, options.weights_file, options.scaler]
    yield from chain(record_files("model", given), record_files("part of the model", parts))
    for sample, its_tables in tables.items():
        yield from record_files(f"{sample} events", chain(*map(_paths_of, its_tables)))


def _paths_of(table: Table) -> list[object]:
    """List a table's file as the user named it, and then its friends."""
    return [table.location.file, *table.files[1:]] if table.location else [*table.files]


def _as_text(said: Mapping[str, Any]) -> dict[str, str]:
    """Keep the names and numbers that a reader needs to make the report again, and no arrays."""
    texts, known = {}, keywords_of(EventOptions)
    for name, value in said.items():
        items = tuple(value) if isinstance(value, list | tuple) else (value,)
        is_simple = items and all(isinstance(x, str | int | float | PathLike) for x in items)
        is_default = is_simple and name in known and known[name].default in (value, items)
        if is_simple and not is_default and not name.startswith("train_"):
            texts[name] = ", ".join(map(str, items))
    return texts
