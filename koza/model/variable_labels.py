"""A variable of TMVA, `label := expression`, is read from a table under either name."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from koza.errors import KozaError, listing
from koza.model.description import Variable
from koza.model.expression import Expression

_SPELLED_OUT = {"*": "_T_", "/": "_D_", "+": "_P_", "-": "_M_"}


def names_to_read(inputs: Sequence[Variable], available: Collection[str]) -> list[str]:
    """Prefer the expressions, unless the table is TMVA's own, in which all are computed already."""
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
    if is_from_tmva and all(own in available for own in stored):
        return stored
    pairs = list(zip(names, stored, strict=True))
    chosen = [name if is_computable(name, available) else own for name, own in pairs]
    for name, own in pairs if chosen != names else ():
        if own != name and own in _columns_of(name, available):
            absent = [each for each, read in zip(names, chosen, strict=True) if each != read]
            raise KozaError(
                f"the columns behind {listing(absent)} are not all there, so koza cannot tell "
                f"whether {own!r} is the raw column or holds {name!r} already; add those columns, "
                "or name what to read with variables= (--variables)"
            )
    return chosen


def _branch_name(label: str) -> str:
    """Give the name of a variable's branch in TMVA's output file."""
    return re.sub(r"::|[][$&|!%^()'<>?= */+-]", lambda s: _SPELLED_OUT.get(s[0], "_"), label)


def is_computable(name: str, available: Collection[str]) -> bool:
    """Letter case counts here, since `MET := met/1000` may differ from its column in no more."""
    return name in available or all(each in available for each in _columns_of(name, available))


def _columns_of(name: str, available: Collection[str]) -> list[str]:
    try:
        return Expression(name, available=available).columns
    except KozaError:  # an odd name, and no formula
        return [name]
