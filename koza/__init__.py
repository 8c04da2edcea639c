"""Convert trained models for C++ experiment software, with the same score for every event."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from koza.errors import KozaError
from koza.version import VERSION

if TYPE_CHECKING:
    from koza.api.conversion import convert, convert_bdt_sklearn_tmva
    from koza.api.loading import load
    from koza.api.rdataframe import define
    from koza.api.reporting import report
    from koza.api.validation import validate
    from koza.formats import Format
    from koza.frameworks import Framework
    from koza.metrics.roc import roc_curve
    from koza.model import Forest, Graph, Network
    from koza.scoring import score
    from koza.training import train

__version__ = VERSION
__all__ = [
    "Forest",
    "Format",
    "Framework",
    "Graph",
    "KozaError",
    "Network",
    "convert",
    "convert_bdt_sklearn_tmva",
    "define",
    "load",
    "report",
    "roc_curve",
    "score",
    "train",
    "validate",
]

_HOMES = {
    "Forest": "koza.model",
    "Format": "koza.formats",
    "Graph": "koza.model",
    "Framework": "koza.frameworks",
    "Network": "koza.model",
    "convert": "koza.api.conversion",
    "convert_bdt_sklearn_tmva": "koza.api.conversion",
    "define": "koza.api.rdataframe",
    "load": "koza.api.loading",
    "report": "koza.api.reporting",
    "roc_curve": "koza.metrics.roc",
    "score": "koza.scoring",
    "train": "koza.training",
    "validate": "koza.api.validation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `import koza` and `koza --help` stay instant.
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        if name.isidentifier() and not name.startswith("_") and find_spec(f"koza.{name}"):
            return import_module(f"koza.{name}")
        raise AttributeError(f"module 'koza' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
