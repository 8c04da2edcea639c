"""Write CSV files. Arrow's own writer would quote all text, and write the float 1.0 as 1."""

import gzip
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from koza.data.location import Location
from koza.data.tables.arrow import texts, to_arrow
from koza.data.tables.base import Columns, PlainTypes, cast
from koza.errors import KozaError

_NOTHING, _POINT_ZERO, _QUOTE, _LINE_END = texts("", ".0", '"', "\n")


def write(
    location: Location,
    types: PlainTypes,
    chunks: Iterable[Columns],
    title: str,
    jagged: Mapping[str, int] = {},
    taken: Collection[str] = (),
) -> None:
    """The title is left out, since most readers expect the names in the first line."""
    path, suffix = location.path, location.suffix.lower()
    separator = "\t" if suffix == ".tsv" else ","
    with gzip.open(path, "wb", 6) if suffix == ".csv.gz" else path.open("wb") as file:
        file.write(_lines([texts(name) for name in types], separator))
        for chunk in chunks:
            columns = [to_arrow(cast(name, chunk[name], dtype)) for name, dtype in types.items()]
            file.write(_lines(columns, separator))


def read_title(location: Location) -> str | None:
    return None


def require_writable(location: Location, names: Collection[str], jagged: Mapping[str, int]) -> None:
    for name in jagged:
        raise KozaError(
            f"column {name!r} is jagged, and a cell of a CSV file holds one value; write a ROOT "
            "or Parquet file"
        )


def _lines(columns: list[Any], separator: str) -> Any:
    lines = pc.binary_join_element_wise(*map(_cells, columns), *texts(separator))
    ended = pc.binary_join_element_wise(lines, _NOTHING, _LINE_END)
    return ended.buffers()[2][: pc.sum(pc.binary_length(ended), min_count=0).as_py()]


def _cells(column: Any) -> Any:
    # The short spelling of a float32 would come back as another double, across a double cut.
    cells = (column.cast(pa.float64()) if column.type == pa.float32() else column).cast(pa.string())
    if pa.types.is_floating(column.type):
        looks_whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
        return pc.binary_join_element_wise(
            cells, pc.if_else(looks_whole, _POINT_ZERO, _NOTHING), _NOTHING
        )
    if pa.types.is_string(column.type):
        doubled = pc.replace_substring(cells, '"', '""')
        quoted = pc.binary_join_element_wise(_QUOTE, doubled, _QUOTE, _NOTHING)
        return pc.if_else(pc.match_substring_regex(cells, r'^$|[\t\n\r",;|]'), quoted, cells)
    return cells
