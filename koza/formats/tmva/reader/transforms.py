"""A file's transformations become nodes, which round as TMVA does: that decides the leaf."""

from collections.abc import Callable, Iterator

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.limits import MAX_DISTRIBUTIONS, MAX_TRANSFORMATIONS
from koza.formats.tmva.reader.cumulative import flattened, unflattened
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import (
    Element,
    as_float32,
    attribute,
    child,
    children,
    column,
    in_order,
    matrix,
    numbers,
    refuse,
)
from koza.formats.tmva.spec import Task
from koza.model.arrays import Flags, Floats, Indices
from koza.model.building import concatenate, dense, take
from koza.model.operators import Node, apply, require_size

Build = Callable[[Element, Flags, Node], Node]
"""This takes a <Transform>, a flag for each entry of its selection, and the flagged values."""


def transformations(document: Document) -> list[Element]:
    if document.root.find("Transformations") is None:
        return []
    block = child(document.root, "Transformations")
    elements = children(block, "Transform", "NTransformations")
    if len(elements) > MAX_TRANSFORMATIONS or len(block.findall("*/Variable")) > MAX_DISTRIBUTIONS:
        raise KozaError(
            f"is past koza's limits of {MAX_TRANSFORMATIONS} transformations and "
            f"{MAX_DISTRIBUTIONS:,} variables in Gauss and Uniform"
        )
    if elements and not document.interface.inputs:
        raise KozaError("has transformations, but no Variables")
    return elements


def transform_inputs(document: Document, x: Node) -> Node:
    for element, name, columns in _selected(document):
        if name in _MIXINGS:
            x = _mixed(element, columns, x, is_network=document.method != "BDT")
        else:
            x = _applied(_MAPS[name][0], element, columns, x)
    return x


def restore_targets(document: Document, y: Node) -> Node:
    n_variables = len(document.interface.inputs)
    for element, name, columns in reversed(list(_selected(document))):
        if name in _MAPS:
            y = _applied(_MAPS[name][1], element, columns - n_variables, y)
    return y


def _applied(build: Build, element: Element, columns: Indices, x: Node) -> Node:
    """Map those of the selected columns that lie within `x`."""
    if not (is_used := (columns >= 0) & (columns < x.size)).any():
        return x
    return _replaced(x, columns[is_used], build(element, is_used, take(x, columns[is_used])))


def _mixed(element: Element, columns: Indices, x: Node, is_network: bool) -> Node:
    if not len(columns) or ((columns < 0) | (columns >= x.size)).any():
        refuse(element, "must mix variables, and no targets or spectators")
    mean, mixing = _MIXINGS[attribute(element, "Name")](element, len(columns))
    if mixing.shape != (len(columns), len(columns)):
        refuse(element, f"has {len(columns)} inputs, but no matrix of that size")
    if not is_network:  # in a larger matrix, the zeros would make NaN of an infinite input
        return _replaced(x, columns, _float32(dense(take(x, columns) - mean, mixing)))
    require_size((x.size, x.size))
    centre, whole = np.zeros(x.size), np.eye(x.size)  # so that the first layer can take it in
    centre[columns], whole[np.ix_(columns, columns)] = mean, mixing
    return _float32(dense(x - centre, whole))


def _replaced(x: Node, columns: Indices, changed: Node) -> Node:
    index = np.arange(x.size)
    index[columns] = x.size + np.arange(changed.size)
    return take(concatenate([x, changed]), index)


def _selected(document: Document) -> Iterator[tuple[Element, str, Indices]]:
    """Give each transformation its columns: variables, then targets, and -1 for a spectator."""
    variables = [slot.expression for slot in document.interface.slots if slot.kind == "Variable"]
    targets = document.output_names if document.interface.task is Task.REGRESSION else ()
    names = [*(("Variable", name) for name in variables), *(("Target", name) for name in targets)]
    known = {name: index for index, name in reversed(list(enumerate(names)))}
    for element in transformations(document):
        if (name := attribute(element, "Name")) not in (*_MAPS, *_MIXINGS):
            raise KozaError(f"the input transformation {name} is not supported")
        if element.find("Selection") is None:  # before TMVA 4.1
            columns = np.arange(len(names if name == "Normalize" else variables), dtype=np.int32)
        else:
            columns = _selection(child(element, "Selection"), known)
        yield element, name, columns


def _selection(selection: Element, known: dict[tuple[str, str], int]) -> Indices:
    inputs, outputs = (
        [_column(each, known) for each in children(child(selection, tag), tag, f"N{tag}s")]
        for tag in ("Input", "Output")
    )
    listed = [index for index in inputs if index >= 0]
    if len(set(listed)) < len(listed):
        refuse(
            selection, "names a variable twice, or an array, whose elements it cannot tell apart"
        )
    if outputs not in (inputs, []):
        refuse(selection, "rearranges its inputs, which is not supported")
    return np.array(inputs, np.int32)


def _column(entry: Element, known: dict[tuple[str, str], int]) -> int:
    """Find the first whose expression is the entry's label or expression."""
    if (kind := attribute(entry, "Type")) == "Spectator":
        return -1
    names = attribute(entry, "Label"), attribute(entry, "Expression")
    if not (matches := [known[kind, name] for name in names if (kind, name) in known]):
        refuse(entry, f"names the {kind} {names[1]!r}, which the file lacks")
    return min(matches)


def _last(element: Element, tag: str) -> Element:
    """After an entry for each class comes the one for all together, which the Reader uses."""
    if not (entries := element.findall(tag)):
        refuse(element, f"holds no <{tag}>")
    return (entries if tag == "Matrix" else in_order(entries, "ClassIndex"))[-1]


def _float32(x: Node) -> Node:
    return apply("float32", x)


def _normalized(element: Element, is_used: Flags, x: Node) -> Node:
    low, reciprocal, larger_end = _ranges(element, is_used)
    if element.get("UseOffsetOrNot") == "NoOffset":
        return _float32(x / larger_end)
    return _float32(_float32(_float32(x - low) * reciprocal) * 2 - 1)


def _denormalized(element: Element, is_used: Flags, y: Node) -> Node:
    low, reciprocal, larger_end = _ranges(element, is_used)
    if element.get("UseOffsetOrNot") == "NoOffset":
        return y * larger_end
    return (y + 1) / (2 * reciprocal) + low


def _ranges(element: Element, is_used: Flags) -> tuple[Floats, Floats, Floats]:
    """Give the lower ends, the reciprocals of the widths, and the sizes of the larger ends."""
    of_all_classes = _last(element, "Class")
    if element.find("Selection") is None:
        ranges = in_order(of_all_classes.findall("Variables/*"), "VarIndex")
        ranges += in_order(of_all_classes.findall("Targets/*"), "TargetIndex")
    else:
        ranges = in_order(of_all_classes.findall("Ranges/Range"), "Index")
    if len(ranges) != len(is_used):
        refuse(element, f"has {len(is_used)} inputs, but {len(ranges)} ranges")
    low, high = (as_float32(column(ranges, end))[is_used] for end in ("Min", "Max"))
    width = as_float32(high - low)
    if not ((width > 1e-38) & (width < 1e38)).all():
        refuse(element, "has an empty or endless range, which TMVA divides by")
    return low, as_float32(1 / width), np.maximum(np.abs(low), np.abs(high))


def _decorrelation(element: Element, size: int) -> tuple[Floats, Floats]:
    return np.zeros(size), matrix(_last(element, "Matrix"))


def _pca(element: Element, size: int) -> tuple[Floats, Floats]:
    eigenvectors = matrix(_last(element, "Eigenvectors"), "NRows", "NCols")
    return numbers(_last(element, "Statistics"), size), eigenvectors.T


# These map each column by itself, and back for a target.
_MAPS: dict[str, tuple[Build, Build]] = {
    "Normalize": (_normalized, _denormalized),
    "Gauss": (flattened, unflattened),
    "Uniform": (flattened, unflattened),
}
# Each of these gives the mean that it subtracts, and its matrix.
_MIXINGS = {"Decorrelation": _decorrelation, "PCA": _pca}
