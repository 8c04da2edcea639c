"""These functions read what a weight file says about its model, beside the numbers."""

import re
from typing import TypedDict

from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import attribute
from koza.formats.tmva.spec import OTHER_READERS, Task
from koza.model import Missing, Origin, ScoreKind, Variable
from koza.spec.provenance import recorded_origin

_SCORES = {
    Task.CLASSIFICATION: ScoreKind.RESPONSE,
    Task.MULTICLASS: ScoreKind.MULTICLASS,
    Task.REGRESSION: ScoreKind.REGRESSION,
}


class Description(TypedDict):
    """These are fields of a `Model`."""

    score: ScoreKind
    origin: Origin
    inputs: tuple[Variable, ...]
    output_names: tuple[str, ...]
    notes: tuple[str, ...]
    metadata: tuple[tuple[str, str], ...]


def describe(document: Document) -> Description:
    info, interface = document.info, document.interface
    score = _SCORES[interface.task]
    recorded = info.get("score", score.text)
    return Description(
        score=score,
        origin=recorded_origin(info) or _origin(document),
        inputs=interface.inputs,
        output_names=document.output_names,
        notes=() if recorded == score.text else (f"the file records its score as {recorded}",),
        metadata=_metadata(document),
    )


def missing_in_trees(document: Document, n_inputs: int) -> Missing:
    """TMVA trains on no NaN, but its trees send NaN with the low values."""
    if document.interface.scores_nan:
        return Missing.routed(n_inputs, learned=False)
    return Missing.refused(n_inputs)


def _origin(document: Document) -> Origin:
    release = document.info.get("TMVA Release", "").partition("[")[0].strip()
    is_trained = _is_trained_by_tmva(document)
    return Origin(
        "TMVA",
        release,
        document.method,
        trained_in_root=is_trained,
        is_tmva_fold=is_trained and _is_fold(document),
    )


def _is_trained_by_tmva(document: Document) -> bool:
    """Some converters paste in the GeneralInfo of a real file, but none lists spectators."""
    if not document.release or document.info.get("Training events", "").startswith("-"):
        return False
    return document.release < (4, 1) or document.root.find("Spectators") is not None


def _is_fold(document: Document) -> bool:
    """Only its title marks a fold. Users' own folds may have such titles too, but count from 0."""
    if not (ending := re.search(r"_fold[1-9]\d*$", attribute(document.root, "Method"))):
        return False

    def has_sibling(other_ending: str) -> bool:
        name = document.path.name.replace(ending[0], other_ending)
        return name != document.path.name and document.path.with_name(name).exists()

    has_spectators = any(slot.kind == "Spectator" for slot in document.interface.slots)
    return not has_sibling("_fold0") and (has_spectators or has_sibling(""))


def _metadata(document: Document) -> tuple[tuple[str, str], ...]:
    """The user, the host and the folder stay out."""
    info = document.info
    options = (
        f"{option.get('name')}={(option.text or '').strip()}"
        for option in document.root.iterfind("Options/Option[@modified='Yes']")
    )
    entries = {
        "trained": info.get("Date", ""),
        "training events": info.get("Training events", "").removeprefix("-1"),
        "options": ":".join(options),
        OTHER_READERS: info.get(OTHER_READERS, ""),
    }
    return tuple((name, text) for name, text in entries.items() if text)
