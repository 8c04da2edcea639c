"""A formula reads `targets ~ inputs | weight`.

A term is a column, an expression such as `log(pt)`, or among the inputs a pattern such as `DER_*`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from koza.errors import KozaError, listing, naming, suggestion
from koza.model.columns import ColumnPlan, caseless, find_column
from koza.model.limits import MAX_EXPRESSION_NESTING

_SIGNS = ("~", "+", "-", "|")
_QUOTED = re.compile(r"`[^`]+`")
_BRACKETED = re.compile(r"\([^][()]*\)|\[[^][()]*\]")
_SPACES = re.compile(r"(`[^`]+`|(?<=[\w.$])\s(?=\s*[\w.]))|\s")
_PLAIN_NAME = re.compile(r"[\w.\s]*")


class PickedColumns(NamedTuple):
    """A formula picks these columns, or expressions of them, from the events."""

    targets: list[str]
    inputs: list[str]
    weight: str | None
    matched: dict[str, str]  # each input that was not named, and the pattern that brought it in
    target_names: list[str]


@dataclass(frozen=True)
class Formula:
    """Its terms are as they were typed, with their backticks."""

    text: str
    targets: tuple[str, ...]
    added: tuple[str, ...]  # in order
    removed: tuple[str, ...]
    weight: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        with naming(f"formula {text!r}"):
            if not isinstance(text, str):
                raise KozaError("must be text, such as 'bottom ~ * - eta'")
            if "`" in (masked := _masked(text)):
                raise KozaError("a backtick is not closed, or has nothing to quote")
            spans = (each.span() for each in re.finditer(r"[~+|-]|[^~+|-]+", masked))
            tokens = [token for start, end in spans if (token := text[start:end].strip())]
            if tokens.count("~") != 1:
                raise KozaError("needs exactly one ~, between the targets and the inputs")
            left, right = tokens[: tokens.index("~")], tokens[tokens.index("~") + 1 :]
            weight = None
            if len(right) > 1 and right[-2] == "|" and right[-1] not in (*_SIGNS, "*"):
                *right, _, weight = right
            if "|" in left + right:
                raise KozaError(
                    "| must come last, and be followed by one name: the weight. An expression "
                    "that holds one of + - | goes in (brackets)"
                )
            if not right:
                raise KozaError("has no inputs")
            (targets, untargeted), (added, removed) = _terms(left), _terms(right)
            if untargeted or any(map(_is_pattern, targets)):
                raise KozaError(
                    "targets are names joined by +; put `backticks` round a name with - or *, "
                    "and (brackets) round an expression"
                )
            if added.count("*") > 1 or "*" in removed:
                raise KozaError("* can be added only once, and not taken away")
            return cls(text, targets, added, removed, weight)

    def pick(
        self, everything: Sequence[str], others: Sequence[str] = (), fold_by: str | None = None
    ) -> PickedColumns:
        """Resolve the terms. Patterns match among `everything`; the `others` can be named too."""
        columns = list(dict.fromkeys([*everything, *others]))
        with naming(f"formula {self.text!r}"):
            labelled = [_labelled(term, columns) for term in self.targets]
            targets = [target for _, target in labelled]
            weight = [] if self.weight is None else [_resolved(self.weight, columns)]
            meanings = {
                term: _matches(term, everything, columns)
                if _is_pattern(term)
                else [_resolved(term, columns)]
                for term in (*self.added, *self.removed)
            }
            named, dropped = (
                [meanings[term][0] for term in terms if not _is_pattern(term)]
                for terms in (self.added, self.removed)
            )
            uses = Counter([*targets, *named, *dropped, *weight])
            for name in [*targets, *named]:
                if uses[name] > 1:
                    raise KozaError(f"names {name!r} more than once")
            self._refuse_idle_removals(meanings, columns)

            # What a target or the weight is computed from would give the answer away.
            reserved = {own for name in [*targets, *weight] for own in _operands(name, columns)}
            removed = {name for term in self.removed for name in meanings[term]}
            left_out = {*named, *removed, *reserved, fold_by}
            terms: dict[str, str] = {}
            for term in self.added:
                for name in meanings[term]:
                    if not (_is_pattern(term) and name in left_out):
                        terms.setdefault(name, term)
            if not terms:
                raise KozaError("leaves no inputs")
            matched = {name: term for name, term in terms.items() if _is_pattern(term)}
            names = _target_names([label for label, _ in labelled])
            return PickedColumns(targets, list(terms), next(iter(weight), None), matched, names)

    def _refuse_idle_removals(self, meanings: dict[str, list[str]], columns: list[str]) -> None:
        patterns = filter(_is_pattern, self.added)
        brought = {name for term in patterns for name in meanings[term]}
        removable = set(columns) if "*" in self.added else brought
        if idle := [term for term in self.removed if removable.isdisjoint(meanings[term])]:
            raise KozaError(
                f"- has nothing to take {listing(map(unquoted, idle))} from; it removes columns "
                "from * or a pattern, and a difference goes in brackets, as in (a - b)"
            )


def _masked(text: str) -> str:
    """Overwrite what is in backticks or brackets, where signs have no meaning to the formula."""
    for pattern in (_QUOTED, *[_BRACKETED] * MAX_EXPRESSION_NESTING):
        text, n_found = pattern.subn(lambda found: "\0" * len(found[0]), text)
        if pattern is _BRACKETED and not n_found:
            break
    return text


def _is_pattern(term: str) -> bool:
    return "*" in term and "*" in _masked(term)


def _terms(tokens: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Split the terms into those that are added and those that are taken away."""
    if not tokens:
        return (), ()
    signs, terms = ["+", *tokens[1::2]], tokens[::2]
    misplaced = [term for term in terms if term in _SIGNS]
    if misplaced or len(signs) > len(terms):
        raise KozaError(
            f"{(misplaced or signs[-1:])[0]!r} is out of place: names and signs take turns. A "
            "name that holds one of ~ + - * | goes in `backticks`, and an expression in (brackets)"
        )
    pairs = list(zip(signs, terms, strict=True))
    return tuple(t for s, t in pairs if s == "+"), tuple(t for s, t in pairs if s == "-")


def _matches(pattern: str, candidates: Sequence[str], columns: Sequence[str]) -> list[str]:
    """List the columns that a pattern stands for. Letter case counts only if some match so."""
    if pattern == "*":
        return list(candidates)
    try:
        _operands(pattern, columns)
    except KozaError:
        pass
    else:
        spelling = quoted(pattern) if pattern in columns else f"({pattern})"
        raise KozaError(f"'*' is out of place, since it makes a pattern; write {spelling}")
    for spelled in (str, _squeezed):
        glob = spelled(pattern).replace("[", "[[]").replace("?", "[?]")
        if found := [name for name in candidates if fnmatchcase(spelled(name), glob)]:
            return found
    raise KozaError(f"no column matches {pattern!r}; {suggestion(pattern, candidates)}")


def _labelled(term: str, columns: Sequence[str]) -> tuple[str | None, str]:
    """Give a target's name, if it has one, and the column or expression that holds its values."""
    if (column := _column(unquoted(term), columns)) is not None:
        return column, column
    if (place := _masked(term).find(":=")) > 0:
        return unquoted(term[:place].strip()), _resolved(term[place + 2 :].strip(), columns)
    return None, _resolved(term, columns)


def _target_names(labels: list[str | None]) -> list[str]:
    """Name computed targets as any model's outputs are, since `a == 5` is no name for a branch."""
    names = [
        label or ("score" if len(labels) == 1 else f"score_{index}")
        for index, label in enumerate(labels)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise KozaError(f"names {name!r} more than once")
    return names


def _resolved(term: str, columns: Sequence[str]) -> str:
    """Find the column that a term means, or else check it as an expression."""
    name = unquoted(term)
    if (column := _column(name, columns)) is not None:
        return column
    if name[:1] == "(" and name[-1] == ")" and ")" not in _masked(name[1:-1]):
        return _resolved(name[1:-1].strip(), columns)
    for each in columns:
        if quoted(each) != each and name in re.split(r"\s*[~+|*-]\s*", each):
            raise KozaError(f"the events have no column {name!r}; did you mean {quoted(each)}?")
    if _PLAIN_NAME.fullmatch(name):
        raise KozaError(f"the events have no column {name!r}; {suggestion(name, columns)}")
    _operands(name, columns)
    # TMVA takes no spaces in a variable. They stay only in backticks and between words.
    return _SPACES.sub(lambda found: found[1] or "", name)


def _operands(name: str, columns: Sequence[str]) -> list[str]:
    """List the columns that are read for a column or an expression."""
    return list(ColumnPlan([name], columns, "numpy").stored.values())


def _column(name: str, columns: Sequence[str]) -> str | None:
    """Find the column of this name. Spaces and letter case count only where they must."""
    if (found := find_column(name, columns)) is not None:
        return found
    # AGILEPack's formulas ignore the spaces within a name too.
    alike = [each for each in columns if _squeezed(each) == _squeezed(name)]
    return alike[0] if len(alike) == 1 else None


def _squeezed(name: str) -> str:
    return "".join(caseless(name).split())


def quoted(name: str) -> str:
    """Spell a name as a formula must have it."""
    return f"`{name}`" if any(sign in name for sign in (*_SIGNS, "*")) else name


def removal(names: Sequence[str]) -> str:
    """Spell what takes these columns out of a formula."""
    return " ".join(f"- {quoted(name)}" for name in names)


def unquoted(term: str) -> str:
    return term[1:-1] if _QUOTED.fullmatch(term) else term
