"""This package understands weight files as `TMVA::Reader` does."""

from dataclasses import replace
from pathlib import Path

from koza.errors import naming
from koza.formats.tmva.reader.category import category_interface, read_category
from koza.formats.tmva.reader.cross_validation import (
    cross_validation_interface,
    read_cross_validation,
)
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.methods import read_method
from koza.formats.tmva.spec import Interface
from koza.model import Model
from koza.spec.provenance import recorded_classes

_READERS = {"Category": read_category, "CrossValidation": read_cross_validation}
_INTERFACES = {"Category": category_interface, "CrossValidation": cross_validation_interface}


def read(path: Path) -> Model:
    with naming(path):
        document = Document.open(path)
        model = _READERS.get(document.method, read_method)(document)
    if classes := recorded_classes(document.info, model.n_outputs):
        return replace(model, classes=classes)
    return model


def read_interface(path: Path) -> tuple[Document, Interface]:
    """Find what it takes to call the file, whatever its method."""
    with naming(path):
        document = Document.open(path, with_trees=False)
        if document.method in _INTERFACES:
            return document, _INTERFACES[document.method](document)
        return document, document.interface
