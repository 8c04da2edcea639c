"""This reads TMVA's Category method, in which cuts say which method scores an event."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError, naming
from koza.formats.tmva.reader.composite import as_whole, columns_of, read_part, with_spectators
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import attribute, children, refuse
from koza.formats.tmva.reader.transforms import transformations
from koza.formats.tmva.spec import Interface, Task
from koza.model import Model
from koza.model.building import concatenate, input_row, reduce, reshape
from koza.model.expression import Expression
from koza.model.operators import Node, apply
from koza.model.switch import Switch

_MISREAD_NOTE = (
    "koza gives each category's BDT the variables that it was trained on; TMVA::Reader gives it "
    "the first ones of the file instead, and so scores this file differently"
)


def category_interface(document: Document) -> Interface:
    names = []
    for part in _parts(document):
        names += _cut(part, document.interface).columns
        names += [variable.name for variable in part.interface.inputs]
    return with_spectators(document.interface, names)


def read_category(document: Document) -> Model:
    interface = category_interface(document)
    row = input_row(len(interface.inputs))
    columns, models, cuts = columns_of(row, interface), [], []
    for part in _parts(document):
        with naming(f"category {attribute(part.root, 'Method')!r}"):
            models.append(read_part(part, interface.task, list(columns)))
            cuts.append(reshape(_cut(part, interface).build(columns), 1))
    passes = apply("less", 0.5, concatenate(cuts))
    count, number = (reduce("sum", each, [0]) for each in (passes, passes * np.arange(len(cuts))))
    # The Reader stops where categories overlap. Outside them all, a classifier returns 0.
    scores: Node = Switch(
        (apply("where", apply("equal", count, 1), number, -1), row), tuple(models)
    )
    if interface.task is Task.CLASSIFICATION:
        scores = apply("where", count, scores, 0)
    whole = as_whole(document, interface, scores, models)
    misread = [part for part in _parts(document) if _is_misread(part, whole.variables)]
    return replace(whole, notes=(*whole.notes, _MISREAD_NOTE)) if misread else whole


def _is_misread(part: Document, names: list[str]) -> bool:
    own = [variable.name for variable in part.interface.inputs]
    return part.method == "BDT" and not transformations(part) and own != names[: len(own)]


def _parts(document: Document) -> list[Document]:
    if not (elements := children(document.weights, "SubMethod", "NSubMethods")):
        refuse(document.weights, "holds no categories")
    return [replace(document, root=element) for element in elements]


def _cut(part: Document, interface: Interface) -> Expression:
    """The Reader computes the cut from its slots, and knows no other branches."""
    names = {slot.variable.name for slot in interface.slots}
    cut = Expression(attribute(part.root, "Cut"), "root", names)
    if unknown := [name for name in cut.columns if name not in names]:
        raise KozaError(
            f"the cut {cut.text!r} uses {unknown[0]!r}, which is neither a variable nor a "
            "spectator, so that TMVA's Reader cannot apply it either; train with AddSpectator"
        )
    return cut
