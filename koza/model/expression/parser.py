"""The parser turns an expression's text into instructions in postfix order."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from types import EllipsisType
from typing import NamedTuple

from koza.errors import KozaError, suggestion
from koza.model.expression.operations import (
    BINARY_LEVELS,
    CHOOSE,
    COMPARISONS,
    CONSTANTS,
    EACH,
    FUNCTIONS,
    NEGATE,
    NOT,
    POWER,
    SHIFTS,
    Operation,
    Reduction,
    constant,
)
from koza.model.limits import MAX_EXPRESSION_LENGTH, MAX_EXPRESSION_NESTING


class Index(NamedTuple):
    """An index takes elements of a column, or of an expression in brackets."""

    array: "tuple[Instruction, ...]"
    text: str  # of the array
    indices: tuple[int | EllipsisType | None, ...]  # None is `[]`, and ... is the next operand

    @property
    def arity(self) -> int:
        return self.indices.count(...)


Instruction = str | Operation | Reduction | Index
"""A name pushes its column. All others replace their operands with their result."""

_TOKEN = re.compile(
    r"""(?P<number> 0[xX][\da-fA-F]{1,16} | (\d+\.?\d*|\.\d+) ([eE][-+]?\d+)? )
      | (?P<symbol> (and|or|not)\b | && | \|\| | \*\* | << | >> | [<>=!]= | [-+*/%^<>!&|?:,()\[\]] )
      | (?P<name>   [^\W\d]\w* ((\[\d+\])*\.\w+ | ::\w+)* \$? )
      | (?P<quoted> `[^`]+` )
      | (?P<other>  \S )""",
    re.VERBOSE,
)
_COMPARING = BINARY_LEVELS.index(COMPARISONS)
# Python joins conditions with & and |.
_CONDITIONS = (NOT, *(each for level in BINARY_LEVELS[: _COMPARING + 1] for each in level.values()))
_MAX_INDEX = 2**31 - 1

CONDITION_AS_INDEX = (
    "a condition in square brackets picks objects in Python and RDataFrame, but is 0 or 1 in "
    "TTree::Draw; write Sum$(a*(b>0)) or MaxIf$(a,b>0)"
)


class _Token(NamedTuple):
    kind: str | None
    text: str
    position: int


@lru_cache(maxsize=4096)
def parse(text: str) -> tuple[Instruction, ...]:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise KozaError(
            f"an expression may have {MAX_EXPRESSION_LENGTH:,} characters, not {len(text):,}"
        )
    return tuple(_Parser(text).whole())


def columns_of(postfix: Sequence[Instruction]) -> Iterator[str]:
    for item in postfix:
        if isinstance(item, Index):
            yield from columns_of(item.array)
        elif isinstance(item, str):
            yield item


def with_flat_elements(
    postfix: Sequence[Instruction], available: Container[str]
) -> tuple[Instruction, ...]:
    """Read `cell[0]` as a name where a column is really called so."""
    return tuple(_flat(each, available) if isinstance(each, Index) else each for each in postfix)


def _flat(index: Index, available: Container[str]) -> Instruction:
    name = index.array[-2 if index.array[-1] is EACH else -1]  # Each$(a,b)[0] is b[0]
    if isinstance(name, str):
        for count, number in enumerate(takewhile(lambda each: type(each) is int, index.indices), 1):
            if (name := f"{name}[{number}]") in available:
                later = index.indices[count:]
                return Index((name,), name, later) if later else name
    return index._replace(array=with_flat_elements(index.array, available))


class _Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self._text = text
        found = [_Token(each.lastgroup, each[0], each.start()) for each in _TOKEN.finditer(text)]
        self._ahead = [_Token("end", "", len(text)), *reversed(found)]
        self._postfix: list[Instruction] = []
        self._nesting = 0

    def whole(self) -> list[Instruction]:
        self._choice()
        self._expect("", "an operator")
        return self._postfix

    def _choice(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_EXPRESSION_NESTING:
            raise self._error(f"more than {MAX_EXPRESSION_NESTING} levels of nesting")
        self._binary(0)
        if self._accept("?"):
            self._choice()
            self._expect(":")
            self._choice()
            self._postfix.append(CHOOSE)
        self._nesting -= 1

    def _binary(self, level: int) -> set[str]:
        """Parse operators of this level and tighter ones, and tell which there were."""
        if level == len(BINARY_LEVELS):
            self._unary()
            return set()
        # Python's `not` takes a whole comparison, unlike `!`.
        negations = 0
        while level == _COMPARING and self._accept("not"):
            negations += 1
        symbols = self._binary(level + 1)
        while symbol := self._accept(*BINARY_LEVELS[level]):
            symbols |= self._binary(level + 1)
            if (symbol in SHIFTS and symbols) or (symbol in ("<", ">") and ">>" in symbols):
                raise self._error("ROOT and C++ read a shift differently here; put it in brackets")
            symbols.add(symbol)
            self._postfix.append(BINARY_LEVELS[level][symbol])
            if level == _COMPARING and self._ahead[-1].text in COMPARISONS:
                raise self._error(
                    "C++ and Python read a < x < b differently; write a < x and x < b"
                )
            if symbol == "%" and self._ahead[-1].text in ("*", "/"):
                raise self._error("ROOT and C++ read a % b * c differently; add brackets")
        self._postfix += [NOT] * negations
        return symbols

    def _unary(self, *, is_exponent: bool = False) -> None:
        signs = []
        while sign := self._accept("-", "+", "!"):
            signs.append(sign)
        self._indexed()
        if not is_exponent and self._accept("^", "**"):
            if "!" in signs:
                raise self._error("!a^b can be read in two ways; add brackets")
            self._unary(is_exponent=True)
            self._postfix.append(POWER)
        unary = {"-": NEGATE, "!": NOT}
        self._postfix += [unary[sign] for sign in reversed(signs) if sign in unary]

    def _indexed(self) -> None:
        first, start = len(self._postfix), self._ahead[-1].position
        self._operand()
        if self._ahead[-1].text != "[":
            return
        array, text = tuple(self._postfix[first:]), self._text[start : self._ahead[-1].position]
        del self._postfix[first:]
        indices = []
        while self._accept("["):
            indices.append(self._index())
            self._expect("]")
        self._postfix.append(Index(array, text, tuple(indices)))

    def _index(self) -> int | EllipsisType | None:
        kind, text, _ = self._ahead[-1]
        if text == "]":
            return None
        if kind == "number" and text.isdigit() and self._ahead[-2].text == "]":
            return int(min(float(self._ahead.pop().text), _MAX_INDEX))
        if text == "-" and self._ahead[-2].kind == "number" and self._ahead[-3].text == "]":
            raise self._error("ROOT does not count from the end; write a[Length$(a)-1]")
        self._choice()
        if self._postfix[-1] in _CONDITIONS:
            raise self._error(CONDITION_AS_INDEX)
        return ...

    def _operand(self) -> None:
        if self._accept("("):
            self._choice()
            self._expect(")")
            return
        if self._ahead[-1].kind not in ("number", "name", "quoted"):
            raise self._unexpected("a name or a number")
        kind, text, _ = self._ahead.pop()
        if kind == "number" and text[:2].lower() == "0x":
            self._postfix.append(constant(int(text, 16)))
        elif kind == "number":
            is_whole = text.isdigit() and len(text) <= 20 and int(text) < 2**64
            self._postfix.append(constant(int(text) if is_whole else float(text)))
        elif kind == "quoted":
            self._postfix.append(text[1:-1])
        elif self._accept("("):
            self._call(text)
        elif text.endswith("$"):
            raise self._error(f"{text} is not supported, except as a function such as Sum$(x)")
        elif text in CONSTANTS:
            self._postfix.append(constant(CONSTANTS[text]))
        else:
            self._postfix.append(text)

    def _call(self, name: str) -> None:
        if name not in FUNCTIONS:
            raise self._error(f"unknown function {name!r}; {suggestion(name, FUNCTIONS)}")
        function = FUNCTIONS[name]
        for index in range(function.arity):
            if index:
                self._expect(",", f"',' ({name} takes {function.arity} arguments)")
            self._choice()
        self._expect(")")
        self._postfix.append(function)

    def _accept(self, *symbols: str) -> str | None:
        return self._ahead.pop().text if self._ahead[-1].text in symbols else None

    def _expect(self, symbol: str, described: str = "") -> None:
        if self._accept(symbol) is None:
            raise self._unexpected(described or repr(symbol))

    def _unexpected(self, expected: str) -> KozaError:
        found = self._ahead[-1].text
        return self._error(f"expected {expected}, found {repr(found) if found else 'the end'}")

    def _error(self, cause: str) -> KozaError:
        shown = self._text if len(self._text) <= 200 else self._text[:200] + "..."
        return KozaError(f"{shown!r}, at character {self._ahead[-1].position + 1}: {cause}")
