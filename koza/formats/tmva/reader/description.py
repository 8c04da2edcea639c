"""What a weight file says about its model, beside the numbers."""

from typing import TypedDict

from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.spec import Task
from koza.model import Origin, ScoreKind, Variable
from koza.spec.provenance import recorded_origin

_SCORES = {
    Task.CLASSIFICATION: ScoreKind.RESPONSE,
    Task.MULTICLASS: ScoreKind.MULTICLASS,
    Task.REGRESSION: ScoreKind.REGRESSION,
}


class Description(TypedDict):
    """Fields of a `Model`."""

    score: ScoreKind
    origin: Origin
    inputs: tuple[Variable, ...]
    output_names: tuple[str, ...]
    notes: tuple[str, ...]


def describe(document: Document) -> Description:
    info, interface = document.info, document.interface
    score = _SCORES[interface.task]
    release = info.get("TMVA Release", "").partition("[")[0].strip()
    recorded = info.get("score", score.text)
    return Description(
        score=score,
        origin=recorded_origin(info) or Origin("TMVA", release, document.method),
        inputs=interface.variables,
        output_names=document.output_names,
        notes=() if recorded == score.text else (f"the file records its score as {recorded}",),
    )
