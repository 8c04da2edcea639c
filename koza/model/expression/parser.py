"""The parser turns an expression's text into instructions in postfix order."""

import re
from typing import NamedTuple

from koza.errors import KozaError, suggestion
from koza.model.expression.operations import (
    BINARY_LEVELS,
    CHOOSE,
    COMPARISONS,
    CONSTANTS,
    FUNCTIONS,
    NEGATE,
    NOT,
    POWER,
    Operation,
    constant,
)
from koza.model.limits import MAX_EXPRESSION_LENGTH, MAX_EXPRESSION_NESTING

Instruction = str | Operation  # push a column, or replace an operation's operands with its result

_TOKEN = re.compile(
    r"""(?P<number> (\d+\.?\d*|\.\d+) ([eE][-+]?\d+)? )
      | (?P<symbol> (and|or|not)\b | && | \|\| | \*\* | [<>=!]= | [-+*/%^<>!&|?:,()] )
      | (?P<name>   [^\W\d]\w* ((\.|::)\w+ | \[\d+\])* )
      | (?P<quoted> `[^`]+` )
      | (?P<other>  \S )""",
    re.VERBOSE,
)
_COMPARING = BINARY_LEVELS.index(COMPARISONS)


class _Token(NamedTuple):
    kind: str | None
    text: str
    position: int


def parse(text: str) -> list[Instruction]:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise KozaError(
            f"an expression may have {MAX_EXPRESSION_LENGTH:,} characters, not {len(text):,}"
        )
    return _Parser(text).whole()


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

    def _binary(self, level: int) -> None:
        if level == len(BINARY_LEVELS):
            self._unary()
            return
        # Python's `not` takes a whole comparison, unlike `!`.
        negations = 0
        while level == _COMPARING and self._accept("not"):
            negations += 1
        self._binary(level + 1)
        while symbol := self._accept(*BINARY_LEVELS[level]):
            self._binary(level + 1)
            self._postfix.append(BINARY_LEVELS[level][symbol])
            if level == _COMPARING and self._ahead[-1].text in COMPARISONS:
                raise self._error(
                    "C++ and Python read a < x < b differently; write a < x and x < b"
                )
            if symbol == "%" and self._ahead[-1].text in ("*", "/"):
                raise self._error("ROOT and C++ read a % b * c differently; add brackets")
        self._postfix += [NOT] * negations

    def _unary(self, *, is_exponent: bool = False) -> None:
        signs = []
        while sign := self._accept("-", "+", "!"):
            signs.append(sign)
        self._operand()
        if not is_exponent and self._accept("^", "**"):
            if "!" in signs:
                raise self._error("!a^b can be read in two ways; add brackets")
            self._unary(is_exponent=True)
            self._postfix.append(POWER)
        unary = {"-": NEGATE, "!": NOT}
        self._postfix += [unary[sign] for sign in reversed(signs) if sign in unary]

    def _operand(self) -> None:
        if self._accept("("):
            self._choice()
            self._expect(")")
            return
        if self._ahead[-1].kind not in ("number", "name", "quoted"):
            raise self._unexpected("a name or a number")
        kind, text, _ = self._ahead.pop()
        if kind == "number":
            is_whole = text.isdigit() and len(text) <= 20 and int(text) < 2**64
            self._postfix.append(constant(int(text) if is_whole else float(text)))
        elif kind == "quoted":
            self._postfix.append(text[1:-1])
        elif self._accept("("):
            self._call(text)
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
