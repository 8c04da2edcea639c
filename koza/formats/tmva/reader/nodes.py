"""The nodes of a BDT are collected as the parser ends them, and then linked into `Trees`."""

import math
from array import array
from typing import Literal

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.elements import (
    Element,
    attribute,
    integer,
    line_of,
    numbers,
    place,
    refuse,
)
from koza.model import Trees
from koza.model.arrays import Floats, step_up
from koza.model.limits import MAX_TREE_DEPTH

LeafAttribute = Literal["res", "purity", "nType"]

_INDICES = range(1 << 15)  # TMVA keeps that of a variable in a short
_LEAF = -1, -1, -1


class TreeNodes:
    """A node takes 28 bytes here, whatever its text."""

    def __init__(self) -> None:
        self.boost_weights = array("f")
        # The coefficients of each Fisher cut, and last its offset, by the number of the node.
        self.fisher_cuts: dict[int, Floats] = {}
        self._roots: list[int] = []
        self._links = array("i")  # the variable, the low child, the high child and the line
        # A split has its cut. The options say which of three attributes is a leaf's value, and
        # they may come after the trees.
        self._values = array("f")
        self._orphans: list[tuple[str | None, int]] = []  # side and number; the parent ends later

    def add_node(self, node: Element) -> None:
        number, below = len(self._values) // 3, self._take_children(node) if len(node) else []
        if node_type := _number(node, b"nType"):
            links, values = _LEAF, [_number(node, b"res", math.nan), _purity(node), node_type]
        else:
            links, values = self._split(node, number, below), [_number(node, b"Cut"), 0, 0]
        self._links.fromlist([*links, line_of(node)])
        self._values.fromlist(values)
        self._orphans.append((node.get(b"pos"), number))
        if len(self._orphans) > MAX_TREE_DEPTH + 2:
            refuse(node, f"has too many siblings, or is past the limit of {MAX_TREE_DEPTH} levels")

    def add_tree(self, tree: Element) -> None:
        if len(below := self._take_children(tree)) != 1 or self._orphans:
            refuse(tree, "must hold one root, and no node may stand beside it")
        self._roots.append(below[0][1])
        self.boost_weights.append(_number(tree, b"boostWeight"))
        if math.isinf(self.boost_weights[-1]):
            refuse(tree, "has a boostWeight that is not finite in float32")

    def trees(self, leaf: LeafAttribute, n_inputs: int, *, ties_go_low: bool) -> Trees:
        """Link the nodes. The Fisher cuts read further columns, after the inputs."""
        variable, low, high, line = np.array(self._links).reshape(-1, 4).T
        values = np.frombuffer(self._values, np.float32).reshape(-1, 3)
        cut, value = values[:, 0], values[:, ("res", "purity", "nType").index(leaf)]
        if (is_bad := (low < 0) & ~np.isfinite(value)).any():
            where = place("Node", line[is_bad.argmax()])
            raise KozaError(f"{where} is a leaf whose {leaf} is missing or not finite")
        if n_inputs and (is_bad := variable >= n_inputs).any():
            where = place("Node", line[is_bad.argmax()])
            raise KozaError(f"{where} has IVar={variable[is_bad][0]}, but NVar is {n_inputs}")
        cut, double_cut = step_up(cut) if ties_go_low else cut, None
        if fisher := list(self.fisher_cuts):  # these test `>`, in double
            variable[fisher] = n_inputs + np.arange(len(fisher))
            cut, double_cut = cut.copy(), cut.astype(np.float64)
            cut[fisher], double_cut[fisher] = step_up(cut[fisher]), step_up(double_cut[fisher])
        roots = np.array(self._roots, np.int32)
        nan_left = low >= 0  # NaN fails the test, and so goes with the low values
        outputs = np.zeros_like(roots)
        return Trees.link(roots, outputs, variable, cut, low, high, nan_left, value, double_cut)

    def _take_children(self, element: Element) -> list[tuple[str | None, int]]:
        if (first := len(self._orphans) - len(element)) < 0:
            refuse(element, "holds something other than nodes")
        below = self._orphans[first:]
        del self._orphans[first:]
        return below

    def _split(
        self, node: Element, number: int, below: list[tuple[str | None, int]]
    ) -> tuple[int, int, int]:
        sides = dict(below)
        if len(below) != 2 or sides.keys() != {"l", "r"}:
            refuse(node, 'has nType="0", and so must hold one left and one right node')
        if (cut_type := _number(node, b"cType")) not in (0, 1):
            refuse(node, "has a cType that is neither 0 nor 1")
        low, high = (sides["l"], sides["r"]) if cut_type else (sides["r"], sides["l"])
        if node.get(b"NCoef", "0") != "0" and (count := integer(node, "NCoef")):
            self.fisher_cuts[number] = np.hstack([numbers(node, 1, f"fC{i}") for i in range(count)])
            return 0, low, high
        if not (index := _number(node, b"IVar")).is_integer() or int(index) not in _INDICES:
            refuse(node, "has a variable index (IVar) out of range")
        return int(index), low, high


def _number(node: Element, name: bytes, default: float | None = None) -> float:
    """Without a default, refuse NaN and what is no number. lxml finds bytes faster than text."""
    text = node.get(name, "")
    try:
        if (value := float(text)) == value and "_" not in text:
            return value
    except ValueError:
        pass
    if default is None:
        shown = name.decode()
        refuse(node, f"has {shown}={attribute(node, shown)[:40]!r}, which is not a number")
    return default


def _purity(leaf: Element) -> float:
    if not math.isnan(purity := _number(leaf, b"purity", math.nan)) or "purity" in leaf.attrib:
        return purity
    # Releases 4.0 and 3 give the weights of signal and background in its place.
    names = (b"nS", b"nB") if "nS" in leaf.attrib else (b"s", b"b")
    signal, background = (_number(leaf, name, math.nan) for name in names)
    return signal / (signal + background) if signal + background else math.nan
