"""What a file says about where it came from, as keys and texts that its consumer ignores."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from koza.model import Model, Origin, ScoreKind, Variable
from koza.version import VERSION

AnyModel = TypeVar("AnyModel", bound=Model)

SIDE_FILE = "file beside it"
"""Under this key, `Model.metadata` names each further file that the model was read from."""


def record(model: Model) -> dict[str, str]:
    return {
        "koza_version": VERSION,
        "framework": model.origin.framework,
        "framework_version": model.origin.version,
        "model_class": model.origin.kind,
        "score": model.score.text,
        "score_kind": model.score.value,
        **({"signal": model.signal} if model.signal else {}),
        **{f"class_{index}": label for index, label in enumerate(model.classes)},
        **{f"label_{index}": each.label for index, each in enumerate(model.inputs) if each.label},
        "expressions": model.expression_rules,
        **({"tmva_fold": "true"} if model.origin.is_tmva_fold else {}),
        **({"fold": "{} of {}".format(*model.origin.fold)} if model.origin.fold else {}),
    }


def recorded_origin(recorded: Mapping[str, str]) -> Origin | None:
    """Where the model first came from, if koza wrote its file."""
    if "koza_version" not in recorded:
        return None
    fold = re.fullmatch(r"([0-9]{1,9}) of ([0-9]{1,9})", recorded.get("fold", ""))
    # Release 0.1.0 did not record the rules.
    rules = recorded.get("expressions", "root" if recorded.get("framework") == "TMVA" else "numpy")
    return Origin(
        recorded.get("framework", ""),
        recorded.get("framework_version", ""),
        recorded.get("model_class", ""),
        (int(fold[1]), int(fold[2])) if fold else None,
        trained_in_root=rules == "root",
        is_tmva_fold="tmva_fold" in recorded,
    )


def recorded_classes(recorded: Mapping[str, str], n_outputs: int) -> tuple[str, ...]:
    """As in `Model.classes`, or none unless the file has all of them."""
    keys = [f"class_{index}" for index in range(max(n_outputs, 2))]
    return tuple(recorded[key] for key in keys) if recorded.keys() >= set(keys) else ()


def with_labels(inputs: Sequence[Variable], recorded: Mapping[str, str]) -> tuple[Variable, ...]:
    """Give the variables the labels that they had in TMVA."""
    return tuple(
        each._replace(label=recorded.get(f"label_{index}", "")) for index, each in enumerate(inputs)
    )


def restore(model: AnyModel, recorded: Mapping[str, str]) -> AnyModel:
    """Give the model the origin and the meaning that koza recorded, if koza wrote its file."""
    if (origin := recorded_origin(recorded)) is None:
        return model
    score = next((kind for kind in ScoreKind if kind.value == recorded.get("score_kind")), None)
    if score is None or (score.is_binary and model.n_outputs > 1):
        score = model.score
    classes = recorded_classes(recorded, model.n_outputs)
    inputs = with_labels(model.inputs, recorded)
    return replace(model, origin=origin, score=score, classes=classes, inputs=inputs)
