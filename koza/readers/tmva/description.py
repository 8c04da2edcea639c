"""What a weight file says about its model, beside the numbers."""

from typing import TypedDict

from koza.model import Origin, Score, Variable
from koza.readers.tmva.document import Document
from koza.spec.tmva import ORIGIN_ENTRIES, SCORE_ENTRY, Task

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


def describe(document: Document, *notes: str) -> Description:
    info, interface = document.info, document.interface
    score = _SCORES[interface.task]
    if all(entry in info for entry in ORIGIN_ENTRIES):
        origin = Origin(*(info[entry] for entry in ORIGIN_ENTRIES))
    else:
        release = info.get("TMVA Release", "").partition("[")[0].strip()
        origin = Origin("TMVA", release, document.method)
    if info.get(SCORE_ENTRY, score.text) != score.text:
        notes = (f"the TMVA file records its score as: {info[SCORE_ENTRY]}", *notes)
    return Description(
        score=score,
        origin=origin,
        inputs=interface.variables,
        output_names=document.output_names,
        notes=notes,
    )
