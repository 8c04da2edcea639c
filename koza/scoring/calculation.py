"""A calculation follows a recipe on one table. It reads each column once, for all of its scores."""

from collections.abc import Iterator

from koza.data.chunks import CHUNK_SIZE, events_in_chunk
from koza.data.selection import Selection, read_together
from koza.data.tables.base import FLOAT, Columns, Table, pieces
from koza.errors import KozaError, naming
from koza.model.evaluator.exact import Precision, precision_for
from koza.model.expression import Rules
from koza.model.jagged import Jagged, per_object
from koza.scoring.planning import Evaluation, plan_evaluations
from koza.scoring.quantities import Names
from koza.scoring.recipe import Recipe


class Calculation:
    """All names and types are checked before anything is read."""

    def __init__(self, recipe: Recipe, table: Table) -> None:
        self._table = table
        self._kept = Selection(table, recipe.keep, text=recipe.keep)
        with naming(table.name):
            try:
                self._evaluations = plan_evaluations(recipe, Names.of(table))
            except KozaError as error:
                raise KozaError(". ".join([str(error), *table.lost_friends])) from None
        needed = [own for each in self._evaluations for own in each.inputs.columns]
        self._read = Selection(table, list(dict.fromkeys(needed)))
        self.score_names = [name for each in self._evaluations for name in each.names]
        self.types = self._kept.types | dict.fromkeys(self.score_names, FLOAT)
        self.jagged = dict(self._kept.jagged)  # the depth of each output that has lists
        empty = {name: kind.empty() for name, kind in self._read.kinds.items()}
        with naming(table.name):
            for each in self._evaluations:
                if per_object(each.inputs.evaluate(empty, 0, {}))[1] is not None:
                    self.jagged |= dict.fromkeys(each.names, 1)

    def chunks(self, events: range) -> Iterator[tuple[Columns, int]]:
        """Yield the output's columns in order, and the number of their events."""
        size = events_in_chunk(self._values_per_event(), CHUNK_SIZE)
        chunks = read_together([self._read, self._kept], events, size)
        # One choice for the table keeps the last digits the same however the work is divided.
        precision = precision_for(self._table.count)
        for piece, (read, columns) in zip(pieces(events, size), chunks, strict=True):
            shared: dict[Rules, Columns] = {}
            with naming(self._table.name):
                for each in self._evaluations:
                    columns |= _scores(
                        each, each.inputs.evaluate(read, len(piece), shared), precision
                    )
            yield {name: columns[name] for name in self.types}, len(piece)

    def _values_per_event(self) -> float:
        lengths = [self._table.mean_length(name) for name in self._read.jagged]
        n_rows = max([1, *lengths]) if self.jagged else 1
        n_inputs = max(each.model.n_inputs for each in self._evaluations)
        made = n_rows * (n_inputs + len(self.score_names))
        return sum(lengths) + len(self._read.types) + self._kept.values_per_event + made


def _scores(evaluation: Evaluation, inputs: Columns, precision: Precision) -> Columns:
    rows, offsets = per_object(inputs)
    scores = evaluation.model.predict(rows, precision=precision).astype(FLOAT, copy=False)
    return {
        name: values if offsets is None else Jagged(offsets, values)
        for name, values in zip(evaluation.names, scores.T, strict=True)
    }
