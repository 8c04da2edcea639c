"""Convert trained models for C++ experiment software, with the same score for every event."""

from importlib import import_module
from typing import TYPE_CHECKING

from koza.errors import KozaError
from koza.version import VERSION

if TYPE_CHECKING:
    from koza.api.conversion import convert, convert_bdt_sklearn_tmva
    from koza.api.loading import load
    from koza.api.validation import validate
    from koza.formats import Format
    from koza.metrics.roc import roc_curve
    from koza.model import Forest, Network
    from koza.scoring import score
    from koza.training import train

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
    "convert": "koza.api.conversion",
    "convert_bdt_sklearn_tmva": "koza.api.conversion",
    "load": "koza.api.loading",
    "roc_curve": "koza.metrics.roc",
    "score": "koza.scoring",
    "train": "koza.training",
    "validate": "koza.api.validation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `import koza` and `koza --help` stay instant.
        if name not in _HOMES:
            raise AttributeError(f"module 'koza' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
