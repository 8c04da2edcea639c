"""`koza.score` plans a job for each input, and runs them."""

import resource
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from koza.api.loading import load
from koza.common.files import AnyPath, locked, make_folder, refuse_to_overwrite
from koza.data.location import Location
from koza.data.sources import open_tables
from koza.data.tables.base import Table
from koza.errors import KozaError, naming
from koza.model import Model
from koza.scoring.cluster import run_on_dask
from koza.scoring.job import Job
from koza.scoring.recipe import Recipe
from koza.scoring.summary import ScoredFile, ScoringSummary
from koza.scoring.targets import is_folder, targets_in
from koza.sources.folds import as_folds, require_whole


def score(
    model: Any,
    data: Any,
    out: AnyPath,
    *,
    keep: Sequence[str] = (),
    fold_by: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> ScoringSummary:
    """Write a score for every event of `data`, in order, beside the columns named in `keep`.

    `out` is a ROOT, Parquet or CSV file, or a folder that gets one file for each input. A call that
    was interrupted does only what is left when it is made again. With `fold_by`, `model` is a list
    of k models, of which model i scores the events whose number modulo k is i. `jobs` local
    processes, or the Dask cluster at `scheduler`, share the work. `options` are those of `load`.
    A file is replaced only if it holds the scores that koza gave the same input before.
    """
    if isinstance(keep, str):
        raise KozaError(f"keep must be a list of names, not {keep!r}")
    if jobs is not None and scheduler is not None:
        raise KozaError("give jobs= (--jobs) or scheduler= (--scheduler), not both")
    if jobs is not None and jobs < 1:
        raise KozaError(f"jobs must be at least 1, not {jobs}")
    recipe = Recipe(_model_to_apply(model, fold_by, options), list(keep or ()))
    tables = open_tables(data)
    folds, _ = as_folds(model, fold_by)
    inputs = [
        *folds,
        options.get("weights_file"),
        options.get("scaler"),
        *(t.location.path for t in tables if t.location),
    ]
    plan = _into_folder if is_folder(out, len(tables)) else _into_file
    with plan(recipe, tables, out, inputs) as work:
        files = _run(recipe, work, jobs, scheduler)
    return ScoringSummary(files, tuple(work[0].types), recipe.model)


def _model_to_apply(given: Any, fold_by: str | None, options: dict[str, Any]) -> Model:
    model = load(given, fold_by=fold_by, **options)
    with naming(given if isinstance(given, str | PathLike) else model.origin.kind):
        require_whole(model)
        model.require_ready_to_apply()
    # A network's own output is often named after the label, which the input holds too.
    return model if options.get("outputs") else replace(model, output_names=())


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
