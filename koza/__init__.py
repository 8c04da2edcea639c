"""Convert trained models for C++ experiment software, with the same score for every event."""

from importlib import import_module
from typing import TYPE_CHECKING

from koza.errors import KozaError
from koza.version import VERSION

if TYPE_CHECKING:
    from koza.conversion import convert, convert_bdt_sklearn_tmva
    from koza.formats import Format
    from koza.loading import load
    from koza.model import Forest, Network
    from koza.scoring import score
    from koza.training import train
    from koza.validation.roc import roc_curve
    from koza.validation.validate import validate

__version__ = VERSION
__all__ = [
    "Forest",
    "Format",
    "KozaError",
    "Network",
    "convert",
    "convert_bdt_sklearn_tmva",
    "load",
    "roc_curve",
    "score",
    "train",
    "validate",
]

_HOMES = {
    "Forest": "koza.model",
    "Format": "koza.formats",
    "Network": "koza.model",
    "convert": "koza.conversion",
    "convert_bdt_sklearn_tmva": "koza.conversion",
    "load": "koza.loading",
    "roc_curve": "koza.validation.roc",
    "score": "koza.scoring",
    "train": "koza.training",
    "validate": "koza.validation.validate",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `import koza` and `koza --help` stay instant.
        if name not in _HOMES:
            raise AttributeError(f"module 'koza' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
