"""`validate` and `report` take the same keywords about events, and read those in the same way."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from koza.common.keywords import keywords_of
from koza.errors import KozaError, listing, refuse_unknown
from koza.model import Model
from koza.spec.options import MODEL_OPTIONS, ModelOptions, Options
from koza.validation.rows import Choice
from koza.validation.sample import Sample
from koza.validation.sample_reader import SampleReader


class EventOptions(ModelOptions, total=False):
    """These are the model's options, and those of its events."""

    first: Annotated[int, "The first stored event to take, from 0.", 0]
    count: Annotated[int | None, "How many stored events to take, before the selection."]
    selection: Annotated[str | None, "An expression that test and training events must pass."]
    train_events: Annotated[Any, "Training events, in any form that `X` takes."]
    train_labels: Annotated[Any, "Their labels, unless in the same column as the test events'."]
    train_weights: Annotated[Any, "Their weights, likewise."]
    efficiencies: Annotated[
        Sequence[float], "The signal efficiencies of the working points.", (0.5, 0.7, 0.9)
    ]


class EventSettings(NamedTuple):
    """These are `EventOptions`, checked and with their defaults."""

    model: Options
    choice: Choice
    train_events: Any
    train_labels: Any
    train_weights: Any
    efficiencies: Sequence[float]

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "EventSettings":
        keywords = keywords_of(EventOptions)
        refuse_unknown("option", given, keywords)
        own = {n: given.get(n, keywords[n].default) for n in keywords.keys() - MODEL_OPTIONS.keys()}
        if not all(0 < each <= 1 for each in own["efficiencies"]):
            wrong = listing(own["efficiencies"])
            raise KozaError(f"efficiencies lie above 0 and up to 1, unlike {wrong}")
        model = Options(**{name: given[name] for name in given.keys() - own.keys()})
        choice = Choice(own.pop("first"), own.pop("count"), own.pop("selection"))
        return cls(model, choice, **own)

    def reader(self, models: Sequence[Model], fold_by: str | None) -> SampleReader:
        return SampleReader(models[0], self.model.signal, fold_by, len(models))

    def read_training(self, reader: SampleReader, labels: Any, weights: Any) -> Sample | None:
        if self.train_events is None:
            return None
        own = self.train_labels, self.train_weights
        return reader.read_training(
            self.train_events, own, (labels, weights), self.choice.selection
        )
