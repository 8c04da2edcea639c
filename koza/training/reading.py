"""The columns that a formula picks are read as float32 in one pass, and checked."""

from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from koza.data import column_types
from koza.data.chunks import Chunk, Reading, event_ranges
from koza.data.sources import open_tables, text_labels
from koza.data.tables.base import TEXT, Table, Types
from koza.errors import KozaError, listing, naming, suggestion
from koza.model import Variable
from koza.model.columns import fill_matrix, find_column
from koza.model.switch import folds_of
from koza.training.formula import Formula, PickedColumns, removal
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
    tables = open_tables(data)
    types = column_types(tables)
    listed, others = _offered(tables, types)
    fold_by = settings.fold_by and _event_number(settings.fold_by, [*listed, *others])
    columns = formula.pick(listed, others, fold_by)
    _require_numbers(tables, columns.matched, types)
    _require_events(tables, settings.first, settings.count)

    groups = [columns.inputs, columns.targets, [columns.weight] if columns.weight else []]
    may_be_text = settings.task != "regression" and len(columns.targets) == 1
    labels = text_labels(tables, columns.targets) if may_be_text else []
    wanted = list(dict.fromkeys([*chain(*groups), *filter(None, [fold_by])]))
    is_per_object = _is_per_object(columns, Reading(tables, wanted, labels).jagged, fold_by)
    reading = Reading(
        tables,
        wanted,
        labels,
        settings.first,
        settings.count,
        selection=settings.selection,
        per_object=is_per_object,
    )

    # Memory that is never written costs nothing, so a selection needs no count beforehand.
    matrices = [np.empty((reading.count, len(names)), np.float32) for names in groups]
    codes: dict[str, int] = {}
    numbers, is_first_object, start = [], [], 0
    for chunk in reading.chunks():
        values = {name: np.asarray(chunk.columns[name]) for name in wanted}
        values |= {name: _coded(name, values[name], codes) for name in labels}
        stop = start + len(chunk.entries)
        for names, matrix in zip(groups, matrices, strict=True):
            _resize(matrix, max(stop, len(matrix)))
            fill_matrix(matrix[start:stop], [values[name] for name in names])
            _require_finite(matrix[start:stop], names, chunk)
        if fold_by:
            numbers.append(values[fold_by].copy())
        if is_per_object:
            is_first_object.append(np.diff(chunk.entries, prepend=-1) != 0)
        start = stop
    if not start:
        raise KozaError(_nothing_left(settings.selection, is_per_object))
    for matrix in matrices:
        _resize(matrix, start)

    variables = tuple(_variable(name, reading.kinds[name].dtype) for name in columns.inputs)
    event_ids = np.cumsum(np.concatenate(is_first_object)) if is_per_object else None
    inputs, targets, weights = matrices
    raw = RawEvents(columns, variables, inputs, targets, weights, codes, is_per_object, event_ids)
    return _in_folds(raw, fold_by, np.concatenate(numbers), settings.folds) if fold_by else raw


def _in_folds(raw: RawEvents, fold_by: str, numbers: Array, n_folds: int) -> RawEvents:
    """Give each row its fold. Rows of one number are one event, also in a flat ntuple of jets."""
    with naming(f"column {fold_by!r}"):
        folds = folds_of(numbers, n_folds).astype(np.uint8)
    distinct, first_rows, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    # A column that just holds each event's fold does not tell events apart.
    event_ids = first_rows[inverse] if len(distinct) > n_folds else raw.event_ids
    return replace(raw, fold_by=fold_by, folds=folds, event_ids=event_ids)


def _resize(matrix: Array, n_rows: int) -> None:
    """Change the length in place, so that no second copy is held."""
    matrix.resize((n_rows, matrix.shape[1]), refcheck=False)


def _offered(tables: list[Table], shared: Types) -> tuple[list[str], list[str]]:
    """List the columns that `*` stands for, and the rest. Reading names the file that lacks one."""
    labels = {str(label) for table in tables for label in table.added[::2]}
    rest = {
        own
        for table in tables
        for own in {*table.all_types, *table.aliases} - set(map(table.find, shared))
    }
    return [name for name in shared if name not in labels], sorted(labels | rest)


def _event_number(name: str, columns: list[str]) -> str:
    if (found := find_column(name, columns)) is None:
        raise KozaError(f"the event number {name!r} must be a column; {suggestion(name, columns)}")
    return found


def _is_per_object(columns: PickedColumns, jagged: list[str], fold_by: str | None) -> bool:
    """Tell whether a row is an object. As in scoring, the inputs decide that."""
    if not jagged:
        return False
    if fold_by in jagged:
        raise KozaError(f"the event number {fold_by!r} is jagged; it must be one number an event")
    if all(columns.matched.get(name) == "*" for name in jagged):
        raise KozaError(
            f"* brings in the jagged {listing(jagged)}. For a row for each object, name one among "
            f"the inputs; to do without, add: {removal(jagged)}"
        )
    if set(jagged).isdisjoint(columns.inputs):
        raise KozaError(
            f"{jagged[0]!r} has a value for each object, but no input has; add a jagged input, or "
            "choose one value an event with an index or Sum$"
        )
    return True


def _require_events(tables: list[Table], first: int, count: int | None) -> None:
    ranges = list(zip(tables, event_ranges(tables, first, count), strict=True))
    for label in {table.added for table in tables}:
        if not any(events for table, events in ranges if table.added == label):
            which = " of one class" if label else ""
            raise KozaError(
                f"there are no events{which}" + (f" from {first:,} on" if first else "")
            )


def _nothing_left(selection: str | None, is_per_object: bool) -> str:
    if selection is None:
        return "no event has any objects to train on"
    return f"no {'object' if is_per_object else 'event'} passes the selection {selection!r}"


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


def _require_numbers(tables: list[Table], matched: dict[str, str], types: Types) -> None:
    """Refuse the text and the nested columns that a pattern brings in."""
    depths = {name: kind.depth for table in tables for name, kind in table.lists.items()}
    unfit = [
        name
        for name in matched
        if (depths.get(name) != 1 if types[name] is None else types[name] == TEXT)
    ]
    if not unfit:
        return
    try:
        Reading(tables, unfit, per_object=True)  # it knows the file, and the cell that is at fault
    except KozaError as error:
        raise KozaError(
            f"{error} ({matched[unfit[0]]} brings it in; to do without such columns, add: "
            f"{removal(unfit)})"
        ) from error


def _require_finite(block: Array, names: list[str], chunk: Chunk) -> None:
    if not (is_finite := np.isfinite(block)).all():
        row, column = np.argwhere(~is_finite)[0]
        what = "NaN or empty" if np.isnan(block[row, column]) else "infinite, or beyond float32,"
        example = f", as in Alt$({names[column]}, -999)" if names[column].endswith("]") else ""
        raise KozaError(
            f"{chunk.table.name}: column {names[column]!r} is {what} in event {chunk.entries[row]} "
            "(counted from 0); leave out the column, or the event with selection= (--selection), "
            f"or mark an undefined input with -999{example}"
        )


def _variable(name: str, dtype: DTypeLike | None) -> Variable:
    if np.dtype(dtype).kind in "biu":
        return Variable(name, "I")
    return Variable(name, "D" if np.dtype(dtype).itemsize > 4 else "F")
