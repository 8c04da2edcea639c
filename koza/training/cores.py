"""Each stage of training chooses how to use the processor's cores."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from threading import Lock

from threadpoolctl import ThreadpoolController

from koza.training.descent import Descend, descend_alone
from koza.training.kernels import Kernels
from koza.training.optimisers import SGD, Adam
from koza.training.stage import Stage
from koza.training.worker import with_worker

# Work is counted in the multiplications of a forward pass.
_WORK_PER_THREAD = 4e6  # in a layer's step; a thread with less only slows the product down
_LEAST_STEP = 4e6  # that outweighs the signals between two processes
_LEAST_STAGE = 2e10  # that outweighs the start of the second
_MOST_THREADS_OUTDONE = 3  # by two processes

_LEAST_COMPILED = 3e7  # activations, from which compiled kernels are worth the start of numba
_LEAST_COMPILED_BY_TWO = 5e8  # since each stage's worker starts it anew, and saves only its half
_USUAL_EPOCHS = 50  # before a stage stops early

_lock = Lock()
_running: list[tuple[int, Callable[[], None]]] = []  # an entry for each stage, in any thread


def find_blas() -> ThreadpoolController:
    """Look through every loaded library, which takes milliseconds."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def cores_for(stage: Stage, blas: ThreadpoolController, may_compile: bool) -> Iterator[Descend]:
    """Never take more cores than BLAS may. The same stage always gets the same choice."""
    with ExitStack() as stack:
        allowed = stack.enter_context(_allowed_threads(blas))
        work = stage.batch_size * max(matrix.size for matrix in stage.objective.chain.matrices)
        threads = min(max(int(work / _WORK_PER_THREAD), 1), allowed)
        descend: Descend = descend_alone
        least_compiled = _LEAST_COMPILED
        if allowed > 1 and threads <= _MOST_THREADS_OUTDONE and _suits_two_processes(stage):
            threads, descend = 1, stack.enter_context(with_worker())
            least_compiled = _LEAST_COMPILED_BY_TWO
        blas.limit(limits=threads)
        blas_cores = {each.get("architecture") for each in blas.info()}
        is_long = may_compile and _count_activations(stage) >= least_compiled
        kernels = Kernels.best(blas_cores, threads, stage.batch_size, is_long)
        yield lambda descent, batches: descend(replace(descent, kernels=kernels), batches)


def _count_activations(stage: Stage) -> int:
    """Estimate how many values of units a stage computes."""
    epochs = min(stage.max_epochs, _USUAL_EPOCHS) if stage.patience else stage.max_epochs
    return sum(stage.objective.chain.widths[1:]) * len(stage.objective.sample.training) * epochs


@contextmanager
def _allowed_threads(blas: ThreadpoolController) -> Iterator[int]:
    """The limit is the whole process's, so the first stage reads it and the last puts it back."""
    with _lock:
        threads = min((each["num_threads"] for each in blas.info()), default=1)
        restore = blas.limit().restore_original_limits
        if _running:
            threads, restore = _running[0]
        _running.append((threads, restore))
    try:
        yield threads
    finally:
        with _lock:
            _running.pop()
            if not _running:
                restore()


def _suits_two_processes(stage: Stage) -> bool:
    n_weights = len(stage.objective.chain.parameters)
    return (
        sys.platform == "linux"
        and bool(sys.executable)
        and not hasattr(sys, "frozen")
        and not stage.is_done
        and type(stage.optimiser) in (SGD, Adam)  # the worker would not know a user's subclass
        and n_weights * stage.batch_size >= _LEAST_STEP
        and n_weights * len(stage.objective.sample.training) * stage.max_epochs >= _LEAST_STAGE
    )
