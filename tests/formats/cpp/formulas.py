"""These make columns of every type, expressions over them, and a model that shows their values."""

import numpy as np

from koza.errors import KozaError
from koza.model import Graph, Missing, Origin, Variable
from koza.model.building import input_row
from koza.model.expression import Expression
from koza.model.jagged import Jagged
from koza.model.operators import apply

TYPES = {
    "b": "bool",
    **{f"i{size}": f"std::int{8 * size}_t" for size in (1, 2, 4, 8)},
    **{f"u{size}": f"std::uint{8 * size}_t" for size in (1, 2, 4, 8)},
    "f4": "float",
    "f8": "double",
}
_BINARY = [f"({{}} {sign} {{}})" for sign in "+ - * / % < <= == != > && || & | << >>".split()]  # noqa: SIM905
EXACT = [
    *_BINARY,
    *(f"{name}({{}}, {{}})" for name in ("min", "max", "fmod", "TMath::Min", "TMath::Sign")),
    *(f"{name}({{}})" for name in ("abs", "sqrt", "sq", "floor", "ceil", "int", "sign", "round")),
    *("(-{})", "(!{})", "isnan({})", "isinf({})", "({} ? {} : {})", "({}^2)"),
]
OF_LISTS = [
    *("Sum$({})", "Length$({})", "Max$({})", "Min$({})", "MaxIf$({}, {})", "Alt$({}, {})"),
    *("({})[0]", "({})[2]", "({})[index]", "({})[indices]", "({})[indices[1]]"),
    *("Alt$(({})[1], -999)", "({})[][1]", "({})[1][index]"),
]
CONSTANTS = ["0", "1", "2", "3", "100", "0.1", "2.5", "(-1)", "(1 < 2)"]


def random_numbers(random, dtype, count):
    """Mostly small numbers, with the type's extremes among them."""
    if dtype == "b":
        return random.random(count) < 0.5
    if dtype[0] == "f":
        small, ends = random.normal(1, 3, count), [0, 1, -1, 2.5, np.nan, np.inf, -np.inf, 1e9]
    else:
        limits = np.iinfo(dtype)
        small = random.integers(max(limits.min, -5), 9, count)
        ends = [limits.min, limits.max, limits.max - 1]
    rare = random.choice(np.array(ends, dtype), count)
    return np.where(random.random(count) < 0.2, rare, small.astype(dtype))


def random_columns(random, n_events):
    """An event has x_TYPE, its jets have j_TYPE, and each jet has a list of `tracks`."""
    counts = random.integers(0, 4, n_events)
    n_jets = counts.sum()
    n_tracks = random.integers(0, 4, n_jets)
    tracks = Jagged.of_counts(n_tracks, random_numbers(random, "f4", n_tracks.sum()))
    return {
        **{f"x_{each}": random_numbers(random, each, n_events) for each in TYPES},
        **{
            f"j_{each}": Jagged.of_counts(counts, random_numbers(random, each, n_jets))
            for each in TYPES
        },
        "index": random.integers(-1, 4, n_events, np.int32),
        "indices": Jagged.of_counts(counts, random.integers(-1, 4, n_jets, np.int16)),
        "tracks": Jagged.of_counts(counts, tracks),
    }


def random_formula(random, forms, leaves, depth):
    if depth == 0 or random.random() < 0.15:
        return str(random.choice(leaves))
    form = str(random.choice(forms))
    return form.format(*(random_formula(random, forms, leaves, depth - 1) for _ in range(3)))


def is_variable(text, columns, rules):
    """Tell whether koza gives a number an event or a jet for this."""
    try:
        expression = Expression(text, rules)
        values = expression.evaluate(columns)
    except KozaError:
        return False
    return bool(expression.columns) and not isinstance(getattr(values, "values", None), Jagged)


def showing(variables, rules="numpy"):
    """Make a model whose scores are its variables."""
    row = input_row(len(variables))
    return Graph.of(
        apply("maximum", row, row),  # a product would become a layer, which spreads NaN
        inputs=tuple(map(Variable, variables)),
        origin=Origin("tests", "1", "identity", trained_in_root=rules == "root"),
        missing=Missing.routed(len(variables), learned=False),
        takes_doubles=True,
    )
