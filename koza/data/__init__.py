"""This package reads and writes events: ROOT, CSV, Parquet and tables in memory.

`data` is a path (`events.csv`, `events.parquet`, `events.root:tree`), a table in memory, a
`Labelled`, or a list of these.
"""

from koza.data.reading import column_types, count_events, iter_events, read_events, read_matrix
from koza.data.sources import Labelled
from koza.data.writing import write_events
from koza.model.expression import Expression

__all__ = [
    "Expression",
    "Labelled",
    "column_types",
    "count_events",
    "iter_events",
    "read_events",
    "read_matrix",
    "write_events",
]
