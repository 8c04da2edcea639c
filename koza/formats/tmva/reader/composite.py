"""Category and CrossValidation give each event to one of several methods."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from koza.errors import KozaError
from koza.formats.tmva.reader.description import describe, missing_in_trees
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.methods import read_method
from koza.formats.tmva.reader.transforms import transformations
from koza.formats.tmva.spec import Interface, Task
from koza.model import Model
from koza.model.building import input_row, take
from koza.model.graph import Graph
from koza.model.operators import Node
from koza.model.rewrites.composition import prepend, simplify


def with_spectators(interface: Interface, names: Iterable[str]) -> Interface:
    """Make further inputs of the spectators among these names."""
    wanted = set(names) - {variable.name for variable in interface.inputs}
    added = {s.variable.name: s.variable for s in interface.slots if s.variable.name in wanted}
    return replace(interface, inputs=(*interface.inputs, *added.values()))


def columns_of(row: Node, interface: Interface) -> dict[str, Node]:
    return {variable.name: take(row, index) for index, variable in enumerate(interface.inputs)}


def read_part(part: Document, task: Task, names: list[str]) -> Model:
    """Read a category or a fold, as a model that takes the named inputs."""
    model = read_method(part)
    if part.interface.task is not task:
        raise KozaError(f"its AnalysisType is not {task}, as that of the whole is")
    if not model.variables or not set(model.variables) <= set(names):
        raise KozaError("its variables are not among those of the whole")
    if model.variables == names:
        return model
    columns = take(input_row(len(names)), [names.index(name) for name in model.variables])
    return simplify(prepend(columns, model, takes_doubles=False))


def as_whole(
    document: Document, interface: Interface, scores: Node, parts: Sequence[Model]
) -> Graph:
    if transformations(document):
        raise KozaError(f"a VarTransform of the whole {document.method} is not supported")
    description = describe(document)
    description["inputs"] = interface.inputs
    return Graph.of(
        scores,
        missing=missing_in_trees(document, len(interface.inputs)),
        tolerance=max(part.tolerance for part in parts),
        **description,
    )
