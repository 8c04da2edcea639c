"""A formula reads `targets ~ inputs | weight`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from koza.errors import KozaError, listing, naming, suggestion
from koza.model.columns import caseless, find_column

_TOKEN = re.compile(r"`[^`]+`|[~+|*`-]|[^~+|*`-]+")
_SIGNS = ("~", "+", "-", "|", "*", "`")


class PickedColumns(NamedTuple):
    """A formula picks these columns from the events."""

    targets: list[str]
    inputs: list[str]
    weight: str | None
    starred: list[str]  # the inputs that `*` brought in


@dataclass(frozen=True)
class Formula:
    """Its names are as they were typed, with their backticks."""

    text: str
    targets: tuple[str, ...]
    added: tuple[str, ...]  # names and "*", in order
    removed: tuple[str, ...]
    weight: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        with naming(f"formula {text!r}"):
            if not isinstance(text, str):
                raise KozaError("must be text, such as 'bottom ~ * - eta'")
            tokens = [token.strip() for token in _TOKEN.findall(text) if not token.isspace()]
            if "`" in tokens:
                raise KozaError("a backtick is not closed, or has nothing to quote")
            if tokens.count("~") != 1:
                raise KozaError("needs exactly one ~, between the targets and the inputs")
            left, right = tokens[: tokens.index("~")], tokens[tokens.index("~") + 1 :]
            weight = None
            if len(right) > 1 and right[-2] == "|" and right[-1] not in _SIGNS:
                *right, _, weight = right
            if "|" in left + right:
                raise KozaError("| must come last, and be followed by one name: the weight")
            if not right:
                raise KozaError("has no inputs")
            (targets, untargeted), (added, removed) = _terms(left), _terms(right)
            if untargeted or "*" in targets:
                raise KozaError("targets are names joined by +; put `backticks` round one with -")
            if added.count("*") > 1 or "*" in removed:
                raise KozaError("* can be added only once, and not taken away")
            return cls(text, targets, added, removed, weight)

    def pick(self, everything: Sequence[str], others: Sequence[str] = ()) -> PickedColumns:
        """`everything` is what `*` stands for. The `others` can be named too."""
        columns = list(dict.fromkeys([*everything, *others]))
        with naming(f"formula {self.text!r}"):
            targets = [_column(name, columns) for name in self.targets]
            named = [_column(name, columns) for name in self.added if name != "*"]
            removed = [_column(name, columns) for name in self.removed]
            weight = None if self.weight is None else _column(self.weight, columns)
            if "*" not in self.added and (idle := set(removed) - set(named)):
                raise KozaError(f"- has nothing to take {listing(sorted(idle))} from; use *")
            uses = Counter([*targets, *named, *removed, weight])
            for name in [*targets, *named]:
                if uses[name] > 1:
                    raise KozaError(f"names {name!r} more than once")
            starred = [name for name in everything if name not in uses and "*" in self.added]
            place = self.added.index("*") if starred else 0
            inputs = [*named[:place], *starred, *named[place:]]
            if not inputs:
                raise KozaError("leaves no inputs")
            return PickedColumns(targets, inputs, weight, starred)


def _terms(tokens: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Split the names into those that are added and those that are taken away."""
    if not tokens:
        return (), ()
    signs, names = ["+", *tokens[1::2]], tokens[::2]
    misplaced = [sign for sign in signs if sign not in ("+", "-")]
    misplaced += [name for name in names if name in _SIGNS and name != "*"]
    if misplaced or len(signs) > len(names):
        raise KozaError(
            f"{(misplaced or signs[-1:])[0]!r} is out of place: names and signs take turns, "
            "and a name that holds one of ~ + - * | goes in `backticks`"
        )
    pairs = list(zip(signs, names, strict=True))
    return tuple(n for s, n in pairs if s == "+"), tuple(n for s, n in pairs if s == "-")


def _column(term: str, columns: Sequence[str]) -> str:
    """Find the column that a term means. Spaces and letter case count only where they must."""
    name = unquoted(term)
    if (found := find_column(name, columns)) is not None:
        return found
    # AGILEPack's formulas ignore the spaces within a name too.
    alike = [each for each in columns if _squeezed(each) == _squeezed(name)]
    if len(alike) == 1:
        return alike[0]
    for each in columns:
        if quoted(each) != each and name in re.split(r"\s*[~+|*-]\s*", each):
            raise KozaError(f"the events have no column {name!r}; did you mean {quoted(each)}?")
    raise KozaError(f"the events have no column {name!r}; {suggestion(name, columns)}")


def _squeezed(name: str) -> str:
    return "".join(caseless(name).split())


def quoted(name: str) -> str:
    """Spell a name as a formula must have it."""
    return f"`{name}`" if any(sign in name for sign in _SIGNS) else name


def unquoted(term: str) -> str:
    return term.strip("`")
