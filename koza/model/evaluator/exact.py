"""A long job may round a network to float32. Where koza is the reference, it must not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NEEDS_DOUBLE = ContextVar("needs_double", default=False)


@contextmanager
def in_double() -> Iterator[None]:
    """Make `predict` compute in double, also for the networks within a switch.

    As a decorator, `in_double()(model.predict)` gives a function that does so on any thread.
    """
    token = _NEEDS_DOUBLE.set(True)
    try:
        yield
    finally:
        _NEEDS_DOUBLE.reset(token)


def needs_double() -> bool:
    return _NEEDS_DOUBLE.get()
