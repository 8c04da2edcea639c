"""The real Keras loads a saved model to compare with, once koza has accepted every layer."""

import json
import re
import warnings
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from koza.common import optional
from koza.errors import ScorerUnavailable
from koza.frameworks.keras.architecture import MODEL_CLASSES, Architecture
from koza.frameworks.keras.config import TRAINING_ONLY
from koza.frameworks.keras.layers import KINDS
from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.structures import parts_of
from koza.frameworks.keras.tensors import MASK_CHANGES
from koza.spec.fields import Field

_PLAIN_CLASSES = {
    *(*MODEL_CLASSES, *KINDS, "InputLayer", "DTypePolicy", "FloatDTypePolicy", "Policy"),
    *("__keras_tensor__", "__numpy__", "__tensor__", "__tuple__", "__slice__", "__ellipsis__"),
}


def load_in_keras(
    path: Path,
    weights_file: Path | None,
    saved: Field,
    architecture: Architecture,
    release: Release,
) -> tuple[Any, str]:
    """Give the model, and the version of the Keras that has loaded it."""
    layers = list(architecture.walk())
    if unknown := [layer for layer in layers if layer.refusal]:
        raise ScorerUnavailable(
            f"koza does not know what {unknown[0]} runs, so it does not hand the file to Keras"
        )
    config = {key: part for key, part in saved.value.items() if key != "compile_config"}
    accepted = _PLAIN_CLASSES | {layer.kind for layer in layers}
    for key, part in parts_of(config):
        if isinstance(part, dict) and part.keys() & {"class_name", "module"}:
            _require_harmless(key, part, accepted)
    wants_tf_keras = release.major < 3 and find_spec("tf_keras")
    keras = optional.require("tf_keras" if wants_tf_keras else "keras", "keras", ScorerUnavailable)
    _require_same_meaning(config, release, Release.of(None, keras.__version__))
    try:
        with warnings.catch_warnings(action="ignore"):
            if weights_file is None:
                model = keras.models.load_model(str(path), compile=False, safe_mode=True)
            else:
                model = keras.models.model_from_json(json.dumps(config))
                model.load_weights(str(weights_file))
    except Exception as error:  # Keras raises all kinds at the files of its other releases
        cause = str(error).strip().partition("\n")[0][:200]
        raise ScorerUnavailable(f"Keras {keras.__version__} cannot load {path}: {cause}") from error
    return model, keras.__version__


def _require_same_meaning(config: Any, written: Release, installed: Release) -> None:
    def differ(*changes: str) -> bool:
        return any(written.is_at_least(x) != installed.is_at_least(x) for x in changes)

    parts = list(parts_of(config))
    if ("activation", "hard_sigmoid") in parts and differ("3.0"):
        raise ScorerUnavailable(f"hard_sigmoid means another function in Keras {installed.version}")
    has_masks = ("class_name", "Masking") in parts or ("mask_zero", True) in parts
    changes = ("3.0", *MASK_CHANGES) if written.version else ("3.0",)
    if has_masks and differ(*changes):
        raise ScorerUnavailable(f"masks pass through other layers in Keras {installed.version}")


def _require_harmless(key: str, part: dict[str, Any], accepted: Collection[str]) -> None:
    """Keras imports and calls what a file names, even in settings that koza has no use for."""
    name, module = str(part.get("class_name")), part.get("module") or ""
    if key.endswith(TRAINING_ONLY):
        is_plain = bool(re.fullmatch(r"[A-Z]\w*", name))
        home = rf"\.{key.rpartition('_')[2]}s"
    else:
        is_plain, home = name in accepted, r"(\.\w+)*"
    is_own = re.fullmatch(f"((tf_)?keras{home})?", str(module))
    if not (is_plain and is_own and part.get("registered_name") in (None, name)):
        raise ScorerUnavailable(
            f"the file names the {name} {part.get('registered_name') or key!r}, which Keras would "
            "import and run, so koza does not hand the file to Keras"
        )
