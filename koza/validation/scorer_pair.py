"""A validation pairs a scorer of the source with a scorer of the file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from koza.errors import KozaError, ScorerUnavailable, listing, naming
from koza.formats import Format
from koza.model import Convention, Forest, Model, Scorer, Source, Variable
from koza.model.arrays import Events, Scores
from koza.validation.comparison import Comparison, own_scorer, scores_in
from koza.validation.cut_probes import Coverage
from koza.validation.probes import make_probes, probes_of_file

SCORERS = ("auto", "native", "builtin")


@dataclass(frozen=True, eq=False)
class ScorerPair:
    """A pair scores one model and its file. Every method takes events in the order of `model`."""

    model: Model
    source: Scorer
    file: Scorer
    format: Format
    read_back: Model | None = None
    notes: tuple[str, ...] = ()
    unreduced: Model | None = None  # the source's
    kind: str = "file"  # or what takes its place: "column", "array" or "function"

    @property
    def convention(self) -> Convention:
        return self.format.convention(self.model)

    @property
    def file_order(self) -> list[int]:
        """Find, for each input of the file, the model's input of the same name."""
        position = {name: index for index, name in enumerate(self.model.variables)}
        return [position[name] for name in self.file.variables] or list(range(self.model.n_inputs))

    def probes(self, max_cuts: int) -> tuple[list[Events], Coverage | None]:
        """Make the source's probes with the file's, whose cuts may lie elsewhere; then doubles."""
        make = partial(
            make_probes,
            self.model,
            with_nan=self.format.keeps_nan,
            max_cuts=max_cuts,
            unreduced=self.unreduced,
        )
        probes = make()
        batches = [probes.events]
        if isinstance(self.read_back, Forest):
            of_file = probes_of_file(self.read_back, self.model, self.file_order)
            batches = [_distinct(np.concatenate([probes.events, of_file]))]
        if self.model.takes_doubles and self.file.takes_doubles:
            batches.append(make(dtype=np.float64).events)
        return batches, probes.coverage

    def source_scores(self, events: Events) -> tuple[Scores, Scores]:
        """Give the scores as the source does, and as the file should."""
        own = self.source.score(events)
        return own, scores_in(self.convention, replace(self.source, score=lambda _: own), events)

    def file_scores(self, events: Events) -> Scores:
        order = self.file_order
        return self.file.score(events if order == sorted(order) else events.take(order, axis=1))

    def comparison(self, events: Events, expected: Scores, actual: Scores) -> Comparison:
        tolerance = max(self.model.tolerance, self.convention.tolerance)
        return Comparison(events, expected, actual, self.source.name, self.file.name, tolerance)


def pair_scorers(
    source: Source, format: Format, path: Path, scorer: str, fold: tuple[int, int] | None = None
) -> ScorerPair:
    """For a file that holds all folds, `fold` is this one's index and the number of folds."""
    notes: list[str] = []
    read = format.read if fold is None else None
    with naming(path):
        file, why_not = _native(format, path, fold, scorer)
        read_back = None
        try:
            read_back = read(path) if read else None
        except KozaError as error:
            if file is None:
                raise
            notes.append(f"the file's own cuts were not probed, as koza cannot read it: {error}")
        if file is None:
            if read_back is None:
                raise ScorerUnavailable(f"koza cannot read this {format.name} file, and {why_not}")
            file = own_scorer(read_back, "koza's read-back of the file")
            notes.append(f"koza's own code scored the file, which is the weaker check: {why_not}")
        model = _named_as(source.model, file.variables, notes)
        if read_back is not None and read_back.n_inputs != model.n_inputs:
            raise KozaError(f"takes {read_back.n_inputs} inputs, but the model {model.n_inputs}")
    if read_back is not None:
        file = _outputs_by_name(file, read_back.outputs, model.outputs, notes)
    original = original_scorer(source, notes)
    return ScorerPair(model, original, file, format, read_back, tuple(notes), source.unreduced)


def native_scorer(format: Format, path: Path, fold: tuple[int, int] | None) -> Scorer:
    if fold is None and format.native:
        return format.native(path)
    if fold is not None and format.native_fold:
        return format.native_fold(path, *fold)
    raise ScorerUnavailable(f"the format {format.name} has no native scorer")


def _native(
    format: Format, path: Path, fold: tuple[int, int] | None, scorer: str
) -> tuple[Scorer | None, str]:
    """Give the consumer's own code, or else say why it does not run."""
    if scorer == "builtin":
        return None, 'scorer="builtin" (--scorer) keeps the native scorer from running'
    try:
        return native_scorer(format, path, fold), ""
    except ScorerUnavailable as error:
        if scorer == "native":
            raise
        return None, str(error)


def original_scorer(source: Source, notes: list[str]) -> Scorer:
    try:
        if source.original:
            return source.original()
    except ScorerUnavailable as error:
        notes.append(f"koza's own code scored the source, which is the weaker check: {error}")
    return own_scorer(source.model, "koza's evaluation of the source")


def _named_as(model: Model, names: Sequence[str], notes: list[str]) -> Model:
    """Give the model the names that the file asks for."""
    if not names:
        return model
    if len(names) != model.n_inputs:
        raise KozaError(f"takes {len(names)} inputs, but the model {model.n_inputs}")
    if not model.inputs:
        notes.append(
            "the model has no names of its own, so those in the file were not checked; "
            "give them with variables= (--variables)"
        )
        return replace(model, inputs=tuple(map(Variable, names)))
    if set(names) != set(model.variables):
        raise KozaError(
            f"takes the variables {listing(names)}, but the model {listing(model.variables)}; "
            "if the model's were renamed, give the new names with variables= (--variables)"
        )
    if list(names) != model.variables:
        notes.append(f"the file lists its variables in another order: {', '.join(names)}")
    return model


def _outputs_by_name(file: Scorer, names: list[str], wanted: list[str], notes: list[str]) -> Scorer:
    """Consumers take outputs by name, so the same names in another order are compared by name."""
    if names == wanted or sorted(names) != sorted(wanted):
        return file
    notes.append(f"the file lists its outputs in another order: {', '.join(names)}")
    order = [names.index(name) for name in wanted]
    return replace(file, score=lambda events: file.score(events)[:, order])


def _distinct(events: Events) -> Events:
    events = np.ascontiguousarray(events)
    rows = events.view(np.dtype((np.void, events.shape[1] * events.itemsize))).ravel()
    return events[np.sort(np.unique(rows, return_index=True)[1])]
