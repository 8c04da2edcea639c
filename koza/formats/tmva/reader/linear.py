"""This reads TMVA's linear discriminants, Fisher and LD."""

from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import children, column, in_order, refuse
from koza.formats.tmva.reader.network import as_model
from koza.model.arrays import Floats
from koza.model.building import dense, input_row, take
from koza.model.graph import Graph
from koza.model.operators import apply, as_node


def read_fisher(document: Document) -> Graph:
    offset, weights = _coefficients(document, "Index")
    return as_model(document, dense(input_row(len(weights)), [weights], [offset]), len(weights))


def read_ld(document: Document) -> Graph:
    """LD rounds each partial sum to float32, which shows where large terms cancel."""
    offset, weights = _coefficients(document, "IndexCoeff")
    terms, total = input_row(len(weights)) * weights, apply("float32", as_node(offset))
    for index in range(len(weights)):
        total = apply("float32", total + take(terms, [index]))
    return as_model(document, total, len(weights))


def _coefficients(document: Document, index: str) -> tuple[float, Floats]:
    elements = in_order(children(document.weights, "Coefficient", "NCoeff"), index)
    if len(values := column(elements, "Value")) < 2:
        refuse(document.weights, "needs an offset, and a coefficient for each variable")
    return values[0], values[1:]
