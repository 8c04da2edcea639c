"""Training has these limits, and checks the numbers that a user sets."""

from numbers import Integral, Real

from koza.errors import KozaError

MAX_CLASSES = 256
MAX_FOLDS = 100
MAX_WEIGHTS = 50_000_000


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise KozaError(f"{name} must be a whole number from {least} up, not {value!r}")


def require_number(
    name: str, value: object, *, below: float = 1e30, positive: bool = False
) -> None:
    """Accept numbers from 0, or from just above it, up to but without `below`."""
    if not (isinstance(value, Real) and 0 <= float(value) < below and (value or not positive)):
        least = "above 0" if positive else "at least 0"
        raise KozaError(f"{name} must be {least} and below {below:g}, not {value!r}")
