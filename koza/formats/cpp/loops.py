"""These functions find the nested loops that step through arrays of indices."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.formats.cpp.source import Tables

Index = NDArray[Any]


class Loop(NamedTuple):
    variable: str
    offsets: Index  # (arrays, turns) what each turn adds to each index

    @property
    def turns(self) -> int:
        return self.offsets.shape[1]

    def stride(self, array: int) -> int | None:
        """Give the distance between turns, if it is always the same."""
        steps = np.diff(self.offsets[array])
        return int(steps[0]) if (steps == steps[0]).all() else None

    def head(self, step: str = "1") -> str:
        return for_each(self.variable, self.turns, step)

    def term(self, array: int, tables: Tables) -> str:
        if (stride := self.stride(array)) is None:
            return f"{tables.add('int', self.offsets[array])}[{self.variable}]"
        return {0: "", 1: self.variable}.get(stride, f"{stride} * {self.variable}")


def for_each(variable: str, end: object, step: str = "1") -> str:
    advance = f"++{variable}" if step == "1" else f"{variable} += {step}"
    return f"for (Index {variable} = 0; {variable} < {end}; {advance})"


def find_loops(indices: Sequence[Index], letter: str) -> list[Loop]:
    """Give the loops, innermost first, whose offsets add up to each array less its first entry."""
    rest, loops = np.stack(indices), list[Loop]()
    while rest.shape[1] > 1:
        turns = _even_run(rest)
        if turns == 1:
            turns = next(each for each in _divisors(rest.shape[1]) if repeats(rest, each))
        loops.append(Loop(f"{letter}{len(loops)}", rest[:, :turns] - rest[:, :1]))
        rest = rest[:, ::turns]
    return loops


def offset(start: int, loops: Sequence[Loop], array: int, tables: Tables) -> str:
    terms = [str(start or ""), *(loop.term(array, tables) for loop in reversed(loops))]
    return " + ".join(filter(None, terms)) or "0"


def repeats(indices: Index, period: int) -> bool:
    """Tell whether each stretch of that length is the first one, shifted."""
    stretches = indices.reshape(len(indices), -1, period)
    return all(
        (part - part[:, :, :1] == part[:, :1] - part[:, :1, :1]).all()
        for part in (stretches[:, :2], stretches)  # the first mostly settles it
    )


def run_length(is_continued: NDArray[np.bool_], total: int) -> int:
    """Give the longest length that divides `total`, and all runs of entries that continue."""
    return int(np.gcd.reduce(np.flatnonzero(~is_continued) + 1, initial=total))


def _even_run(indices: Index) -> int:
    steps = np.diff(indices)
    return run_length((steps == steps[:, :1]).all(axis=0), indices.shape[1])


def _divisors(number: int) -> Iterator[int]:
    candidates = np.arange(2, number + 1)
    return map(int, candidates[number % candidates == 0])


def nested(heads: Sequence[str], body: Sequence[str]) -> list[str]:
    """Put lines into loops, of which the outermost comes first."""
    lines = list(body)
    for head in reversed(heads):
        lines = [f"{head} {{", *(f"  {line}" for line in lines), "}"]
    return lines
