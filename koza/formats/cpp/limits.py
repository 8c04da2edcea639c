"""A header takes models up to these sizes."""

from koza.errors import KozaError

MAX_WIDTH = 16_384  # the trees' inputs and sums are on the stack
MAX_NODES = 8_000_000  # a leaf's number plus the key of infinity must stay below 2^31
MAX_WEIGHTS = 10_000_000  # a compiler needs gigabytes for more
MAX_LOOPS = 5000  # a compiler needs many minutes for more
MAX_EVENT_BYTES = 1 << 27  # they are static, and a program has 2 GiB of that


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise KozaError(f"the model has {count:,} {what}; a C++ header takes up to {limit:,}")
