"""TMVA weight files, understood as `TMVA::Reader` understands them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from koza.errors import KozaError, naming
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.forest import read_forest
from koza.formats.tmva.reader.network import read_dl, read_mlp
from koza.formats.tmva.spec import Interface
from koza.model import Model
from koza.spec.provenance import recorded_classes

_METHODS: dict[str, Callable[[Document], Model]] = {
    "BDT": read_forest,
    "MLP": read_mlp,
    "DL": read_dl,
}


def read(path: Path) -> Model:
    with naming(path):
        document = Document.open(path)
        if (method := document.method) not in _METHODS:
            raise KozaError(
                f"the TMVA method {method} is not supported; koza reads {', '.join(_METHODS)}"
            )
        model = _METHODS[method](document)
    return replace(model, classes=recorded_classes(document.info, model.n_outputs))


def read_interface(path: Path) -> Interface:
    """What it takes to call the file, whatever its method."""
    with naming(path):
        return Document.open(path).interface
