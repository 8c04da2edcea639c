"""This reads the methods that stand alone, with their transformations."""

from collections.abc import Callable

from koza.errors import KozaError
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.forest import read_forest
from koza.formats.tmva.reader.linear import read_fisher, read_ld
from koza.formats.tmva.reader.network import read_dl, read_dnn, read_mlp
from koza.formats.tmva.reader.transforms import restore_targets, transform_inputs, transformations
from koza.model import Model
from koza.model.building import input_row
from koza.model.graph import Graph
from koza.model.rewrites.composition import simplify

_METHODS: dict[str, Callable[[Document], Model]] = {
    "BDT": read_forest,
    "MLP": read_mlp,
    "DL": read_dl,
    "DNN": read_dnn,
    "Fisher": read_fisher,
    "LD": read_ld,
}


def read_method(document: Document) -> Model:
    if (method := document.method) not in _METHODS:
        title = document.root.get("Method", "").partition("::")[2]
        raise KozaError(
            f"the TMVA method {method} ({title!r}) is not supported; koza reads "
            f"{', '.join(_METHODS)}, and a Category or a CrossValidation of those"
        )
    model = _METHODS[method](document)
    if transformations(document):
        scores = model.build(transform_inputs(document, input_row(model.n_inputs)))
        model = Graph.like(model, restore_targets(document, scores))
    return simplify(model)
