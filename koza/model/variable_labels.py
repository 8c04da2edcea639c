"""A variable of TMVA, `label := expression`, is read from a table under either name."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from koza.errors import KozaError
from koza.model.description import Variable
from koza.model.expression import Expression

_SPELLED_OUT = {"*": "_T_", "/": "_D_", "+": "_P_", "-": "_M_"}


def names_to_read(inputs: Sequence[Variable], available: Collection[str]) -> list[str]:
    """Prefer the expressions, unless the table is one of values that are already computed."""
    names = [each.name for each in inputs]
    is_from_tmva = "classID" in available  # as in the TestTree and the TrainTree
    if not is_from_tmva and not any(each.label for each in inputs):
        return names
    stored = [
        _branch_name(each.label or each.name) if is_from_tmva else each.label for each in inputs
    ]
    counts = Counter(stored)
    stored = [
        own if own in available and counts[own] == 1 else name
        for own, name in zip(stored, names, strict=True)
    ]
    are_computable = [is_computable(name, available) for name in names]
    # In such a table, `pt := log(pt)` must not take the logarithm again.
    if (is_from_tmva or not all(are_computable)) and all(own in available for own in stored):
        return stored
    return [
        name if ok else own for name, own, ok in zip(names, stored, are_computable, strict=True)
    ]


def _branch_name(label: str) -> str:
    """Give the name of a variable's branch in TMVA's output file."""
    return re.sub(r"::|[][$&|!%^()'<>?= */+-]", lambda s: _SPELLED_OUT.get(s[0], "_"), label)


def is_computable(name: str, available: Collection[str]) -> bool:
    """Letter case counts here, since `MET := met/1000` may differ from its column in no more."""
    try:
        return name in available or all(
            each in available for each in Expression(name, available=available).columns
        )
    except KozaError:
        return False
