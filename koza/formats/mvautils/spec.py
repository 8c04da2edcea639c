"""The reader, the writer and the scorer of MVAUtils files all need to know this."""

import re
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, refuse_unknown
from koza.model.limits import MAX_OUTPUTS

# The library keeps an input's index in 8 bits and the way to a second child in 16, unchecked.
MAX_INPUTS = 128
MAX_FIRST_SUBTREE = 32_766
MAX_TREES = 1_000_000  # that koza reads

MEMBERS = ("GetClassification", "GetGradBoostMVA", "GetResponse", "GetMultiResponse")


class Call(NamedTuple):
    """Every member of `MVAUtils::BDT` answers for every file, each with another score."""

    member: str
    n_outputs: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        """Take a member's name, or `GetMultiResponse(3)` with the number of classes."""
        member, _, arguments = str(text).partition("(")
        refuse_unknown("call", [member], MEMBERS)
        if member != "GetMultiResponse":
            return cls(member)
        count = re.search(r"\b([0-9]{1,9})\s*\)$", arguments)
        if not count or not 2 <= int(count[1]) <= MAX_OUTPUTS:
            raise KozaError(
                f"GetMultiResponse needs the number of classes, from 2 to {MAX_OUTPUTS:,}, as in "
                'call="GetMultiResponse(3)"'
            )
        return cls(member, int(count[1]))

    def __str__(self) -> str:
        return self.member if self.n_outputs == 1 else f"{self.member}({self.n_outputs})"


class Entry(NamedTuple):
    """An entry of the TTree is one decision tree, depth first. The fields are its branches."""

    vars: NDArray[Any]  # negative at a leaf
    values: NDArray[Any]  # the cut, or the leaf's value
    default_left: NDArray[Any]  # NaN goes to the first child


def nan_guard(inputs: NDArray[Any]) -> Entry:
    """Make a tree that gives NaN if one of these inputs is NaN, and otherwise 0.

    With it, the library has no score for an event for which the source has none.
    """
    return Entry(
        np.append(np.column_stack([inputs, np.full(len(inputs), -1)]), -1),
        np.append(np.tile([-np.inf, np.nan], len(inputs)), 0),
        np.append(np.tile([True, False], len(inputs)), False),
    )
