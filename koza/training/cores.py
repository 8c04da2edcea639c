"""How a stage of training uses the processor's cores."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

from koza.training.descent import Descend, Descent
from koza.training.optimisers import LBFGS
from koza.training.partner import with_partner
from koza.training.stage import Stage

# Work is counted in the multiplications of a forward pass.
_WORK_PER_THREAD = 4e6  # in a layer's step; a thread with less only slows the product down
_LEAST_STEP = 4e6  # that outweighs the signals between two processes
_LEAST_STAGE = 2e10  # that outweighs the start of the second
_MOST_THREADS_OUTDONE = 3  # by two processes


@contextmanager
def cores_for(stage: Stage) -> Iterator[Descend]:
    """It never takes more cores than BLAS may. The same stage always gets the same choice."""
    blas = ThreadpoolController().select(user_api="blas")
    available = min((each["num_threads"] for each in blas.info()), default=1)
    work = stage.batch_size * max(matrix.size for matrix in stage.objective.chain.matrices)
    threads = min(max(int(work / _WORK_PER_THREAD), 1), available)
    if available > 1 and threads <= _MOST_THREADS_OUTDONE and _suits_a_partner(stage):
        with blas.limit(limits=1), with_partner() as descend:
            yield descend
    else:
        with blas.limit(limits=threads):
            yield Descent.run


def _suits_a_partner(stage: Stage) -> bool:
    n_weights, n_events = (
        len(stage.objective.chain.parameters),
        len(stage.objective.sample.training),
    )
    return (
        sys.platform == "linux"
        and not isinstance(stage.optimiser, LBFGS)
        and n_weights * stage.batch_size >= _LEAST_STEP
        and n_weights * n_events * stage.most_epochs >= _LEAST_STAGE
    )
