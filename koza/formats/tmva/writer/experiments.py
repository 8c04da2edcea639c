"""ATLAS and CMS read BDT files with their own code, in which every call answers for every file."""

import numpy as np

from koza.formats.tmva.spec import Task
from koza.model import Trees

NO_NETWORKS = "ATLAS's MVAUtils and CMS's GBRForest read no networks: no call gives this score"

_ATLAS_INPUTS, _ATLAS_NODES = 128, 32_767
_CMS_INPUTS, _CMS_DEPTH = 256, 95  # its XML parser stops at 100 levels of tags


def forest_calls(task: Task, is_summed: bool, trees: Trees, n_inputs: int, n_outputs: int) -> str:
    """Name the call that gives the file's score in each of them, or say why none does."""
    match task:
        case Task.MULTICLASS:
            atlas, cms = f"call GetMultiResponse(x, {n_outputs})", _none("it reads no multiclass")
        case Task.REGRESSION:
            atlas = cms = "call GetResponse"
        case _ if is_summed:
            atlas, cms = "call GetGradBoostMVA", "call GetGradBoostClassifier"
        case _:
            atlas, cms = "call GetClassification", "call GetAdaBoostClassifier"
    if (n_nodes := np.diff(trees.start).max()) > _ATLAS_NODES:
        atlas = _none(f"a tree has {n_nodes:,} nodes, and it is safe up to {_ATLAS_NODES:,}")
    if n_inputs > _ATLAS_INPUTS:
        atlas = _none(f"it takes {_ATLAS_INPUTS} inputs, not {n_inputs}")
    if (depth := trees.depth.max()) > _CMS_DEPTH:
        cms = _none(f"a tree has depth {depth}, and it crashes from {_CMS_DEPTH + 1} on")
    if n_inputs > _CMS_INPUTS:
        cms = _none(f"it takes {_CMS_INPUTS} inputs, not {n_inputs}")
    return f"in ATLAS's MVAUtils, {atlas}; in CMS's GBRForest, {cms}"


def _none(reason: str) -> str:
    return f"no call gives this score ({reason})"
