"""Cut Arrow's record batches to a range of events, for CSV and Parquet."""

from collections.abc import Iterable, Iterator
from typing import Any

from koza.errors import KozaError


def within(batches: Iterable[Any], events: range, start: int = 0) -> Iterator[Any]:
    """Cut batches, of which the first begins at event `start`, down to a range of events."""
    for batch in batches:
        if start + len(batch) > events.start:
            yield batch[max(events.start - start, 0) : events.stop - start]
        if (start := start + len(batch)) >= events.stop:
            return
    raise KozaError("has fewer events than it had, or than it says; it changed or is damaged")
