"""These are the names that TensorFlow gives to its files and their parts."""

from pathlib import Path

from koza.spec.plugins import Candidate

SERVING_TAG = "serve"
SERVING_SIGNATURE = "serving_default"
INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
CHECKPOINT = "variables/variables"

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


def saved_model_file(path: Path) -> Path | None:
    """Find the graph of a SavedModel, given its folder or the file itself."""
    files = [path / name for name in _SAVED_MODEL_FILES] if path.is_dir() else [path]
    return next((file for file in files if file.name in _SAVED_MODEL_FILES and file.exists()), None)


def is_text(file: Candidate) -> bool:
    return file.suffix == ".pbtxt" or file.shows(rb"\A\s*node\s*\{\s*name:")
