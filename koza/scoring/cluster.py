"""Dask distributed runs the jobs. Its workers read and write the files themselves."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from koza.common.optional import require
from koza.errors import KozaError
from koza.scoring.job import Job, Receipt
from koza.scoring.recipe import Recipe

_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "1TB",  # a model has to travel once
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def run_on_dask(
    recipe: Recipe,
    work: Sequence[Job],
    advance: Callable[[int], object],
    jobs: int | None,
    scheduler: str | None,
) -> dict[Job, Receipt]:
    distributed = require("distributed", "dask")
    with (
        require("dask", "dask").config.set(_SETTINGS),
        _local(distributed, jobs) if jobs else _remote(distributed, scheduler) as client,
    ):
        shared = _share(client, recipe)
        sizes: dict[Any, int] = {}  # the events of each task
        endings = {}
        for job in work:
            sent = _share(client, job)
            parts = {
                client.submit(_attempt, Job.score_part, (sent, shared, part), pure=False): len(part)
                for part in job.parts_left()
            }
            endings[job] = client.submit(_attempt, Job.finish, (sent, shared), *parts, pure=False)
            sizes |= {**parts, endings[job]: 0}
        try:
            for future in distributed.as_completed(sizes, loop=client.loop):
                if isinstance(outcome := future.result(), KozaError):
                    raise outcome
                advance(sizes[future])
            return {job: ending.result() for job, ending in endings.items()}
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise KozaError(
                f"the cluster failed ({error}); the same command will do what is left"
            ) from error


def _share(client: Any, value: object) -> Any:
    """Send a value as a task, since scattered data is lost with the worker that holds it."""
    return client.submit(pickle.loads, pickle.dumps(value), pure=False)


def _attempt(step: Callable[..., object], arguments: Sequence[object], *earlier: object) -> object:
    """A refusal is returned and passed on, as Dask would print the traceback of a raised one."""
    for outcome in earlier:
        if isinstance(outcome, KozaError):
            return outcome
    try:
        return step(*arguments)
    except KozaError as refusal:
        return refusal


@contextmanager
def _local(distributed: Any, jobs: int) -> Iterator[Any]:
    require("cryptography", "dask")
    with (
        distributed.LocalCluster(
            n_workers=jobs,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,  # on a shared machine, other users can reach the loopback address
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            env={"NUMBA_NUM_THREADS": "1"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _remote(distributed: Any, address: str | None) -> Iterator[Any]:
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise KozaError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client
