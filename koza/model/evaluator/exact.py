"""A large call may round a network to float32. Where koza is the reference, it must not.

The choice depends on the call alone, so that the same call always gives the same bits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from koza.errors import KozaError

Precision = Literal["auto", "float32", "float64"]

MANY_EVENTS = 10_000  # fewer would not repay starting numba, even over some calls

_CHOSEN: ContextVar[Precision] = ContextVar("precision", default="auto")


def precision_for(n_events: float) -> Precision:
    return "float32" if n_events >= MANY_EVENTS else "float64"


@contextmanager
def computing_in(precision: Precision, n_events: int = 0) -> Iterator[None]:
    """Set the precision, also for the networks within a switch. "auto" keeps an outer choice."""
    if precision == "auto" and (precision := _CHOSEN.get()) == "auto":
        precision = precision_for(n_events)
    if precision not in ("float32", "float64"):
        raise KozaError(f"precision must be 'auto', 'float32' or 'float64', not {precision!r}")
    token = _CHOSEN.set(precision)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def in_double() -> Any:
    """Make `predict` compute in double, as a context or as a decorator for any thread."""
    return computing_in("float64")


def may_round() -> bool:
    return _CHOSEN.get() == "float32"
