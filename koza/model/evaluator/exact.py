"""A large call may round a network to float32. Where koza is the reference, it must not.

The choice depends on the call alone, so that the same call always has the same precision.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from koza.errors import KozaError
from koza.model.arrays import Events, Scores

Precision = Literal["auto", "float32", "float64"]

MANY_EVENTS = 10_000  # fewer would not repay starting numba, even over some calls

_CHOSEN: ContextVar[Precision] = ContextVar("precision", default="auto")


def precision_for(n_events: float) -> Precision:
    return "float32" if n_events >= MANY_EVENTS else "float64"


def score_in(precision: Precision, score: Callable[[Events], Scores], events: Events) -> Scores:
    """Set the precision, also for the networks within a switch. "auto" keeps an outer choice."""
    if precision == "auto":
        if len(events) < MANY_EVENTS or _CHOSEN.get() != "auto":
            return score(events)
        precision = "float32"
    if precision not in ("float32", "float64"):
        raise KozaError(f"precision must be 'auto', 'float32' or 'float64', not {precision!r}")
    token = _CHOSEN.set(precision)  # as in `in_double`, which takes longer than a small batch may
    try:
        return score(events)
    finally:
        _CHOSEN.reset(token)


@contextmanager
def in_double() -> Iterator[None]:
    """Make `predict` compute in numpy's double, as a context or as a decorator for any thread."""
    token = _CHOSEN.set("float64")
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def chosen_precision() -> Precision:
    """It is "auto" in a small call that has left the choice to koza."""
    return _CHOSEN.get()
