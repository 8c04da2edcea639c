"""An expression's operators and functions are spelled here with the rows of `FUNCTIONS`.

TTreeFormula's own functions avoid NaN and infinity: `1/0` and `log(0)` are 0, and `sqrt(-4)` is 2.
A model that TMVA trained saw those values, so ROOT's rules keep them.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Call = Callable[..., Any]
"""This applies a function by its name, either to arrays or to the nodes of a graph."""

Meaning = str | Callable[..., Any]
"""A meaning is the name of a function, or a formula that takes a `Call` and the operands."""


class Operation(NamedTuple):
    numpy: Meaning
    arity: int = 1
    root: Meaning | None = None  # where ROOT's rules differ


ReductionKind = Literal["sum", "count", "max", "min"]


class Reduction(NamedTuple):
    """A reduction makes one number of an event's list. A second operand chooses the elements."""

    kind: ReductionKind
    arity: int = 1


def constant(value: float) -> Operation:
    return Operation(lambda _: value, 0)


def _zero_where(function: str, is_outside: Callable[[Call, Any], Any]) -> Operation:
    return Operation(function, 1, lambda f, x: f("where", is_outside(f, x), 0, f(function, x)))


def _beyond_one(f: Call, x: Any) -> Any:
    return f("less", 1, f("abs", x))


def _not_positive(f: Call, x: Any) -> Any:
    return f("logical_not", f("less", 0, x))


def _root_exp(f: Call, x: Any) -> Any:
    return f("where", f("less", x, -700), 0, f("exp", f("minimum", x, 700)))


def _root_atan2(f: Call, y: Any, x: Any) -> Any:
    side = f("where", f("less", 0, y), math.pi / 2, -math.pi / 2)
    on_axis = f("where", f("equal", y, 0), 0, side)
    return f("where", f("equal", x, 0), on_axis, f("arctan2", y, x))


def _round(f: Call, x: Any) -> Any:
    """Round halves away from zero, as C does."""
    is_half = f("equal", f("abs", f("subtract", x, f("trunc", x))), 0.5)
    return f("where", is_half, f("add", x, f("copysign", 0.5, x)), f("round", x))


def _is_finite(f: Call, x: Any) -> Any:
    return f("less", f("abs", x), math.inf)


def _angle_from(low: float) -> Operation:
    """Bring an angle into the turn that starts at `low`."""

    def wrapped(f: Call, x: Any) -> Any:
        turns = f("floor", f("divide", f("subtract", x, low), math.tau))
        is_inside = f("logical_and", f("less_equal", low, x), f("less", x, low + math.tau))
        return f("where", is_inside, x, f("subtract", x, f("multiply", turns, math.tau)))

    return Operation(wrapped)


NEGATE = Operation("negative")
NOT = Operation("logical_not")
CHOOSE = Operation("where", 3)
POWER = Operation("power", 2)
OR, AND = Operation("logical_or", 2), Operation("logical_and", 2)
ALTERNATIVE = Operation("Alt$", 2)  # no row: the walk knows where an element is missing
EACH = Operation(lambda f, objects, x: f("where", objects, x, x), 2)  # which only broadcasts
_ATAN2 = Operation("arctan2", 2, _root_atan2)

COMPARISONS = {
    "==": Operation("equal", 2),
    "!=": Operation(lambda f, a, b: f("logical_not", f("equal", a, b)), 2),
    "<": Operation("less", 2),
    "<=": Operation("less_equal", 2),
    ">": Operation(lambda f, a, b: f("less", b, a), 2),
    ">=": Operation(lambda f, a, b: f("less_equal", b, a), 2),
}

SHIFTS = {"<<": Operation("left_shift", 2), ">>": Operation("right_shift", 2)}

# From the loosest to the tightest.
BINARY_LEVELS = (
    {"||": OR, "or": OR},
    {"&&": AND, "and": AND},
    {"|": Operation("bitwise_or", 2)},
    {"&": Operation("bitwise_and", 2)},
    COMPARISONS,
    SHIFTS,
    {"+": Operation("add", 2), "-": Operation("subtract", 2)},
    {
        "*": Operation("multiply", 2),
        "/": Operation(
            "divide", 2, lambda f, a, b: f("where", f("equal", b, 0), 0, f("divide", a, b))
        ),
        "%": Operation("remainder", 2, "integer_remainder"),
    },
)

FUNCTIONS: dict[str, Operation | Reduction] = {
    **{
        name: Operation(name)
        for name in ("abs", "sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil")
    },
    **{name: Operation(name) for name in ("log2", "log1p", "expm1", "erf", "isnan", "isinf")},
    "hypot": Operation("hypot", 2),
    "round": Operation(_round),
    "std::abs": Operation("abs"),
    "fabs": Operation("abs"),
    "sqrt": Operation("sqrt", 1, lambda f, x: f("sqrt", f("abs", x))),
    "sq": Operation("square"),
    "pow": POWER,
    "exp": Operation("exp", 1, _root_exp),
    "log": _zero_where("log", _not_positive),
    "log10": _zero_where("log10", _not_positive),
    "asin": _zero_where("arcsin", _beyond_one),
    "acos": _zero_where("arccos", _beyond_one),
    "atan": Operation("arctan"),
    "atan2": _ATAN2,
    "asinh": Operation("arcsinh"),
    "acosh": _zero_where("arccosh", lambda f, x: f("less", x, 1)),
    "atanh": _zero_where("arctanh", _beyond_one),
    "min": Operation("minimum", 2, lambda f, a, b: f("where", f("less", b, a), b, a)),
    "max": Operation("maximum", 2, lambda f, a, b: f("where", f("less", a, b), b, a)),
    "fmod": Operation("fmod", 2),
    "int": Operation("trunc"),
    "sign": Operation("sign", 1, lambda f, x: f("where", f("less", x, 0), -1, 1)),
    **{
        f"TMath::{name}": Operation(name.lower())
        for name in "Abs Sqrt Exp Log Log2 Log10 Sin Cos Tan SinH CosH TanH Floor Ceil".split()  # noqa: SIM905
    },
    "TMath::Erf": Operation("erf"),
    "TMath::ASinH": Operation("arcsinh"),
    "TMath::ACosH": Operation("arccosh"),
    "TMath::ATanH": Operation("arctanh"),
    "TMath::Nint": Operation("round"),
    "TMath::IsNaN": Operation("isnan"),
    "TMath::Finite": Operation(_is_finite),
    "TMath::Sq": Operation("square"),
    "TMath::Power": POWER,
    "TMath::ASin": Operation("arcsin"),
    "TMath::ACos": Operation("arccos"),
    "TMath::ATan": Operation("arctan"),
    "TMath::ATan2": _ATAN2,
    "TMath::Hypot": Operation("hypot", 2),
    "TMath::Min": Operation(lambda f, a, b: f("where", f("less_equal", a, b), a, b), 2),
    "TMath::Max": Operation(lambda f, a, b: f("where", f("less_equal", b, a), a, b), 2),
    "TMath::Sign": Operation("copysign", 2),
    "TMath::Pi": constant(math.pi),
    "TMath::TwoPi": constant(math.tau),
    "TMath::PiOver2": constant(math.pi / 2),
    "TMath::PiOver4": constant(math.pi / 4),
    "TMath::InvPi": constant(1 / math.pi),
    "TMath::DegToRad": constant(math.pi / 180),
    "TMath::RadToDeg": constant(180 / math.pi),
    "TMath::E": constant(math.e),
    "TMath::Ln10": constant(math.log(10)),
    "TMath::Sqrt2": constant(math.sqrt(2)),
    "TVector2::Phi_mpi_pi": _angle_from(-math.pi),
    "TVector2::Phi_0_2pi": _angle_from(0.0),
    "Alt$": ALTERNATIVE,
    "Each$": EACH,
    "Sum$": Reduction("sum"),
    "Length$": Reduction("count"),
    "Max$": Reduction("max"),
    "Min$": Reduction("min"),
    "MaxIf$": Reduction("max", 2),
    "MinIf$": Reduction("min", 2),
}

CONSTANTS = {"pi": math.pi, "true": 1.0, "false": 0.0, "True": 1.0, "False": 0.0}
