"""This reads TMVA's BDT method."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.description import describe, missing_in_trees
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import integer, refuse
from koza.formats.tmva.reader.nodes import LeafAttribute, TreeNodes
from koza.formats.tmva.spec import Task
from koza.model import Activation, Forest, Model, Trees
from koza.model.arrays import Floats
from koza.model.building import concatenate, dense, input_row, sum_trees
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.ensembles import mean_around_median
from koza.model.graph import Graph
from koza.model.operators import Node

_BOOST_TYPES = ("adaboost", "realadaboost", "adacost", "bagging", "adaboostr2", "grad")


def read_forest(document: Document) -> Model:
    task, n_variables = document.interface.task, len(document.interface.inputs)
    boost_type, nodes = _boost_type(document), _nodes(document)
    is_summed = boost_type == "grad" or task is Task.MULTICLASS
    n_outputs = len(document.output_names) if task is Task.MULTICLASS else 1
    if not n_outputs or len(document.output_names) > n_outputs:
        raise KozaError("a BDT needs one regression target, or at least one class")

    leaf = _leaf_attribute(document, is_summed)
    trees = nodes.trees(leaf, n_variables, ties_go_low=document.is_from_tmva_3)
    weights = np.array(nodes.boost_weights, np.float64)
    if not is_summed and weights.sum() <= np.finfo(np.float64).eps:
        raise KozaError("the boost weights add up to 0 or less, so TMVA scores every event 0")
    n_inputs = n_variables or max(int(trees.feature.max()) + 1, 1)
    columns = _with_fisher_columns(input_row(n_inputs), nodes, n_variables)
    missing = missing_in_trees(document, n_inputs)
    if boost_type == "adaboostr2" and task is Task.REGRESSION:
        scores = _adaboost_r2(columns, trees, weights)
        return Graph.of(scores, missing=missing, tolerance=DOUBLE_TOLERANCE, **describe(document))

    value, offset, link = trees.value, np.zeros(n_outputs), Activation.LINEAR
    if not is_summed:
        value = value * (weights / weights.sum())[trees.owner, None]
    elif task is Task.REGRESSION:
        offset[0] = weights[0]
    else:
        link = Activation.SOFTMAX if task is Task.MULTICLASS else Activation.TANH
    trees = replace(trees, value=value, output=np.arange(len(trees), dtype=np.int32) % n_outputs)
    if nodes.fisher_cuts:
        scores = link.build(sum_trees(columns, trees, n_outputs) + offset)
        return Graph.of(scores, missing=missing, tolerance=DOUBLE_TOLERANCE, **describe(document))
    return Forest(
        trees=trees,
        offset=offset,
        link=link,
        missing=missing,
        tolerance=DOUBLE_TOLERANCE,
        **describe(document),
    )


def _nodes(document: Document) -> TreeNodes:
    block = document.weights
    if block not in document.forests:
        refuse(block, "holds no trees")
    nodes = document.forests[block]
    counts = len(block.findall("BinaryTree")), len(nodes.boost_weights)
    if counts != (stated := integer(block, "NTrees"), stated):
        refuse(block, f"has NTrees={stated}, but holds {counts[counts[0] == stated]}")
    return nodes


def _boost_type(document: Document) -> str:
    boost_type = document.option("BoostType", "AdaBoost")
    if boost_type not in _BOOST_TYPES:
        raise KozaError(f"unknown BoostType {boost_type!r}")
    if document.flag("DoPreselection", default=False):
        raise KozaError("preselection cuts (DoPreselection) are not supported")
    if document.is_from_tmva_3:  # which followed these options, where CMS's reader does not
        for name, usual in ("Normalise", False), ("UseWeightedTrees", True):
            if document.flag(name, usual) != usual:
                raise KozaError(f"a forest of TMVA 3 with {name}={not usual} is not supported")
    return boost_type


def _leaf_attribute(document: Document, is_summed: bool) -> LeafAttribute:
    weights = document.weights
    tree_type = integer(weights, "TreeType" if "TreeType" in weights.attrib else "AnalysisType")
    if tree_type == 1 and not document.is_from_tmva_3:
        return "res"
    can_vote = document.interface.task is Task.CLASSIFICATION and not is_summed
    return "nType" if can_vote and document.flag("UseYesNoLeaf", default=True) else "purity"


def _with_fisher_columns(x: Node, nodes: TreeNodes, n_variables: int) -> Node:
    """Add a column for each cut on a linear combination."""
    if not (rows := list(nodes.fisher_cuts.values())):
        return x
    if any(len(row) != n_variables + 1 for row in rows) or not n_variables:
        raise KozaError(f"each Fisher cut needs NCoef={n_variables + 1}, one more than NVar")
    coefficients = np.array(rows)
    return concatenate([x, dense(x, coefficients[:, :-1], coefficients[:, -1])])


def _adaboost_r2(x: Node, trees: Trees, weights: Floats) -> Node:
    """TMVA averages the third of the trees that lies around their weighted median."""
    if (weights < 0).any():
        raise KozaError("AdaBoostR2 with a negative boost weight is not supported")
    passed, reach = np.arange(len(trees) + 1), len(trees) // 6
    windows = np.column_stack([passed - reach - 1, passed + reach]).clip(0, len(trees))
    return mean_around_median(x, trees, weights, windows)
