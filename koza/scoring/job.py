"""A job scores one input, in parts that outlast an interruption.

    <notes>/<key>/<first event>    the output's columns for each finished part
    <notes>/done                   the receipt of the finished output

The key stands for the recipe and for the input as it is now, so nothing stale is ever found under
it. Every step may run twice, as it does after a worker has died.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from koza.common.files import staged, writing
from koza.data.location import Location
from koza.data.tables.base import Columns, PlainTypes, Table, pieces
from koza.data.writing import require_writable
from koza.errors import KozaError, listing, naming
from koza.model.jagged import Column, Jagged
from koza.scoring.calculation import Calculation
from koza.scoring.ownership import Ownership
from koza.scoring.parts import is_complete, read_part, write_part
from koza.scoring.recipe import Recipe

PART_SIZE = 1_000_000
TREE = "scores"


class Receipt(NamedTuple):
    key: str
    size: int
    modified: int
    n_unscored: int


@dataclass(frozen=True, eq=False)
class Job:
    table: Table
    target: Location
    path: Path  # the target's, whichever folder a worker runs in
    types: PlainTypes  # of the output
    jagged: Mapping[str, int]  # the depth of its lists
    score_names: tuple[str, ...]
    notes: Path
    ownership: Ownership
    key: str
    parts: tuple[range, ...]

    @classmethod
    def plan(cls, recipe: Recipe, table: Table, target: Location, notes: Path) -> Self:
        calculation = Calculation(recipe, table)
        types, jagged, names = calculation.types, calculation.jagged, tuple(calculation.score_names)
        with naming(target.file):
            require_writable(target, types, jagged)
        if target.is_root and table.tree:
            _refuse_hidden(names, table)
        events = range(table.count)
        parts = tuple(pieces(events, PART_SIZE if table.can_seek else len(events) or 1))
        if target.is_root:
            target = target._replace(tree=target.tree or TREE)
        identity = ascii((recipe.digest, table.identity, table.added, target.tree, parts))
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        path = target.path.resolve()
        ownership = Ownership.of(table, target._replace(path=path))
        return cls(table, target, path, types, jagged, names, notes, ownership, key, parts)

    def receipt(self) -> Receipt | None:
        """Return None unless this very job wrote the output, and nothing has touched it since."""
        with suppress(OSError, ValueError, TypeError):
            receipt = Receipt(**json.loads((self.notes / "done").read_text()))
            if receipt == self._receipt(receipt.n_unscored):
                return receipt
        return None

    def parts_left(self) -> list[range]:
        return [part for part in self.parts if not is_complete(self._path(part))]

    def prepare(self) -> None:
        with writing(self.target.path):
            (self.notes / self.key).mkdir(parents=True, exist_ok=True)
            for other in self.notes.iterdir():
                if other.is_dir() and other.name != self.key:
                    shutil.rmtree(other)

    def score_part(
        self, recipe: Recipe, part: range, advance: Callable[[int], object] = lambda count: None
    ) -> None:
        def chunks() -> Iterator[Iterable[Column]]:
            for columns, count in Calculation(recipe, self.table).chunks(part):
                yield columns.values()
                advance(count)

        if not (self.receipt() or is_complete(self._path(part))):
            write_part(self._path(part), chunks())

    def finish(self, recipe: Recipe) -> Receipt:
        """Join the parts, and only then give the output its name."""
        if receipt := self.receipt():
            return receipt
        unscored: list[int] = []
        # Among the notes, where the next run clears away what a killed one leaves.
        output = self.notes / self.key / self.target.path.name
        with naming(self.target.path):
            with staged(output) as scratch:
                self._write(self.target._replace(path=scratch), recipe, self._rows(unscored))
            self.table.require_unchanged()
        self.ownership.require()  # again, since scoring may have taken hours
        with writing(self.target.path), staged(self.notes / "done") as scratch:
            self.ownership.record(output)
            output.replace(self.path)
            receipt = self._receipt(sum(unscored))
            scratch.write_text(json.dumps(receipt._asdict()))
        shutil.rmtree(self.notes / self.key, ignore_errors=True)
        return receipt

    def _write(self, target: Location, recipe: Recipe, rows: Iterator[Columns]) -> None:
        # ROOT counts each list in a branch, whose name must differ from those of the input.
        n_counters = len(self.jagged) if target.is_root else 0
        title = self.ownership.titled(recipe.title, len(self.types) + n_counters)
        target.format.write(target, self.types, rows, title, self.jagged, self.table.all_types)

    def _rows(self, unscored: list[int]) -> Iterator[Columns]:
        for part in self.parts:
            for columns in read_part(self._path(part), list(self.types)):
                unscored.append(_count_unscored([columns[name] for name in self.score_names]))
                yield columns

    def _path(self, part: range) -> Path:
        return self.notes / self.key / str(part.start)

    def _receipt(self, n_unscored: int) -> Receipt:
        status = self.path.stat()
        return Receipt(self.key, status.st_size, status.st_mtime_ns, n_unscored)


def _count_unscored(scores: Sequence[Column]) -> int:
    """Count the events that have NaN among their scores, or among those of their objects."""
    is_unscored = np.zeros(len(scores[0]), bool)
    for column in scores:
        if isinstance(column, Jagged):
            objects = np.flatnonzero(np.isnan(np.asarray(column.values)))
            is_unscored[np.searchsorted(column.offsets, objects, "right") - 1] = True
        else:
            is_unscored |= np.isnan(column)
    return int(is_unscored.sum())


def _refuse_hidden(new: Sequence[str], table: Table) -> None:
    """ROOT looks for a name in the tree, and among the members of its objects, before a friend."""
    taken = {*table.types, *table.aliases, *(name.rpartition(".")[2] for name in table.types)}
    if hidden := [name for name in new if name in taken]:
        raise KozaError(
            f"{table.name}: has {listing(hidden)} already, which would hide the new scores in a "
            "friend tree; name the new columns otherwise with outputs= (--outputs)"
        )
