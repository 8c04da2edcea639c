"""Each stage of training chooses how to use the processor's cores."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from koza.model.evaluator.worker import Worker
from koza.training.descent import Descend, descend_alone
from koza.training.kernels import Kernels, load_translation
from koza.training.optimisers import SGD, Adam
from koza.training.stage import Stage
from koza.training.worker import descend_gathering_ahead, descend_in_shards

# Work is counted in the multiplications of a forward pass.
_WORK_PER_THREAD = 4e6  # in a layer's step; a thread with less only slows the product down
_LEAST_STEP = 4e6  # that outweighs the signals between two shards
_LEAST_STAGE = 2e10  # from which they are worth the start of numba
_MOST_THREADS_OUTDONE = 3  # by two shards

# Compiled code saves the time of numba's start on so many activations, or on so many steps.
_LEAST_ACTIVATIONS = 3e7
_LEAST_STEPS = 15_000
_LEAST_ACTIVATIONS_OF_SHARDS_IN_FORMAT_2 = 5e8
_USUAL_EPOCHS = 50  # before a stage stops early

_lock = Lock()
_running: list[int] = []  # the threads that BLAS may take, once for each stage in any thread
_limits = ExitStack()


def find_blas() -> ThreadpoolController:
    """Look through every loaded library, which takes milliseconds."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def cores_for(
    stage: Stage, blas: ThreadpoolController, format: int
) -> Iterator[tuple[Kernels, Descend]]:
    """Never take more cores than BLAS may.

    The same stage always gets the same choice, in the same format of checkpoint.
    """
    activations, steps = _count_activations_and_steps(stage)
    suits_shards = _suits_shards(stage)
    is_long = activations >= _LEAST_ACTIVATIONS or steps >= _LEAST_STEPS or suits_shards
    if compiles_all := is_long and format >= 3 and not stage.is_done:
        load_translation()
        blas = find_blas()
    with ExitStack() as stack:
        allowed = stack.enter_context(_allowed_threads(blas))
        work = stage.batch_size * max(matrix.size for matrix in stage.objective.chain.matrices)
        threads = min(max(int(work / _WORK_PER_THREAD), 1), allowed)
        descend: Descend = descend_alone
        least = _LEAST_ACTIVATIONS
        if allowed > 1 and threads <= _MOST_THREADS_OUTDONE and suits_shards:
            threads, descend = 1, partial(descend_in_shards, stack.enter_context(_worker(blas)))
            least = _LEAST_ACTIVATIONS_OF_SHARDS_IN_FORMAT_2
        elif allowed > 1 and threads == 1 and compiles_all:
            descend = partial(descend_gathering_ahead, stack.enter_context(_worker(blas)))
        blas.limit(limits=threads)
        blas_cores = {each.get("architecture") for each in blas.info()}
        compiles = compiles_all or (format == 2 and activations >= least)
        yield Kernels.best(blas_cores, threads, stage.batch_size, compiles, compiles_all), descend


@contextmanager
def _worker(blas: ThreadpoolController) -> Iterator[Worker]:
    def set_up() -> None:
        blas.limit(limits=1)  # a BLAS that is built on OpenMP has a limit for each thread
        np.seterr(all="ignore")

    with Worker() as worker:
        worker.submit(set_up).result()
        yield worker


def _count_activations_and_steps(stage: Stage) -> tuple[int, float]:
    """Estimate how many values of units a stage computes, and in how many steps."""
    epochs = min(stage.max_epochs, _USUAL_EPOCHS) if stage.patience else stage.max_epochs
    events = len(stage.objective.sample.training) * epochs
    steps = events / stage.batch_size if _takes_steps(stage) else 0
    return sum(stage.objective.chain.widths[1:]) * events, steps


@contextmanager
def _allowed_threads(blas: ThreadpoolController) -> Iterator[int]:
    """The limit is the whole process's, so the first stage reads it and the last puts it back."""
    with _lock:
        threads = min((each["num_threads"] for each in blas.info()), default=1)
        threads = _running[0] if _running else threads
        _running.append(threads)
        _limits.enter_context(blas.limit())
    try:
        yield threads
    finally:
        with _lock:
            _running.pop()
            if not _running:
                _limits.close()


def _takes_steps(stage: Stage) -> bool:
    return isinstance(stage.optimiser, SGD | Adam)


def _suits_shards(stage: Stage) -> bool:
    n_weights = len(stage.objective.chain.parameters)
    return (
        sys.platform == "linux"
        and _takes_steps(stage)
        and n_weights * stage.batch_size >= _LEAST_STEP
        and n_weights * len(stage.objective.sample.training) * stage.max_epochs >= _LEAST_STAGE
    )
