import itertools
import random

import numpy as np
import pytest

from koza import KozaError
from koza.data import Expression, write_events
from koza.model.expression.operations import FUNCTIONS
from tests.data.support import run_in_root

EDGES = [0, -0.0, 1, -1, 2, -2.5, 0.3, 705, -800, np.nan, np.inf]
A, B = np.array(list(itertools.product(EDGES, EDGES))).T
I_, J, K = np.random.default_rng(0).integers([-9, 1, 1], [9, 5, 30], (len(A), 3), np.int32).T
COLUMNS = {"a": A, "b": B, "i": I_, "j": J, "k": K, "f": np.float32(K / 7)}
OPERATORS = ["||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "^"]

EVALUATE = """
TFile file("events.root");
auto tree = file.Get<TTree>("events");
std::ifstream texts("expressions.txt");
std::ofstream out("values.f64", std::ios::binary);
for (std::string text; std::getline(texts, text);) {
  TTreeFormula formula("formula", text.c_str(), tree);
  for (Long64_t event = 0; event < tree->GetEntries(); ++event) {
    tree->GetEntry(event);
    double value = formula.GetNdata() && formula.GetNdim() ? formula.EvalInstance() : -12345;
    out.write(reinterpret_cast<char*>(&value), sizeof value);
  }
}
"""


def random_text(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice(["i", "j", "k", "2", "0.5"])
    x, y, z = (random_text(chance, depth - 1) for _ in range(3))
    shapes = [f"({x})", f"(-{x})", f"!({x})", f"abs({x})", f"max({x},{y})", f"({x}?{y}:{z})"]
    return chance.choice(shapes + [x + chance.choice(OPERATORS) + y] * 8)


def call_of(name):
    """ROOT never finishes turning an infinite angle, and has no whole number for NaN."""
    operands = ["i*f"] if "Phi" in name or "Nint" in name else "ab"[: FUNCTIONS[name].arity]
    return f"{name}({','.join(operands)})"


def is_accepted(text):
    try:
        return bool(Expression(text).columns)
    except KozaError:
        return False


def test_it_means_what_it_means_to_root(tmp_path):
    chance = random.Random(0)
    pairs = itertools.product([*OPERATORS, "&", "|", ">>"], repeat=2)
    generated = [f"k{p}j{q}(j+1)" for p, q in pairs] + [random_text(chance) for _ in range(400)]
    texts = [
        *(call_of(name) for name in FUNCTIONS if name not in ("int", "Each$")),
        *(f"{name}(pi*i)" for name in FUNCTIONS if "Phi" in name),
        *("k<<j", "k>>j", "(k>>j)&1", "k&1<<j", "k>>1==j", "j<(k>>2)", "k|0x1F", "round(i/2)"),
        "TMath::Nint(i/2)",
        *(f"a{operator}b" for operator in OPERATORS),
        *("int(i/j)", "i%j", "f%j", "k*j%3", "k%j+1", "k+i%j", "i&j", "-i^2", "i**2", "2^-j*3"),
        *("!i+1", "!i==j", "i*-j", "i--j", "i>0?1:j>2?2:3", "f*f/3", "pi*1.e-2+.5*i"),
        *filter(is_accepted, generated),
    ]
    assert len(texts) > 450
    write_events(tmp_path / "events.root", COLUMNS)
    (tmp_path / "expressions.txt").write_text("\n".join(texts))
    run_in_root(tmp_path, EVALUATE)
    answers = np.fromfile(tmp_path / "values.f64").reshape(len(texts), -1)
    differing = [
        text
        for text, answer in zip(texts, answers, strict=True)
        if not np.allclose(Expression(text).evaluate(COLUMNS), answer, 1e-12, 0, equal_nan=True)
    ]
    assert not differing, " ".join(differing)


def test_a_selection():
    selection = Expression("not pt <= 25 and abs(eta) < 2.5 or `b-tag` == 1 and pt > 1")
    assert selection.columns == ["pt", "eta", "b-tag"]
    passed = selection.evaluate(
        {"pt": [30, 30, 9, 9], "eta": [-1, -3, 0, 0], "b-tag": [0, 0, 0, 1]}
    )
    np.testing.assert_array_equal(passed, np.array([True, False, False, True]), strict=True)


def test_event_numbers_stay_integers():
    numbers = np.uint64([2**64 - 1, 2**53 + 1, 2**53 + 2])
    assert Expression("n % 2").evaluate({"n": numbers}).tolist() == [1, 1, 0]
    assert Expression("n & 1").evaluate({"n": numbers}).tolist() == [1, 1, 0]
    assert Expression(f"n == {2**53 + 1}").evaluate({"n": numbers}).tolist() == [False, True, False]
    assert Expression(f"n > {2**53}").evaluate({"n": numbers}).all()


def test_a_long_sum_needs_no_recursion():
    assert Expression("+".join("x" * 5000)).evaluate({"x": [1]}) == [5000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a name or a number, found the end"),
        ("pt = 25", "character 4: expected an operator, found '='"),
        ("log(pt", "expected '\\)'"),
        ("max(pt)", "max takes 2 arguments"),
        ("sqr(pt)", "did you mean 'sqrt'"),
        ("__import__('os').getcwd()", "unknown function '__import__'"),
        ("1 << n + 1", "in brackets"),
        ("n >> 1 >> 1", "in brackets"),
        ("20 < pt < 50", "write a < x and x < b"),
        ("n % 2 * 3", "add brackets"),
        ("!a^2", "add brackets"),
        ("(" * 51 + "x" + ")" * 51, "levels of nesting"),
        ("x+" * 5000 + "x", "10,000 characters"),
        ("ptt > 1", "did you mean 'pt'"),
        ("kind > 1", "does not hold numbers"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals(text, message):
    with pytest.raises(KozaError, match=message):
        Expression(text).evaluate({"pt": [1.0], "kind": ["s"]})
