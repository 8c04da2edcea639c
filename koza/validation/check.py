"""The quick comparisons that `load` and `convert` make before they hand anything over."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from koza.formats import Format
from koza.model import Convention, Model, Reference, Scorer, Source
from koza.validation.comparison import Comparison, own_scorer, scores_in
from koza.validation.cut_probes import Coverage
from koza.validation.probes import make_probes

_MAX_CUTS = 10_000


@dataclass(frozen=True)
class Check:
    """What a conversion was found to agree with."""

    comparison: Comparison
    coverage: Coverage | None

    def __str__(self) -> str:
        found = self.comparison
        return (
            f"{found.actual_by} against {found.expected_by}: largest difference "
            f"{found.max_difference:.2g} on {len(found.events):,} probe events"
            + (f", {self.coverage}" if self.coverage else "")
        )


def check_file(source: Source, format: Format, path: Path) -> Check:
    """Hold a freshly written file to its source, or raise `ScoresDiffer`."""
    model = source.model
    if format.read is None:
        # Without a reader, what can still be checked here is the model that was written.
        written = own_scorer(model, "koza's model (not the file)")
        convention = Convention(model.score.text)
    else:
        written = own_scorer(format.read(path), "koza's read-back of the file")
        convention = format.convention(model)
    probes = make_probes(model, with_nan=format.keeps_nan, max_cuts=_MAX_CUTS)
    events, original = probes.events, _original_at_hand(source)
    expected = scores_in(convention, original, events)
    comparison = Comparison(
        events, expected, written.score(events), original.name, written.name, model.tolerance
    )
    comparison.require_agreement()
    return Check(comparison, probes.coverage)


def with_reference(source: Source) -> Model:
    """The model with a few events and its source's answers, which it has been held to."""
    model = source.model
    if model.reference is not None and not source.live:
        return model
    events = make_probes(model, max_cuts=6, n_spread=8).events
    original = _original_at_hand(source)
    expected = original.score(events)
    Comparison(
        events, expected, model.predict(events), original.name, "koza's model", model.tolerance
    ).require_agreement()
    is_scored = np.isfinite(expected).all(axis=1)
    return replace(
        model, reference=Reference(events[is_scored], expected[is_scored], original.name)
    )


def _original_at_hand(source: Source) -> Scorer:
    if source.live and source.original:
        return source.original()
    return own_scorer(source.model, "koza's evaluation of the source")
