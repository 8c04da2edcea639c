"""A calculation follows a recipe on one table. It reads each column once, for all of its scores."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from koza.data.reading import CHUNK_SIZE
from koza.data.selection import Selection
from koza.data.tables.base import FLOAT, TEXT, Table, pieces
from koza.errors import KozaError, listing, naming, suggestion
from koza.model import Model
from koza.model.columns import caseless, find_column
from koza.model.expression import Rules
from koza.model.jagged import Column, Jagged, per_object
from koza.scoring.inputs import Inputs, Quantities
from koza.scoring.recipe import Recipe
from koza.scoring.variations import Replacement, Variation, combinations

CHUNK_VALUES = 1 << 22  # so that many columns or objects need no more memory


@dataclass(frozen=True)
class Scores:
    """One model gives these columns, at one point of the scans and under one variation or none."""

    model: Model
    inputs: Inputs
    names: tuple[str, ...]

    def evaluate(self, inputs: Mapping[str, Column]) -> dict[str, Column]:
        rows, offsets = per_object(inputs)
        scores = self.model.predict(rows).astype(FLOAT, copy=False)
        return {
            name: values if offsets is None else Jagged(offsets, values)
            for name, values in zip(self.names, scores.T, strict=True)
        }


class Calculation:
    """All names are checked before anything is read."""

    def __init__(self, recipe: Recipe, table: Table) -> None:
        self._table = table
        stored = {**table.types, **table.elements}
        kept = Selection(table, recipe.keep, text=recipe.keep)
        texts = [name for name, dtype in kept.types.items() if dtype == TEXT]
        with naming(table.name):
            self._scores = _plan_scores(recipe, stored)
            self._copies = Quantities([n for n in kept.types if n not in texts], stored, "numpy")
        self.score_names = [name for scores in self._scores for name in scores.names]
        _refuse_clashes(recipe.keep, self.score_names)
        needed = [own for scores in self._scores for own in scores.inputs.columns]
        self._numbers = Selection(table, list(dict.fromkeys([*needed, *self._copies.columns])))
        self._texts = Selection(table, texts, text=texts)
        self.types = kept.types | dict.fromkeys(self.score_names, FLOAT)

    def chunks(self, events: range) -> Iterator[tuple[dict[str, Column], int]]:
        """Yield the output's columns in order, and the number of their events."""
        width = len(self._numbers.types) + len(self.types)
        width += max(scores.model.n_inputs for scores in self._scores)
        size = min(CHUNK_SIZE, CHUNK_VALUES // width + 1)
        for piece, numbers, texts in zip(
            pieces(events, size),
            self._numbers.chunks(events, size),
            self._texts.chunks(events, size),
            strict=True,
        ):
            known: dict[Rules, dict[str, Column]] = {}
            with naming(self._table.name):
                columns = texts | self._copies.evaluate(numbers)
                for scores in self._scores:
                    columns |= scores.evaluate(scores.inputs.evaluate(numbers, len(piece), known))
            yield {name: columns[name] for name in self.types}, len(piece)


def _plan_scores(recipe: Recipe, stored: Collection[str]) -> list[Scores]:
    """Give each model the scans and the variations that reach it. Each must reach some model."""
    # A parameter needs no column of its own.
    scanned = [find_column(scan.column, stored) or scan.column for scan in recipe.scans]
    available = dict.fromkeys([*stored, *scanned])
    for variation in recipe.variations:
        with naming(f"variation {variation.name}"):
            _check_variation(variation, stored, scanned)

    def inputs_of(model: Model, changes: Sequence[Variation]) -> Inputs:
        return Inputs(model, stored, available, _replacements(changes, available))

    planned, applied = [], set()
    for model in recipe.models:
        scans = [scan for scan in recipe.scans if inputs_of(model, scan.points[:1]).replaced]
        variations = [each for each in recipe.variations if inputs_of(model, [each]).replaced]
        applied |= {*scans, *variations}
        for changes in combinations(scans, variations):
            ending = "".join(f"_{change.name}" for change in changes)
            names = tuple(output + ending for output in model.outputs)
            planned.append(Scores(model, inputs_of(model, changes), names))
    idle = [f"the scan of {each.column!r}" for each in recipe.scans if each not in applied]
    idle += [f"variation {each.name} ({each})" for each in recipe.variations if each not in applied]
    if idle:
        variables = dict.fromkeys(name for model in recipe.models for name in model.variables)
        raise KozaError(
            f"{idle[0]} touches no variable, so its scores would be the nominal ones; change a "
            f"column behind one of {listing(variables)}"
        )
    return planned


def _check_variation(
    variation: Variation, stored: Collection[str], scanned: Collection[str]
) -> None:
    """Check even the columns that no model uses, since they may be misspelt."""
    for column, value in variation.replacements:
        available = dict.fromkeys([*stored, *scanned])
        if not (own := find_column(column, available)):
            raise KozaError(f"there is no column {column!r}; {suggestion(column, stored)}")
        operands = Quantities([value], available, "numpy").columns if isinstance(value, str) else ()
        if shared := [each for each in (own, *operands) if each in scanned]:
            raise KozaError(f"{shared[0]!r} is scanned, so a variation cannot use or replace it")


def _replacements(
    changes: Sequence[Variation], available: Collection[str]
) -> dict[str, Replacement]:
    replacements: dict[str, Replacement] = {}
    for change in changes:
        for column, value in change.replacements:
            if (own := find_column(column, available) or column) in replacements:
                raise KozaError(f"{own!r} is replaced twice at once; give it once")
            replacements[own] = value
    return replacements


def _refuse_clashes(kept: Sequence[str], new: Sequence[str]) -> None:
    taken: set[str] = set()
    for name in new:
        if caseless(name) in taken:
            raise KozaError(
                f"two new columns would be called {name!r}; give each model, variation and "
                "scanned value a name of its own"
            )
        taken.add(caseless(name))
    for name in kept:
        if caseless(name) in taken:
            raise KozaError(
                f"the kept column {name!r} has the name of a new one; name the new ones "
                "otherwise with outputs= (--outputs)"
            )
