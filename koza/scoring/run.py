"""`koza.score` plans a job for each input, and runs them."""

import resource
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

from koza.common.files import AnyPath, locked, make_folder, refuse_to_overwrite
from koza.common.keywords import shows_keywords
from koza.data.location import Location
from koza.data.sources import WithFriends, open_tables
from koza.data.tables.base import Table
from koza.errors import KozaError
from koza.scoring.cluster import run_on_dask
from koza.scoring.job import Job
from koza.scoring.models import listed, load_models
from koza.scoring.recipe import Recipe
from koza.scoring.summary import ScoredFile, ScoringSummary
from koza.scoring.targets import is_folder, targets_in
from koza.scoring.variations import entries, read_scans, read_variations
from koza.spec.options import ModelOptions


@shows_keywords
def score(
    model: Any,
    data: Any,
    out: AnyPath,
    *,
    keep: Sequence[str] = (),
    fold_by: str | None = None,
    set: Mapping[str, float | Iterable[float]] | None = None,
    vary: Mapping[str, Mapping[str, str | float]] | None = None,
    also: Mapping[str, Any] | None = None,
    friend: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ModelOptions],
) -> ScoringSummary:
    """Write a score for every event, or for every object if a variable is jagged.

    All scores come from one pass, which reads each column once. A call that was interrupted does
    only what is left when it is made again. A file is replaced only if it holds the scores that
    koza gave the same input before.

    Args:
        model: A fitted model or a path. With `fold_by`, a list of k of them.
        data: A path such as `events.root:tree`, a URL, a table in memory, or a list of these.
        out: A ROOT, Parquet or CSV file, or a folder that gets one file for each input.
        keep: Columns or expressions to copy to the output.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.
        set: Parameters to scan. `{"mass": [300, 400]}` gives `score_mass_300` and `score_mass_400`.
        vary: Systematic variations, each of which replaces columns by others or by expressions.
            `{"JESup": {"pt": "pt_JESup"}}` gives `score_JESup` beside `score`.
        also: More models, by the names of their columns. A list is a model's folds. The options
            below are the main model's, so pass what `koza.load` returns if another needs any.
        friend: A table with more columns for the same events, or a list of such. With several
            inputs, each friend is as many files, in the same order.
        jobs: The number of local processes that share the work.
        scheduler: The address of a Dask cluster that shares the work.

    Returns:
        A summary with the `paths` and the `columns` that were written. It prints as a table.

    Raises:
        KozaError: If a column is absent, a scan or a variation touches no variable, two columns
            would have one name, or writing would lose something. No output is half written.

    Example:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[20.0], [80.0]], [0, 1])
        >>> events, up = {"pt": [30.0, 49.0]}, {"up": {"pt": "pt * 1.05"}}
        >>> koza.score(tree, events, "scores.csv", variables=["pt"], vary=up).columns
        ('score', 'score_up')
        >>> koza.data.read_events("scores.csv")["score_up"].tolist()
        [0.0, 1.0]
    """
    if isinstance(keep, str):
        raise KozaError(f"keep must be a list of names, not {keep!r}")
    if jobs is not None and scheduler is not None:
        raise KozaError("give jobs= (--jobs) or scheduler= (--scheduler), not both")
    if jobs is not None and jobs < 1:
        raise KozaError(f"jobs must be at least 1, not {jobs}")
    scans, variations = read_scans(set), read_variations(vary)
    others = dict(entries(also, 'also={"name": model}'))
    models = load_models(model, others, fold_by, options)
    recipe = Recipe(models, list(keep or ()), scans, variations)
    tables = open_tables(WithFriends(data, friend))
    inputs = [
        *(fold for each in (model, *others.values()) for fold in listed(each)),
        options.get("weights_file"),
        options.get("scaler"),
        *(path for table in tables for path in table.files),
    ]
    plan = _into_folder if is_folder(out, len(tables)) else _into_file
    with plan(recipe, tables, out, inputs) as work:
        files = _run(recipe, work, jobs, scheduler)
    per_object = tuple(name for name in work[0].score_names if name in work[0].jagged)
    return ScoringSummary(files, tuple(work[0].types), per_object, models, variations)


@contextmanager
def _into_file(
    recipe: Recipe, tables: Sequence[Table], out: AnyPath, inputs: Sequence[object]
) -> Iterator[list[Job]]:
    """Notes stay beside the output only while there is something to resume."""
    target = Location.parse(out)
    refuse_to_overwrite(inputs, [target.path])
    real = target.path.resolve()
    if not real.parent.is_dir():
        raise KozaError(f"{target.path}: cannot be written: there is no folder {real.parent}")
    job = Job.plan(recipe, tables[0], target, real.with_name(f".{real.name}.koza"))
    with _reserved([job]):
        try:
            yield [job]
        finally:
            if job.receipt() or len(job.parts_left()) == len(job.parts) or not job.table.stamp:
                shutil.rmtree(job.notes, ignore_errors=True)


@contextmanager
def _into_folder(
    recipe: Recipe, tables: Sequence[Table], out: AnyPath, inputs: Sequence[object]
) -> Iterator[list[Job]]:
    """Notes stay in the folder, and tell a later run which outputs still hold."""
    folder = Path(out)
    targets = targets_in(folder, tables)
    refuse_to_overwrite(inputs, [target.path for target in targets])
    work = [
        Job.plan(recipe, table, target, folder.resolve() / ".koza" / target.path.name)
        for table, target in zip(tables, targets, strict=True)
    ]
    make_folder(folder)
    with _reserved(work):
        yield work


@contextmanager
def _reserved(work: Sequence[Job]) -> Iterator[None]:
    """Lock every output, and make sure that writing it loses nothing."""
    with ExitStack() as stack:
        # Each lock keeps a file open, and the usual limit is 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * len(work):
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft + len(work), hard))
        for job in work:
            stack.enter_context(locked(job.target.path))
            if not job.receipt():
                job.ownership.require()
        yield


def _run(
    recipe: Recipe, work: Sequence[Job], jobs: int | None, scheduler: str | None
) -> tuple[ScoredFile, ...]:
    receipts = {job: receipt for job in work if (receipt := job.receipt())}
    left = [job for job in work if job not in receipts]
    for job in left:
        job.prepare()
    n_left = {job: sum(map(len, job.parts_left())) for job in left}
    with _progress(sum(n_left.values())) as advance:
        if left and (jobs or scheduler):
            receipts |= run_on_dask(recipe, left, advance, jobs, scheduler)
        else:
            for job in left:
                for part in job.parts_left():
                    job.score_part(recipe, part, advance)
                receipts[job] = job.finish(recipe)
    return tuple(
        ScoredFile(
            job.target.path,
            job.target.tree,
            source=job.table.name,
            n_events=job.table.count,
            n_unscored=receipts[job].n_unscored,
            n_reused=job.table.count - n_left.get(job, 0),
        )
        for job in work
    )


@contextmanager
def _progress(n_events: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"Scoring {n_events:,} events", total=n_events)
        yield lambda count: bar.advance(task, count)
