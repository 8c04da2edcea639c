"""The transformations that a file applies to its inputs, and undoes on its regression targets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.document import (
    Document,
    Element,
    attribute,
    child,
    children,
    in_order,
    matrix,
    numbers,
    place,
)
from koza.formats.tmva.spec import Task
from koza.model import Layer
from koza.model.arrays import Flags, Floats, Floats32, Indices, to_float32

_MAX_STEPS = 32


@dataclass(frozen=True, eq=False)
class Normalize:
    """Maps the range of each listed column to [-1, 1]. The targets' columns follow the inputs'."""

    is_listed: Flags
    low: Floats32
    high: Floats32
    has_offset: bool  # without, it only divides by the larger end

    def __getitem__(self, columns: slice | Indices) -> Self:
        low, high = self.low[columns], self.high[columns]
        return replace(self, is_listed=self.is_listed[columns], low=low, high=high)

    def apply(self, values: Floats32) -> Floats32:
        """With TMVA's own rounding, which decides the leaf of an event next to a cut."""
        if self.has_offset:
            mapped = (values - self.low) * self._reciprocal * np.float32(2) - np.float32(1)
        else:
            mapped = values / self._larger_end
        return np.where(self.is_listed, mapped, values)

    def centre_and_scale(self) -> tuple[Floats, Floats]:
        """The same map as `(x - centre) * scale`."""
        if self.has_offset:
            scale = 2 * self._reciprocal.astype(np.float64)
            centre = self.low + 1 / scale
        else:
            scale, centre = 1 / self._larger_end.astype(np.float64), np.zeros(len(self.low))
        return np.where(self.is_listed, centre, 0.0), np.where(self.is_listed, scale, 1.0)

    @property
    def _reciprocal(self) -> Floats32:
        return to_float32(1 / (self.high - self.low).astype(np.float64))

    @property
    def _larger_end(self) -> Floats32:
        return np.maximum(np.abs(self.low), np.abs(self.high))


@dataclass(frozen=True, eq=False)
class Step:
    """Any of the linear transformations: `(x - centre) * scale`, then a mixing of some columns."""

    centre: Floats
    scale: Floats
    mixed: Indices
    mixing: Floats  # (mixed, mixed)

    def mixed_into(self, layer: Layer) -> Layer:
        weights = layer.weights.copy()
        weights[:, self.mixed] = weights[:, self.mixed] @ self.mixing
        return replace(layer, weights=weights)

    def folded_into(self, layer: Layer) -> Layer:
        weights = self.mixed_into(layer).weights * self.scale
        return replace(layer, weights=weights, bias=layer.bias - weights @ self.centre)


class Transformations:
    """Those of one file, in the order in which they apply."""

    def __init__(self, document: Document) -> None:
        variables = [variable.name for variable in document.interface.variables]
        targets = document.output_names if document.interface.task is Task.REGRESSION else ()
        self._n_inputs, self._n_columns = len(variables), len(variables) + len(targets)
        self._column_of = {
            "Variable": {name: index for index, name in enumerate(variables)},
            "Target": {name: len(variables) + index for index, name in enumerate(targets)},
        }
        self._elements: list[Element] = []
        if document.root.find("Transformations") is not None:
            block = child(document.root, "Transformations")
            self._elements = children(block, "Transform", "NTransformations")
        if len(self._elements) > _MAX_STEPS:
            raise KozaError(f"has more than koza's limit of {_MAX_STEPS} transformations")
        if self._elements and not variables:
            raise KozaError("has transformations, but no Variables")
        for element in self._elements:
            if (name := attribute(element, "Name")) not in ("Normalize", *_MIXINGS):
                raise KozaError(f"the input transformation {name} is not supported")

    def before_trees(self) -> list[Normalize]:
        for element in self._elements:
            if (name := element.get("Name")) in _MIXINGS:
                raise KozaError(
                    f"{name} in front of trees is not supported: it mixes the inputs, so that no "
                    "cut is a cut on one of them"
                )
        return [self._normalize(element)[: self._n_inputs] for element in self._elements]

    def before_layers(self) -> list[Step]:
        return [self._step(element) for element in self._elements]

    def after_outputs(self, n_outputs: int) -> tuple[Floats, Floats]:
        """The factor and the offset that take the method's outputs to the targets."""
        factor, offset = np.ones(n_outputs), np.zeros(n_outputs)
        for element in reversed(self._elements):
            if element.get("Name") == "Normalize" and self._n_columns > self._n_inputs:
                centre, scale = self._normalize(element)[self._n_inputs :].centre_and_scale()
                factor, offset = factor / scale, offset / scale + centre
        return factor, offset

    def _step(self, element: Element) -> Step:
        if (name := attribute(element, "Name")) == "Normalize":
            centre, scale = self._normalize(element)[: self._n_inputs].centre_and_scale()
            return Step(centre, scale, np.zeros(0, np.int32), np.zeros((0, 0)))
        columns = self._selection(element)
        if ((columns < 0) | (columns >= self._n_inputs)).any():
            raise KozaError(f"{name} of targets or spectators is not supported")
        mean, mixing = _MIXINGS[name](element, len(columns))
        if mixing.shape != (len(columns), len(columns)):
            raise KozaError(
                f"{place(element)} has {len(columns)} inputs, but no matrix of that size"
            )
        centre = np.zeros(self._n_inputs)
        centre[columns] = mean
        return Step(centre, np.ones(self._n_inputs), columns, mixing)

    def _normalize(self, element: Element) -> Normalize:
        of_all_classes = _last(element, "Class")
        if element.find("Selection") is None:  # before TMVA 4.1
            columns = np.arange(self._n_columns, dtype=np.int32)
            ranges = in_order(of_all_classes.findall("Variables/*"), "VarIndex")
            ranges += in_order(of_all_classes.findall("Targets/*"), "TargetIndex")
        else:
            columns = self._selection(element)
            ranges = in_order(of_all_classes.findall("Ranges/Range"), "Index")
        if len(ranges) != len(columns):
            raise KozaError(f"{place(element)} has {len(columns)} inputs, but {len(ranges)} ranges")
        # The extra column, -1, takes the spectators.
        is_listed = np.isin(np.arange(self._n_columns + 1), columns)
        low, high = np.zeros(len(is_listed), np.float32), np.ones(len(is_listed), np.float32)
        for ends, name in ((low, "Min"), (high, "Max")):
            ends[columns] = [numbers(each, 1, name)[0] for each in ranges]
        with np.errstate(over="ignore"):
            width = (high - low)[:-1]
        if not ((width > 1e-38) & (width < 1e38)).all():
            raise KozaError(
                f"{place(element)} has an empty or endless range, which TMVA divides by"
            )
        return Normalize(is_listed, low, high, element.get("UseOffsetOrNot") != "NoOffset")[:-1]

    def _selection(self, element: Element) -> Indices:
        selection = child(element, "Selection")
        inputs, outputs = (
            [self._column(each) for each in children(child(selection, tag), tag, f"N{tag}s")]
            for tag in ("Input", "Output")
        )
        listed = [column for column in inputs if column >= 0]
        if outputs not in (inputs, []) or len(set(listed)) < len(listed):
            raise KozaError(f"{place(element)} rearranges its inputs, which is not supported")
        return np.array(inputs, np.int32)

    def _column(self, entry: Element) -> int:
        """The first whose expression is the entry's label or expression; -1 for a spectator."""
        if (kind := attribute(entry, "Type")) == "Spectator":
            return -1
        known = self._column_of.get(kind, {})
        names = attribute(entry, "Label"), attribute(entry, "Expression")
        if not (matches := [known[name] for name in names if name in known]):
            raise KozaError(f"{place(entry)} names the {kind} {names[1]!r}, which the file lacks")
        return min(matches)


def _last(element: Element, tag: str) -> Element:
    """After an entry for each class comes the one for all together, which the Reader uses."""
    if not (entries := element.findall(tag)):
        raise KozaError(f"{place(element)} holds no <{tag}>")
    return (entries if tag == "Matrix" else in_order(entries, "ClassIndex"))[-1]


def _decorrelation(element: Element, size: int) -> tuple[Floats, Floats]:
    return np.zeros(size), matrix(_last(element, "Matrix"))


def _pca(element: Element, size: int) -> tuple[Floats, Floats]:
    eigenvectors = matrix(_last(element, "Eigenvectors"), "NRows", "NCols")
    return numbers(_last(element, "Statistics"), size), eigenvectors.T


# Each gives the mean that it subtracts, and its matrix.
_MIXINGS: dict[str, Callable[[Element, int], tuple[Floats, Floats]]] = {
    "Decorrelation": _decorrelation,
    "PCA": _pca,
}
