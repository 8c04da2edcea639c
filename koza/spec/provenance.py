"""What a file says about where it came from, as keys and texts that its consumer ignores."""

import re
from collections.abc import Mapping
from dataclasses import replace

from koza.model import Model, Network, Origin, ScoreKind
from koza.version import VERSION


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
        **({"fold": "{} of {}".format(*model.origin.fold)} if model.origin.fold else {}),
    }


def recorded_origin(recorded: Mapping[str, str]) -> Origin | None:
    """Where the model first came from, if koza wrote its file."""
    if "koza_version" not in recorded:
        return None
    fold = re.fullmatch(r"([0-9]{1,9}) of ([0-9]{1,9})", recorded.get("fold", ""))
    return Origin(
        recorded.get("framework", ""),
        recorded.get("framework_version", ""),
        recorded.get("model_class", ""),
        (int(fold[1]), int(fold[2])) if fold else None,
    )


def recorded_classes(recorded: Mapping[str, str], n_outputs: int) -> tuple[str, ...]:
    """As in `Model.classes`, or none unless the file has all of them."""
    keys = [f"class_{index}" for index in range(max(n_outputs, 2))]
    return tuple(recorded[key] for key in keys) if recorded.keys() >= set(keys) else ()


def restore(network: Network, recorded: Mapping[str, str]) -> Network:
    """The network with the origin and the meaning that koza recorded, if koza wrote its file."""
    if (origin := recorded_origin(recorded)) is None:
        return network
    score = next((kind for kind in ScoreKind if kind.value == recorded.get("score_kind")), None)
    if score is None or (score.is_binary and network.n_outputs > 1):
        score = network.score
    classes = recorded_classes(recorded, network.n_outputs)
    return replace(network, origin=origin, score=score, classes=classes)
