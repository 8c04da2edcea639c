"""This package reads and writes events: ROOT, Parquet, CSV, HDF5 and tables in memory.

`data` is a path (`events.csv`, `events.root:tree`, `events.h5:jets`), the URL of a ROOT file, a
table in memory, a `Labelled`, a `WithFriends`, or a list of these.
"""

from koza.data.reading import column_types, count_events, iter_events, read_events, read_matrix
from koza.data.sources import Labelled, WithFriends
from koza.data.writing import write_events
from koza.model.expression import Expression

__all__ = [
    "Expression",
    "Labelled",
    "WithFriends",
    "column_types",
    "count_events",
    "iter_events",
    "read_events",
    "read_matrix",
    "write_events",
]
