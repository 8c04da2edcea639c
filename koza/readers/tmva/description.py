"""What a weight file says about its model, beside the numbers."""

from typing import TypedDict

from koza.model import Origin, Score, Variable
from koza.readers.tmva.document import Document
from koza.spec.provenance import recorded_origin
from koza.spec.tmva import Task

_SCORES = {
    Task.CLASSIFICATION: Score.RESPONSE,
    Task.MULTICLASS: Score.MULTICLASS,
    Task.REGRESSION: Score.REGRESSION,
}


class Description(TypedDict):
    """Fields of a `Model`."""

    score: Score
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
