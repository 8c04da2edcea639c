"""TMVA's BDT method."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.description import describe
from koza.formats.tmva.reader.document import Document, integer, place
from koza.formats.tmva.reader.nodes import LeafAttribute, read_trees
from koza.formats.tmva.reader.transforms import Normalize, Transformations
from koza.formats.tmva.spec import Task
from koza.model import Activation, Forest, Missing, Trees
from koza.model.arrays import Flags, Floats, Floats32
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.rewrites.cuts import find_boundaries, recut

_BOOST_TYPES = ("adaboost", "realadaboost", "adacost", "bagging", "adaboostr2", "grad")


def read_forest(document: Document) -> Forest:
    task, transformations = document.interface.task, Transformations(document)
    normalizations = transformations.before_trees()
    is_summed = _boost_type(document) == "grad" or task is Task.MULTICLASS
    n_outputs = len(document.output_names) if task is Task.MULTICLASS else 1
    if not n_outputs or len(document.output_names) > n_outputs:
        raise KozaError("a BDT needs one regression target, or at least one class")

    trees, weights = _trees(document, _leaf_attribute(document, is_summed))
    value, offset, link = trees.value, np.zeros(n_outputs), Activation.LINEAR
    if not is_summed:
        if weights.sum() <= np.finfo(np.float64).eps:
            raise KozaError("the boost weights add up to 0 or less, so TMVA scores every event 0")
        value = value * (weights / weights.sum())[trees.owner, None]
    elif task is Task.REGRESSION:
        offset[0] = weights[0]
    else:
        link = Activation.SOFTMAX if task is Task.MULTICLASS else Activation.TANH
    if task is Task.REGRESSION:
        factor, shift = transformations.after_outputs(1)
        value, offset = value * factor, offset * factor + shift

    n_inputs = len(document.interface.variables) or max(int(trees.feature.max()) + 1, 1)
    missing = Missing.routed(n_inputs, learned=False)
    forest = Forest(
        trees=replace(trees, value=value, output=np.arange(len(trees), dtype=np.int32) % n_outputs),
        offset=offset,
        link=link,
        # A classifier gives -999 for NaN, which is no score.
        missing=Missing.refused(n_inputs) if task is Task.CLASSIFICATION else missing,
        tolerance=DOUBLE_TOLERANCE,
        **describe(document),
    )
    return _on_raw_inputs(forest, normalizations) if normalizations else forest


def _trees(document: Document, leaf: LeafAttribute) -> tuple[Trees, Floats]:
    block = document.weights
    if document.trees is None or block.find("BinaryTree") is None:
        raise KozaError(f"{place(block)} holds no trees")
    trees, weights = read_trees(document.trees, leaf)
    if (stated := integer(block, "NTrees")) != len(trees):
        raise KozaError(f"{place(block)} has NTrees={stated}, but holds {len(trees)}")
    return trees, weights


def _boost_type(document: Document) -> str:
    boost_type = document.option("BoostType", "AdaBoost")
    if boost_type not in _BOOST_TYPES:
        raise KozaError(f"unknown BoostType {boost_type!r}")
    if boost_type == "adaboostr2" and document.interface.task is Task.REGRESSION:
        raise KozaError("BoostType AdaBoostR2 is not supported: it takes a median of its trees")
    if document.flag("DoPreselection", default=False):
        raise KozaError("preselection cuts (DoPreselection) are not supported")
    return boost_type


def _leaf_attribute(document: Document, is_summed: bool) -> LeafAttribute:
    weights = document.weights
    if integer(weights, "TreeType" if "TreeType" in weights.attrib else "AnalysisType") == 1:
        return "res"
    can_vote = document.interface.task is Task.CLASSIFICATION and not is_summed
    return "nType" if can_vote and document.flag("UseYesNoLeaf", default=True) else "purity"


def _on_raw_inputs(forest: Forest, normalizations: list[Normalize]) -> Forest:
    trees, is_split = forest.trees, ~forest.trees.is_leaf
    steps = [step[trees.feature[is_split]] for step in normalizations]
    cut = trees.cut[is_split]

    def goes_right(values: Floats32) -> Flags:
        for step in steps:
            values = step.apply(values)
        return values >= cut

    return replace(forest, trees=recut(trees, *find_boundaries(goes_right, len(cut))))
