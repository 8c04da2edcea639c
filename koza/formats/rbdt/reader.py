"""An RBDT keeps the splits of all its trees in one table."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.common.root_files import opened
from koza.errors import KozaError
from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Source, Trees
from koza.model.limits import MAX_OUTPUTS
from koza.scorers.root import macro_scorer
from koza.spec.flat_trees import SplitTable, find_inputs
from koza.spec.options import Options
from koza.spec.root_buffer import Buffer
from koza.spec.root_files import find_model, object_bytes

_MACRO = Path(__file__).with_name("rbdt_score.C")


def is_rbdt(file: Any, key: str) -> bool:
    return bool(file.classname_of(key) == "TMVA::Experimental::RBDT")


def read_source(path: Path, options: Options) -> Source:
    with opened(path) as file:
        key = find_model(file, is_rbdt, options.object, "RBDT")
        content = object_bytes(file, key)
    with np.errstate(invalid="ignore"):  # damage can make signalling NaNs
        forest = _forest(Buffer(content), options)
    native = partial(macro_scorer, _MACRO, path, "RBDT", {"key": key})
    return Source(forest, native, has_chosen_signal=True)


def _forest(buffer: Buffer, options: Options) -> Forest:
    with buffer.versioned() as version:
        if version != 1:
            raise KozaError(f"holds an RBDT of class version {version}; koza knows only version 1")
        roots = buffer.member("i4")
        table = SplitTable(*map(buffer.member, ("u4", "f4", "i4", "i4", "f4")))
        numbers, bases = buffer.member("i4"), buffer.member("f4")
        base_score, is_logistic = buffer.number("f4"), buffer.number("u1")
    if not 0 < len(bases) <= MAX_OUTPUTS:
        raise KozaError(f"has {len(bases):,} classes; koza takes 1 to {MAX_OUTPUTS:,}")

    if len(bases) > 2:
        link, score = Activation.SOFTMAX, ScoreKind.MULTICLASS
    elif is_logistic:
        link, score, bases = Activation.SIGMOID, ScoreKind.BOOSTED, bases[:1]
    else:
        link, score, bases = Activation.LINEAR, ScoreKind.REGRESSION, bases[:1]
    trees = _trees(table, roots, numbers % len(bases))
    n_inputs, _, notes = find_inputs(trees, (), options)
    return Forest(
        trees=trees,
        offset=bases.astype(np.float64) + base_score,
        link=link,
        score=score,
        origin=Origin("ROOT", "", "RBDT"),
        missing=Missing.routed(n_inputs, learned=False),
        notes=notes,
    )


def _trees(table: SplitTable, roots: NDArray[Any], outputs: NDArray[Any]) -> Trees:
    if len(roots) != len(outputs) or ((roots < 0) | (roots >= len(table.feature))).any():
        raise KozaError("is damaged: a tree has no class, or begins at a split that does not exist")
    return Trees.link(roots, outputs, *table.as_nodes(nan_left=False)[:6])
