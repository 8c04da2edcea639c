"""The largest models that fit into a header."""

from koza.errors import KozaError

MAX_WIDTH = 16_384  # an event's values are on the stack
MAX_NODES = 8_000_000  # a leaf's number must fit between the key of infinity and 2^31
MAX_WEIGHTS = 10_000_000  # a compiler needs gigabytes for more


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise KozaError(f"the model has {count:,} {what}; a C++ header takes up to {limit:,}")
