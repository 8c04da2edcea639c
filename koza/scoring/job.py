"""A job scores one input, in parts that outlast an interruption.

    <notes>/<key>/<first event>    the scores of each finished part, as raw doubles
    <notes>/done                   the receipt of the finished output

The key stands for the recipe and for the input as it is now, so nothing stale is ever found under
it. Every step may run twice, as it does after a worker has died.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from uuid import uuid4

import numpy as np

from koza.common.files import staged, writing
from koza.data import iter_events
from koza.data.location import Location
from koza.data.reading import CHUNK_SIZE
from koza.data.tables.base import FLOAT, Columns, PlainTypes, Table, pieces
from koza.data.writing import require_writable
from koza.errors import KozaError, listing, naming
from koza.scoring.ownership import Ownership
from koza.scoring.recipe import Recipe

PART_SIZE = 1_000_000
CHUNK_VALUES = 1 << 21  # so that a model of many inputs or outputs needs no more memory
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
    n_scores: int  # of an event
    notes: Path
    ownership: Ownership
    key: str
    parts: tuple[range, ...]

    @classmethod
    def plan(cls, recipe: Recipe, table: Table, target: Location, notes: Path) -> Self:
        types = recipe.output_types(table)
        with naming(target.path):
            require_writable(target, types)
        if target.is_root and table.tree:
            _refuse_hidden([name for name in types if name not in recipe.keep], table)
        events = range(table.count)
        parts = tuple(pieces(events, PART_SIZE if table.can_seek else len(events) or 1))
        if target.is_root:
            target = target._replace(tree=target.tree or TREE)
        source = (table.stamp, table.location.tree, table.added) if table.location else uuid4()
        identity = ascii((recipe.digest, source, target.tree, parts))
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        n_scores = recipe.model.n_outputs
        path = target.path.resolve()
        ownership = Ownership.of(table, target._replace(path=path))
        return cls(table, target, path, types, n_scores, notes, ownership, key, parts)

    def receipt(self) -> Receipt | None:
        """Return None unless this very job wrote the output, and nothing has touched it since."""
        with suppress(OSError, ValueError, TypeError):
            receipt = Receipt(**json.loads((self.notes / "done").read_text()))
            if receipt == self._receipt(receipt.n_unscored):
                return receipt
        return None

    def parts_left(self) -> list[range]:
        return [part for part in self.parts if not self._is_scored(part)]

    def prepare(self) -> None:
        with writing(self.target.path):
            (self.notes / self.key).mkdir(parents=True, exist_ok=True)
            for other in self.notes.iterdir():
                if other.is_dir() and other.name != self.key:
                    shutil.rmtree(other)

    def score_part(
        self, recipe: Recipe, part: range, advance: Callable[[int], object] = lambda count: None
    ) -> None:
        if self.receipt() or self._is_scored(part):
            return
        model = recipe.model
        size = min(CHUNK_SIZE, CHUNK_VALUES // (model.n_inputs + model.n_outputs) + 1)
        with staged(self._path(part)) as scratch, scratch.open("wb") as file:
            for columns in iter_events(
                self.table,
                model.variables,
                rules=model.expression_rules,
                first=part.start,
                count=len(part),
                chunk_size=size,
            ):
                with naming(self.table.name):
                    scores = model.predict(columns)
                file.write(scores.astype(FLOAT, copy=False).tobytes())
                advance(len(scores))

    def finish(self, recipe: Recipe) -> Receipt:
        """Join the parts and the kept columns, and only then give the output its name."""
        if receipt := self.receipt():
            return receipt
        unscored: list[int] = []
        # Among the notes, where the next run clears away what a killed one leaves.
        output = self.notes / self.key / self.target.path.name
        with naming(self.target.path):
            with staged(output) as scratch:
                rows = self._rows(recipe, unscored)
                title = self.ownership.titled(recipe.title, len(self.types))
                self.target.format.write(
                    self.target._replace(path=scratch), self.types, rows, title
                )
            self.table.require_unchanged()
        self.ownership.require()  # again, since scoring may have taken hours
        with writing(self.target.path), staged(self.notes / "done") as scratch:
            self.ownership.record(output)
            output.replace(self.path)
            receipt = self._receipt(sum(unscored))
            scratch.write_text(json.dumps(receipt._asdict()))
        shutil.rmtree(self.notes / self.key, ignore_errors=True)
        return receipt

    def _rows(self, recipe: Recipe, unscored: list[int]) -> Iterator[Columns]:
        outputs = recipe.model.outputs
        for part in self.parts:
            with self._path(part).open("rb") as file:
                for kept, count in self._kept(recipe, part):
                    scores = np.fromfile(file, FLOAT, count * len(outputs)).reshape(count, -1)
                    unscored.append(int(np.isnan(scores).any(axis=1).sum()))
                    yield kept | dict(zip(outputs, scores.T, strict=True))

    def _kept(self, recipe: Recipe, part: range) -> Iterator[tuple[Columns, int]]:
        keep, size = recipe.keep, min(CHUNK_SIZE, CHUNK_VALUES // len(self.types) + 1)
        if not keep:
            return (({}, len(piece)) for piece in pieces(part, size))
        chunks = iter_events(
            self.table, keep, text=keep, first=part.start, count=len(part), chunk_size=size
        )
        return ((chunk, len(chunk[keep[0]])) for chunk in chunks)

    def _is_scored(self, part: range) -> bool:
        """The size is checked because a machine that crashes may leave a file empty."""
        path = self._path(part)
        return path.is_file() and path.stat().st_size == len(part) * self.n_scores * FLOAT.itemsize

    def _path(self, part: range) -> Path:
        return self.notes / self.key / str(part.start)

    def _receipt(self, n_unscored: int) -> Receipt:
        status = self.path.stat()
        return Receipt(self.key, status.st_size, status.st_mtime_ns, n_unscored)


def _refuse_hidden(new: list[str], table: Table) -> None:
    """ROOT looks for a name in the tree, and among the members of its objects, before a friend."""
    taken = {*table.types, *(name.rpartition(".")[2] for name in table.types)}
    if hidden := [name for name in new if name in taken]:
        raise KozaError(
            f"{table.name}: has {listing(hidden)} already, which would hide the new scores in a "
            "friend tree; name the new columns otherwise with outputs= (--outputs)"
        )
