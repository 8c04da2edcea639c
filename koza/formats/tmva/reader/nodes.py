"""From the tags of a BDT's trees to `Trees`."""

from typing import Literal, NamedTuple

import numpy as np

from koza.formats.tmva.reader.tags import Array, Tags, refuse, tag_blocks
from koza.formats.tmva.reader.text import TreeText
from koza.model import Trees
from koza.model.arrays import Flags, Floats, Floats32, Indices, to_float32

LeafAttribute = Literal["res", "purity", "nType"]

_LARGEST_INDEX = 32_767  # TMVA keeps it in a short


class _Columns(NamedTuple):
    """An entry for each tag, the closing ones too."""

    line: Array
    nesting: Array  # what the tag adds to the depth
    is_node: Flags
    closes_tree: Flags
    side: Array  # "l", "r" or another letter
    feature: Indices  # -1 unless it is a split
    is_mirrored: Flags
    number: Floats32  # a split's cut, a leaf's value or a tree's weight


def read_trees(text: TreeText, leaf: LeafAttribute) -> tuple[Trees, Floats]:
    """The trees with that attribute as their leaves' values, and their boost weights."""
    parts = (_columns(tags, leaf) for tags in tag_blocks(text))
    tags = _Columns(*map(np.concatenate, zip(*parts, strict=True)))

    def require(holds: Flags, fault: str) -> None:
        refuse(tags.line, ~holds, fault)

    depth = np.cumsum(tags.nesting, dtype=np.int32) - (tags.nesting > 0)
    is_tree = ~tags.is_node & (tags.nesting >= 0)
    require(np.where(is_tree | tags.closes_tree, depth == 0, depth > 0), "the tags do not match")

    # A node's parent is the last element before it that is one level higher.
    elements = np.flatnonzero(tags.nesting >= 0)
    keys = np.sort(depth[elements] * np.int64(len(depth)) + elements)
    nodes = keys[is_tree.sum() :]
    parents = keys[np.searchsorted(keys, nodes - len(depth)) - 1] % len(depth)
    nodes = nodes % len(depth)

    is_split, n_children = tags.feature >= 0, np.bincount(parents, minlength=len(depth))
    left, right = np.full((2, len(depth)), -1, np.int32)
    for children, is_here in (
        (left, is_tree[parents] | (tags.side[nodes] == b"l")),
        (right, tags.side[nodes] == b"r"),
    ):
        children[parents[is_here]] = nodes[is_here]
    require(~is_tree | (n_children == 1), "a tree must hold one root")
    has_both = (n_children == 2) & (left >= 0) & (right >= 0)
    require(~is_split | has_both, 'a node with nType="0" must hold one left and one right node')

    roots = left[is_tree]
    low, high = np.where(tags.is_mirrored, right, left), np.where(tags.is_mirrored, left, right)
    trees = Trees.link(
        roots,
        np.zeros(len(roots), np.int32),
        tags.feature,
        tags.number,
        np.where(is_split, low, -1),
        high,
        is_split,  # NaN fails `>=`, and so goes with the low values
        tags.number,
    )
    return trees, tags.number[is_tree].astype(np.float64)


def _columns(tags: Tags, leaf: LeafAttribute) -> _Columns:
    node_type = tags.numbers("nType", tags.is_node, np.int32)
    is_split, is_leaf = tags.is_node & (node_type == 0), node_type != 0
    n_coefficients = tags.numbers("NCoef", is_split & tags.has("NCoef"), np.int32)
    tags.refuse(n_coefficients != 0, "Fisher cuts (UseFisherCuts) are not supported")
    feature = tags.numbers("IVar", is_split, np.int32)
    tags.refuse((feature < 0) | (feature > _LARGEST_INDEX), "a variable index (IVar) out of range")
    cut_type = tags.numbers("cType", is_split, np.int32)
    tags.refuse((cut_type != 0) & (cut_type != 1), "cType is neither 0 nor 1")

    cut = tags.numbers("Cut", is_split, np.float64)
    tags.refuse(np.isnan(cut), "a cut that is not a number")
    weight = to_float32(tags.numbers("boostWeight", tags.is_tree, np.float64))
    tags.refuse(~np.isfinite(weight), "a boostWeight that is not finite")
    value = to_float32(node_type if leaf == "nType" else _leaf_values(tags, leaf, is_leaf))
    tags.refuse(~np.isfinite(value), f"a leaf's {leaf} is not finite")

    side = np.zeros(len(cut), "S1")
    side[tags.is_node] = tags.texts("pos", tags.is_node)
    return _Columns(
        tags.line,
        tags.nesting,
        tags.is_node,
        tags.closes_tree,
        side,
        np.where(is_split, feature, np.int32(-1)),
        cut_type == 0,
        to_float32(cut) + value + weight,
    )


def _leaf_values(tags: Tags, name: str, is_leaf: Flags) -> Floats:
    # Early releases give the signal and background weights in place of the purity.
    is_old = is_leaf & (name == "purity") & ~tags.has(name)
    values = tags.numbers(name, is_leaf & ~is_old, np.float64)
    if is_old.any():
        signal, background = (to_float32(tags.numbers(n, is_old, np.float64)) for n in ("nS", "nB"))
        with np.errstate(all="ignore"):
            values[is_old] = (signal / (signal + background))[is_old]
    return values
