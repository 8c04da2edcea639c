"""A header's `score` computes the variables as koza does in Python."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import koza
from koza.errors import KozaError
from koza.formats.cpp.spec import MAX_COLUMNS
from koza.model import Graph, Variable
from koza.model.building import input_row, take
from koza.model.expression import Expression
from koza.model.expression.operations import FUNCTIONS, Operation
from koza.model.jagged import Jagged, per_object
from koza.model.switch import Switch
from tests.formats.cpp import formulas
from tests.formats.cpp.formulas import TYPES, is_variable, random_formula, showing
from tests.formats.cpp.programs import SANITIZED, run_cpp, write
from tests.support import assert_same_scores, names, random_forest, random_network

RULES = "numpy", "root"


def cpp_type(column):
    if isinstance(column, Jagged):
        return f"std::vector<{cpp_type(column.values)}>"
    return TYPES["b" if column.dtype == bool else column.dtype.str[1:]]


def event_bytes(column, event):
    if not isinstance(column, Jagged):
        return column[event].tobytes()
    items = range(*column.offsets[event : event + 2])
    return np.int64(len(items)).tobytes() + b"".join(event_bytes(column.values, i) for i in items)


def score_in_cpp(folder, models, columns, **build):
    """Give each model's scores, with one row an event or an object, as `predict` does."""
    n_events, calls, used = len(next(iter(columns.values()))), [], {}
    for name, model in models.items():
        write(model, folder / f"{name}.h")
        listed = re.search(r"column_names = \{(.*?)\};", (folder / f"{name}.h").read_text(), re.S)
        used[name] = given = {each: columns[each] for each in re.findall('"(.*)"', listed[1])}
        content = (event_bytes(each, e) for e in range(n_events) for each in given.values())
        (folder / f"{name}.events").write_bytes(b"".join(content))
        calls.append(
            f'score_file<{", ".join(map(cpp_type, given.values()))}>("{folder / name}", {n_events},'
            f" [](const auto&... columns) {{ return {name}::score(columns...); }});"
        )
    includes = [f'#include "{name}"' for name in (*(f"{each}.h" for each in models), "columns.hpp")]
    run_cpp(folder, "\n".join([*includes, "int main() {", *calls, "}\n"]), **build)
    return {
        name: by_row(np.fromfile(folder / f"{name}.scores"), model, columns)
        for name, model in models.items()
    }


def by_row(scores, model, columns):
    """An event's scores come output by output."""
    offsets = computed(model, columns)[1]
    if offsets is None:
        return scores.reshape(-1, model.n_outputs)
    events = np.split(scores, offsets[1:-1] * model.n_outputs)
    return np.vstack([each.reshape(model.n_outputs, -1).T for each in events])


def computed(model, columns):
    rules = model.expression_rules
    return per_object({each: Expression(each, rules).evaluate(columns) for each in model.variables})


def differing(model, scores, columns, last_bits=0):
    def agrees(actual, expected):
        # float16 comes as float32, in which its last bits are all 0.
        is_half = expected.dtype == np.float32 and not (expected.view(np.uint32) % 2**13).any()
        step = np.finfo(np.float16 if is_half else np.result_type(expected, np.float32)).eps
        return np.allclose(actual, expected, last_bits * step, 0, equal_nan=True)

    pairs = zip(scores.T, computed(model, columns)[0].items(), strict=True)
    return [name for actual, (name, expected) in pairs if not agrees(actual, expected)]


def random_variables(random, forms, columns, rules, count):
    leaves, found = [*columns, *formulas.CONSTANTS], {}
    while len(found) < count:
        if is_variable(text := random_formula(random, forms, leaves, 3), columns, rules):
            found[text] = None
    return list(found)


@pytest.mark.parametrize(
    ("rules", "seed", "build"),
    [("numpy", 0, {"compiler": "clang++", "flags": SANITIZED}), ("root", 1, {})],
)
def test_random_expressions_of_any_types_give_the_same_bits(tmp_path, rules, seed, build):
    random = np.random.default_rng(seed)
    columns = formulas.random_columns(random, 150)
    flat = {name: each for name, each in columns.items() if not isinstance(each, Jagged)}
    forms = formulas.EXACT + formulas.OF_LISTS * 3
    models = {
        "events": showing(random_variables(random, formulas.EXACT, flat, rules, 50), rules),
        "jets": showing(random_variables(random, forms, columns, rules, 50), rules),
    }
    for name, scores in score_in_cpp(tmp_path, models, columns, **build).items():
        assert differing(models[name], scores, columns) == []


def test_every_function_follows_both_rules_to_its_last_bits(tmp_path):
    random = np.random.default_rng(0)
    columns = formulas.random_columns(random, 100)
    leaves = [f"x_{each}" for each in ("b", "u1", "i2", "u2", "f4", "f8")]
    calls = [
        f"{name}({', '.join(random.choice(leaves, function.arity))}) + 0 * x_u1"
        for name, function in FUNCTIONS.items()
        if isinstance(function, Operation)
    ]
    models = {
        rules: showing([each for each in calls if is_variable(each, columns, rules)], rules)
        for rules in RULES
    }
    assert models["root"].n_inputs == len(calls)
    for name, scores in score_in_cpp(tmp_path, models, columns, compiler="clang++").items():
        assert differing(models[name], scores, columns, last_bits=4) == []


ON_CUTS = [
    *("log(pt)", "exp(-pt/50)", "tanh(log(pt/mass))", "(log10(pt) - 1.5)/0.3", "pt^0.3"),
    *("abs(log(mass/40))", "cosh(eta)", "cos(eta)", "log(n)", "Alt$(log(jets)[0], -1)"),
]


def test_no_event_on_a_cut_is_moved_by_the_c_library(tmp_path, monkeypatch):
    """XGBoost's cuts are values of its training events. A rough library makes sure of a miss."""
    random = np.random.default_rng(0)
    columns = {
        "pt": random.uniform(20, 200, 300).astype(np.float32),
        "mass": random.uniform(5, 90, 300),
        "eta": random.uniform(-3, 3, 300).astype(np.float32),
        "n": random.integers(1, 300, 300, np.int16),
        "jets": Jagged.of_counts(np.arange(300) % 2, random.uniform(20, 90, 150)),
    }
    models, expected = {}, {}
    for name, rules, steps in [("plain", "numpy", []), ("scaled", "root", [StandardScaler()])]:
        events = np.column_stack([Expression(each, rules).evaluate(columns) for each in ON_CUTS])
        bdt = make_pipeline(*steps, XGBRegressor(n_estimators=30, n_jobs=1))
        expected[name] = bdt.fit(events, random.normal(size=300)).predict(events)
        model = koza.load(bdt, variables=ON_CUTS, **{"dtype": "float64"} if steps else {})
        models[name] = replace(model, origin=replace(model.origin, trained_in_root=rules == "root"))
    # As the branch of a graph's switch, the forest is not the whole model.
    row, plain = input_row(len(ON_CUTS)), models["plain"]
    models["branch"] = Graph.like(plain, Switch((take(row, 0) * 0.0, row), (plain,)))
    expected["branch"] = expected["plain"]
    for function in "log", "log10", "exp", "cos", "cosh", "tanh", "power":
        monkeypatch.setitem(koza.model.functions.FUNCTIONS, function, rough(function))
    for name, scores in score_in_cpp(tmp_path, models, columns, flags=["-ffast-math"]).items():
        assert_same_scores(scores, expected[name][:, None], 1e-5)


def rough(function):
    row = koza.model.functions.FUNCTIONS[function]
    return row._replace(cpp=f"{row.cpp} * (1 - 1e-6)")


def test_a_model_that_keeps_doubles_gets_them_and_another_gets_floats(tmp_path):
    variables = tuple(map(Variable, ["x_f8 / 3", "x_i4", "j_f4", "x_u1"]))
    columns = formulas.random_columns(np.random.default_rng(0), 100)
    columns["x_f8"] = np.nan_to_num(columns["x_f8"], posinf=np.nan, neginf=np.nan)
    columns["j_f4"].values[np.isinf(columns["j_f4"].values)] = 0
    models = {
        "forest": random_forest(n_outputs=3, inputs=variables),
        "network": random_network(inputs=variables, takes_doubles=True),
        "rounding": replace(showing([each.name for each in variables]), takes_doubles=False),
    }
    for name, scores in score_in_cpp(tmp_path, models, columns, compiler="clang++").items():
        expected = models[name].predict(computed(models[name], columns)[0])
        np.testing.assert_allclose(scores, expected, 0, 1e-5 * (name != "rounding"))


PROGRAM = """
#include <iostream>
#include "folded.h"
#include "odd.h"

template <class Call>
void attempt(Call call) {
  try {
    std::cout << call() << "\\n";
  } catch (const std::invalid_argument& error) {
    std::cout << error.what() << "\\n";
  }
}

int main() {
  std::cout.precision(17);
  const std::array<float, 2> two = {0.5f, 1.5f};
  const std::vector<short> three = {1, 2, 3};
  const double plain[] = {0.5, 1.5};
  attempt([&] { return folded::score(two, plain, 1.0L, true, (1ull << 63) + 1)[1]; });
  attempt([&] { return folded::score(1.5, 1.5, 1, 1, three)[1]; });
  attempt([&] { return folded::score(1.5, 1.5, 1, 1, 3.0f); });
  attempt([&] { return folded::score(std::vector<float>(), 1, 1, 1, 1).size(); });
  attempt([&] { return folded::score(two, 1, three, 1, 1)[0]; });
  attempt([&] { return folded::score(1, 1, 1, 1, -1); });
  attempt([&] { return folded::score(1, 1, 1, 1, 16777216.0f); });
  attempt([&] { return odd::score(1, 2, 3, 4, std::uint8_t{5})[0]; });
  attempt([&] { return odd::score(1, 2, 3, 4, 5)[4]; });
  for (const char* name : odd::column_names) std::cout << name << "\\n";
  std::cout << folded::expression << "\\n";
}
"""
ODD = ["jet pt", '"); exit(1); /* \\', "class", "2", "Jets.n + 300"]


def test_folds_odd_names_and_bad_events(tmp_path):
    folds = [random_forest(seed) for seed in range(2)]
    write(folds, tmp_path / "folded.h", fold_by="event")
    assert "'jet pt'" in write(showing(ODD), tmp_path / "odd.h").notes[-1]
    lines = run_cpp(tmp_path, PROGRAM, compiler="clang++").splitlines()
    expected = [folds[i].predict(np.array([[1.5, 1.5, 1, 1]])).item() for i in (1, 0, 1)]
    assert list(map(float, lines[:3])) == pytest.approx(expected, abs=1e-12)
    assert lines[3:-1] == [
        "0",
        "folded::score: 'x0' and 'x2' are of different collections: an event has 2 of one and 3 of "
        "the other",
        "folded::score: -1 is no event number",
        "folded::score: 16777216.000000 is no exact event number; store event numbers as integers",
        "odd::score: the constant 300 does not fit the type of its column",
        "305",
        *ODD[:4],
        "Jets.n",
    ]
    assert lines[-1].endswith("(x0, x1, x2, x3, event)")


def test_wrong_calls_do_not_compile_and_say_why(tmp_path, monkeypatch):
    monkeypatch.setattr("koza.scorers.process._LINES_SHOWN", 1000)
    write(showing(["a[0]", "b"]), tmp_path / "small.h")
    assert "call predict" in write(showing(names(MAX_COLUMNS + 1)), tmp_path / "wide.h").notes[-1]
    calls = {
        "small::score(list)": "one argument for each",
        "small::score(list, 1, 2)": "one argument for each",
        "small::score(1, 2)": "an index too many",
        "small::score(list, std::vector{list, list})": "a list for each object",
        'small::score(list, std::string("b"))': "must hold numbers",
        "wide::score(1)": f"up to {MAX_COLUMNS} columns",
    }
    body = "".join(f"void call{i}() {{ {call}; }}\n" for i, call in enumerate(calls))
    source = f'#include "small.h"\n#include "wide.h"\nstd::vector<int> list;\n{body}'
    with pytest.raises(KozaError) as refusal:
        run_cpp(tmp_path, source, flags=["-fsyntax-only", "-fno-exceptions"])
    failures = re.findall("static assertion failed: (.*)", str(refusal.value))
    for cause in calls.values():
        assert sum(cause in each for each in failures) >= list(calls.values()).count(cause)
