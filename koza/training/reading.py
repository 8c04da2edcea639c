"""The columns that a formula picks are read as float32 in one pass, and checked."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Self

import numpy as np

from koza.data import Labelled, column_types, iter_events, read_events
from koza.data.reading import event_ranges
from koza.data.sources import open_tables, text_labels
from koza.data.tables.base import TEXT, Table, Types
from koza.errors import KozaError
from koza.model import Variable
from koza.model.columns import fill_matrix
from koza.training.formula import Formula, PickedColumns, quoted
from koza.training.functions import Array
from koza.training.limits import MAX_CLASSES
from koza.training.settings import Settings


@dataclass(frozen=True, eq=False)
class RawEvents:
    """A row is an event, or one of its objects."""

    columns: PickedColumns
    variables: tuple[Variable, ...]
    inputs: Array  # (rows, inputs)
    targets: Array  # (rows, targets)
    weights: Array  # (rows, 1), or (rows, 0) without a weight
    codes: dict[str, int]  # the number that stands for each label in a target of text
    is_per_object: bool = False
    event_ids: Array | None = None  # the same for all rows of an event, if it may have several
    fold_by: str | None = None
    folds: Array | None = None  # the fold that scores each row

    def checksum(self) -> str:
        running = sha256()
        for array in self._arrays().values():
            running.update(array.ravel().data)
        return running.hexdigest()

    def take(self, rows: Array) -> Self:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def _arrays(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}


def read(data: Any, formula: Formula, settings: Settings) -> RawEvents:
    first, count, text = settings.first, settings.count, settings.task != "regression"
    tables = open_tables(data)
    types = column_types(tables)
    columns = formula.pick(*_offered(data, tables, types))
    _require_plain(tables, list(columns.matched), types)
    groups = [columns.inputs, columns.targets, [columns.weight] if columns.weight else []]
    labels = text_labels(tables, columns.targets) if text and len(columns.targets) == 1 else []
    ranges = _ranges(tables, first, count)
    n_events = sum(len(events) for _, events in ranges)
    matrices = [np.empty((n_events, len(names)), np.float32) for names in groups]
    wanted = list(dict.fromkeys(name for names in groups for name in names))
    codes: dict[str, int] = {}
    start = 0
    for chunk in iter_events(tables, wanted, text=labels, first=first, count=count):
        for name in labels:
            chunk[name] = _coded(name, chunk[name], codes)
        stop = start + len(chunk[wanted[0]])
        for names, matrix in zip(groups, matrices, strict=True):
            fill_matrix(matrix[start:stop], [chunk[name] for name in names])
            _require_finite(matrix[start:stop], names, start, ranges)
        start = stop
    variables = tuple(_variable(name, np.dtype(types[name])) for name in columns.inputs)
    return RawEvents(columns, variables, matrices[0], matrices[1], matrices[2], codes)


def _offered(data: Any, tables: list[Table], shared: Types) -> tuple[list[str], list[str]]:
    """List the columns that `*` stands for, and the rest. Reading names the file that lacks one."""
    label = [data.label] if isinstance(data, Labelled) else []
    rest = [own for table in tables for own in table.types.keys() - set(map(table.find, shared))]
    return [name for name in shared if name not in label], [*label, *sorted(rest)]


def _ranges(tables: list[Table], first: int, count: int | None) -> list[tuple[Table, range]]:
    ranges = list(zip(tables, event_ranges(tables, first, count), strict=True))
    for label in {table.added for table in tables}:
        if not any(events for table, events in ranges if table.added == label):
            which = " of one class" if label else ""
            raise KozaError(
                f"there are no events{which}" + (f" from {first:,} on" if first else "")
            )
    return ranges


def _coded(name: str, labels: Array, codes: dict[str, int]) -> Array:
    if labels.dtype != TEXT:
        return labels
    numbers = {}
    for label in dict.fromkeys(labels):
        text = label.strip() if isinstance(label, str) else ""
        numbers[label] = codes.setdefault(text, len(codes)) if text else np.nan
    if len(codes) > MAX_CLASSES:
        raise KozaError(f"the target {name!r} holds text with more than {MAX_CLASSES} classes")
    return np.fromiter(map(numbers.get, labels), np.float32, len(labels))


def _require_plain(data: Any, starred: list[str], types: Types) -> None:
    if others := [name for name in starred if types[name] is None or types[name] == TEXT]:
        try:
            read_events(data, others, count=0)  # it knows the file, and the cell that is at fault
        except KozaError as error:
            removal = " ".join(f"- {quoted(name)}" for name in others)
            raise KozaError(
                f"{error} (* brings it in; to do without such columns, add: {removal})"
            ) from error


def _require_finite(
    block: Array, names: list[str], start: int, ranges: list[tuple[Table, range]]
) -> None:
    if not (is_finite := np.isfinite(block)).all():
        row, column = np.argwhere(~is_finite)[0]
        what = "NaN or empty" if np.isnan(block[row, column]) else "infinite, or beyond float32,"
        row += start
        for table, events in ranges:
            if row < len(events):
                raise KozaError(
                    f"{table.name}: column {names[column]!r} is {what} in event {events[row]} "
                    "(counted from 0); leave out the event or the column, or mark an undefined "
                    "input with -999"
                )
            row -= len(events)


def _variable(name: str, dtype: np.dtype[Any]) -> Variable:
    if dtype.kind in "biu":
        return Variable(name, "I")
    return Variable(name, "D" if dtype.itemsize > 4 else "F")
