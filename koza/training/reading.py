"""The columns that a formula picks, as float32, read in one pass and found to be sound."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from koza.data import Labelled, column_types, count_events, iter_events, read_events
from koza.data.reading import fill_matrix
from koza.data.sources import open_tables
from koza.data.tables.base import TEXT, Table, Types
from koza.errors import KozaError
from koza.model import Variable
from koza.training.formula import Columns, Formula, quoted
from koza.training.functions import Array
from koza.training.targets import MAX_CLASSES


@dataclass(frozen=True, eq=False)
class RawEvents:
    columns: Columns
    variables: tuple[Variable, ...]
    inputs: Array  # (events, inputs)
    targets: Array  # (events, targets)
    weights: Array  # (events, 1), or (events, 0) without a weight
    codes: dict[str, int]  # the number that stands for each label in a target of text

    def checksum(self) -> str:
        running = sha256()
        for matrix in (self.inputs, self.targets, self.weights):
            running.update(matrix.ravel().data)
        return running.hexdigest()


def read(data: Any, formula: Formula, first: int, count: int | None, text: bool) -> RawEvents:
    """`text` lets a lone target hold text."""
    tables = open_tables(data)
    types = column_types(tables)
    columns = formula.pick(*_offered(data, tables, types))
    _require_plain(tables, columns.starred, types)
    groups = [columns.inputs, columns.targets, [columns.weight] if columns.weight else []]
    labels = columns.targets if text and len(columns.targets) == 1 else []
    ranges = _ranges(data, first, count)
    matrices = [np.empty((sum(map(len, ranges)), len(names)), np.float32) for names in groups]
    wanted = list(dict.fromkeys(name for names in groups for name in names))
    codes: dict[str, int] = {}
    start = 0
    for events in ranges:
        done = 0
        for chunk in iter_events(
            tables, wanted, text=labels, first=events.start, count=len(events)
        ):
            for name in labels:
                chunk[name] = _coded(name, chunk[name], codes)
            size = len(chunk[wanted[0]])
            for names, matrix in zip(groups, matrices, strict=True):
                block = matrix[start + done : start + done + size]
                fill_matrix(block, [chunk[name] for name in names])
                _require_finite(block, names, tables, events[done])
            done += size
        start += done
    variables = tuple(_variable(name, np.dtype(types[name])) for name in columns.inputs)
    return RawEvents(columns, variables, matrices[0], matrices[1], matrices[2], codes)


def _offered(data: Any, tables: list[Table], shared: Types) -> tuple[list[str], list[str]]:
    """The columns that `*` stands for, and the rest. Reading names the file that lacks one."""
    label = [data.label] if isinstance(data, Labelled) else []
    rest = [own for table in tables for own in table.types.keys() - set(map(table.find, shared))]
    return [name for name in shared if name not in label], [*label, *sorted(rest)]


def _ranges(data: Any, first: int, count: int | None) -> list[range]:
    """Signal and background events each have their own first event and count."""
    everything = range(count_events(data))
    parts = [everything]
    if isinstance(data, Labelled):
        n_signal = count_events(data.signal)
        parts = [everything[:n_signal], everything[n_signal:]]
    for part in parts:
        if not part:
            raise KozaError("there are no events" + (" of one class" if everything else ""))
        if len(part) <= first:
            raise KozaError(f"there are {len(part):,} events, and the first to read is {first:,}")
    return [part[first:][:count] for part in parts]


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


def _require_finite(block: Array, names: list[str], tables: list[Table], first: int) -> None:
    if not (is_finite := np.isfinite(block)).all():
        row, column = np.argwhere(~is_finite)[0]
        what = "NaN or empty" if np.isnan(block[row, column]) else "infinite, or beyond float32,"
        event = first + row
        for table in tables:
            if event < table.count:
                raise KozaError(
                    f"{table.name}: column {names[column]!r} is {what} in event {event} (counted "
                    "from 0); leave out the event or the column, or mark an undefined input with "
                    "-999"
                )
            event -= table.count


def _variable(name: str, dtype: np.dtype[Any]) -> Variable:
    if dtype.kind in "biu":
        return Variable(name, "I")
    return Variable(name, "D" if dtype.itemsize > 4 else "F")
