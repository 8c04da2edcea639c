"""A saved model in the real Keras, to compare with, once koza has accepted every layer."""

import json
import re
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from koza.common import optional
from koza.errors import ScorerUnavailable
from koza.frameworks.keras.architecture import MODEL_CLASSES, Architecture, parts_of
from koza.frameworks.keras.config import TRAINING_ONLY
from koza.frameworks.keras.layers import LAYER_CLASSES
from koza.frameworks.keras.network import keras_scorer
from koza.model import Scorer
from koza.spec.fields import Field

_PLAIN_CLASSES = {
    *(*MODEL_CLASSES, *LAYER_CLASSES, "InputLayer", "DTypePolicy", "FloatDTypePolicy", "Policy"),
    *("__keras_tensor__", "__numpy__", "__tensor__", "__tuple__"),
}


def load_in_keras(
    path: Path, weights_file: Path | None, saved: Field, architecture: Architecture
) -> Scorer:
    config = {key: part for key, part in saved.value.items() if key != "compile_config"}
    parts = list(parts_of(config))
    for key, part in parts:
        if isinstance(part, dict) and part.keys() & {"class_name", "module"}:
            _require_harmless(key, part)
    wants_tf_keras = not architecture.is_keras_3 and find_spec("tf_keras")
    keras = optional.require("tf_keras" if wants_tf_keras else "keras", "keras", ScorerUnavailable)
    is_same_major = keras.__version__.startswith("2.") != architecture.is_keras_3
    if not is_same_major and ("activation", "hard_sigmoid") in parts:
        raise ScorerUnavailable(f"hard_sigmoid means another function in Keras {keras.__version__}")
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
    return keras_scorer(model, architecture, keras.__version__)


def _require_harmless(key: str, part: dict[str, Any]) -> None:
    """Keras imports and calls what a file names, even in settings that koza has no use for."""
    name, module = str(part.get("class_name")), part.get("module") or ""
    if key.endswith(TRAINING_ONLY):
        is_plain = bool(re.fullmatch(r"[A-Z]\w*", name))
        home = rf"\.{key.rpartition('_')[2]}s"
    else:
        is_plain, home = name in _PLAIN_CLASSES, r"(\.\w+)*"
    is_own = re.fullmatch(f"((tf_)?keras{home})?", str(module))
    if not (is_plain and is_own and part.get("registered_name") in (None, name)):
        raise ScorerUnavailable(
            f"the file names the {name} {part.get('registered_name') or key!r}, which Keras would "
            "import and run, so koza does not hand the file to Keras"
        )
