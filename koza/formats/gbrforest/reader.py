"""A GBRForest sends an event right if it is above the cut, and adds its leaves in double."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from koza.common.root_files import opened
from koza.errors import refuse_unknown
from koza.formats.gbrforest.layouts import parse_forest, parse_names
from koza.formats.gbrforest.spec import CALLS, MEMBER_TYPES
from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Source, Trees
from koza.model.description import DOUBLE_TOLERANCE
from koza.spec.flat_trees import find_inputs
from koza.spec.options import Options
from koza.spec.root_files import companion, find_model, object_bytes
from koza.spec.root_record import Record

_NAME_LISTS = ("variableNames", "varlist")
_PLAIN_SUM = (
    "the score is GetResponse, the plain sum; if CMSSW applies this forest as a gradient-boosted "
    'classifier, give call="GetGradBoostClassifier" (--call)'
)


def is_forest(file: Any, key: str) -> bool:
    return file.classname_of(key) in MEMBER_TYPES


def read(path: Path) -> Forest:
    return _read(path, Options())


def read_source(path: Path, options: Options) -> Source:
    return Source(_read(path, options), has_chosen_signal=True)


def _read(path: Path, options: Options) -> Forest:
    with opened(path) as file:
        key = find_model(file, is_forest, options.object, "GBRForest")
        classname, content = file.classname_of(key), object_bytes(file, key)
        lists = (companion(file, key, is_forest, name, "vector<string>") for name in _NAME_LISTS)
        names = next((parse_names(object_bytes(file, each)) for each in lists if each), [])
        record_key = companion(file, key, is_forest, "koza", "TNamed")
        record = Record.parse(file[record_key].member("fTitle")) if record_key else None

    initial, tables = parse_forest(content, MEMBER_TYPES[classname])
    with np.errstate(invalid="ignore"):  # damage can make signalling NaNs
        trees = Trees.join([table.as_nodes(nan_left=True) for table in tables], left_if="<=")
    n_inputs, inputs, notes = find_inputs(trees, names, options)
    forest = Forest(
        trees=trees,
        offset=np.array([initial]),
        link=Activation.LINEAR,
        score=ScoreKind.MARGIN,
        origin=Origin("CMSSW", "", classname, trained_in_root=True),
        missing=Missing.routed(n_inputs, learned=False),
        inputs=inputs,
        tolerance=DOUBLE_TOLERANCE,
        notes=notes,
    )
    if (call := options.call or (record.call if record else None)) is None:
        return replace(forest, notes=(*notes, _PLAIN_SUM))
    refuse_unknown("call", [call], CALLS)
    link, score = CALLS[call]
    forest = replace(forest, link=link, score=score)
    return record.restore(forest, call) if record else forest
