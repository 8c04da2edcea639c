import random

import awkward as ak
import numpy as np
import pytest

from koza import KozaError
from koza.model.awkward_arrays import to_awkward
from koza.model.columns import ColumnPlan
from koza.model.expression import Expression
from koza.model.jagged import Jagged
from tests.data.support import run_in_root

NAN = np.nan
EVENTS = {
    "pt": ak.Array([[10, NAN, 30], [], [40]]),
    "link": ak.Array([[2, -1], [0], [1, 0]]),
    "hits": ak.Array([[[1, 2], [], [3]], [], [[7]]]),
    "cell": np.arange(12).reshape(3, 2, 2),
    "met": np.array([1.0, 2.0, 4.0]),
}

N_EVENTS = 40
EVALUATE = """
int n, m, i, j, link[4], order[4]; float x, a[4], c[4], fixed[3], grid[2][3], pairs[4][2];
std::vector<double> v; std::vector<std::vector<float>> nested;
TTree tree("events", "");
tree.Branch("n", &n); tree.Branch("m", &m); tree.Branch("i", &i); tree.Branch("x", &x);
tree.Branch("a", a, "a[n]/F"); tree.Branch("c", c, "c[m]/F");
tree.Branch("link", link, "link[m]/I");
tree.Branch("j", &j); tree.Branch("order", order, "order[n]/I");
tree.Branch("fixed", fixed, "fixed[3]/F"); tree.Branch("grid", grid, "grid[2][3]/F");
tree.Branch("pairs", pairs, "pairs[n][2]/F"); tree.Branch("v", &v); tree.Branch("nested", &nested);
TRandom3 random(1);
auto number = [&] { return random.Rndm() < 0.05 ? NAN : random.Integer(13) / 2. - 2; };
for (int event = 0; event < N_EVENTS; ++event) {
  n = random.Integer(5); m = random.Integer(4); i = int(random.Integer(5)) - 1; x = number();
  j = random.Integer(3); v.resize(n); nested.assign(n, {});
  for (int k = 0; k < 4; ++k) {
    a[k] = number(); c[k] = number(); link[k] = int(random.Integer(4)) - 1;
    pairs[k][0] = number(); pairs[k][1] = number(); order[k] = random.Integer(n);
  }
  for (int k = 0; k < 3; ++k) { fixed[k] = number(); grid[0][k] = number(); grid[1][k] = number(); }
  for (auto& each : v) each = number();
  for (auto& each : nested) for (int k = random.Integer(3); k >= 0; --k) each.push_back(number());
  tree.Fill();
}
std::ifstream texts("expressions.txt");
std::ofstream out("values.f64", std::ios::binary);
auto write = [&](double value) { out.write(reinterpret_cast<char*>(&value), sizeof value); };
gErrorIgnoreLevel = kFatal;
for (std::string text; std::getline(texts, text);) {
  TTreeFormula formula("formula", text.c_str(), &tree);
  if (!formula.GetNdim()) { std::cerr << text; gSystem->Exit(1); }
  for (int event = 0; event < N_EVENTS; ++event) {
    tree.GetEntry(event);
    int count = formula.GetNdata();
    write(count);
    for (int k = 0; k < count; ++k) write(formula.EvalInstance(k));
  }
}
TFile file("events.root", "recreate");
tree.CloneTree()->Write();
""".replace("N_EVENTS", str(N_EVENTS))

NUMBERS = ["x", "i", "2", "a[0]", "a[2]", "v[1]", "c[1]", "fixed[2]", "grid[1][0]", "pairs[1][1]"]
NUMBERS += ["fixed[j]", "grid[1][j]", "a[order[0]]", "v[order[1]]"]
LISTS = [
    ["a", "v", "a[]", "pairs[][1]", "a[order]", "v[order]"],
    ["c", "link"],
    ["fixed", "grid[1]", "grid[0][]"],
]
# Within longer formulas, ROOT may read a neighbour for a negative index, so these are not mixed.
OUTSIDE = [
    "a[i]",
    "v[i]",
    "a[n-1]",
    "a[2*j]",
    "a[-i]",
    "fixed[i]",
    "a[link[0]]",
    "a[link]",
    "v[link]",
]
OUTSIDE_IN = ["{}", "log({})", "({}>1)/2", "Sum$({})", "Length$({})", "Max$({})", "Min$({})"]


def random_text(chance, lists=(), depth=3):
    if not depth or chance.random() < 0.15:
        return chance.choice(lists if lists and chance.random() < 0.6 else NUMBERS)
    if chance.random() < 0.2:
        collection = chance.choice(LISTS)
        x, y = (random_text(chance, collection, depth - 1) for _ in range(2))
        name = chance.choice(["Sum$", "Length$", "Max$", "Min$", "MaxIf$", "MinIf$"])
        return f"{name}({x},{y})" if "If" in name else f"{name}({x})"
    if not lists and chance.random() < 0.2:
        return f"Alt$({random_text(chance, (), depth - 1)},{chance.choice(['x', '-7'])})"
    x, y, z = (random_text(chance, lists, depth - 1) for _ in range(3))
    shapes = [f"log({x})", f"sqrt({x})", f"max({x},{y})", f"({x}?{y}:{z})", f"(!({x}))"]
    return chance.choice(shapes + [f"({x}{sign}{y})" for sign in ("+", "/", ">", "&&", "||", "*")])


def as_list(column):
    return to_awkward(column).tolist()


def test_lists_mean_what_they_mean_to_root(tmp_path):
    import uproot

    chance = random.Random(0)
    texts = [
        *NUMBERS[3:],
        *(outer.format(inner) for outer in OUTSIDE_IN for inner in OUTSIDE),
        *("Alt$(a[i],-7)", "Alt$(a[link[1]],-7)", "i>=0&&i<n&&a[i]>0", "i<0||i>=n||a[i]>0"),
        *(text for collection in LISTS for text in collection),
        *("nested[][0]", "Sum$(nested)", "Length$(nested)", "Max$(nested*v)", "Sum$(nested[][1])"),
        *("Sum$(grid)", "grid[][2]", "Min$(pairs)", "link>=0?a[link]:-1", "Sum$(a)/a"),
        *(random_text(chance, chance.choice([(), *LISTS])) for _ in range(600)),
    ]
    texts = [text for text in texts if Expression(text).columns]
    (tmp_path / "expressions.txt").write_text("\n".join(texts))
    run_in_root(tmp_path, EVALUATE)
    events = uproot.open(tmp_path / "events.root")["events"].arrays(how=dict)
    assert min(ak.num(events["a"])) == 0
    answers = iter(np.fromfile(tmp_path / "values.f64"))
    differing = []
    for text in texts:
        expected = [[next(answers) for _ in range(int(next(answers)))] for _ in range(N_EVENTS)]
        for own, roots in zip(as_list(Expression(text).evaluate(events)), expected, strict=True):
            own = np.atleast_1d(np.float64(own))
            # Where ROOT has no entry, koza has NaN.
            is_same = len(own) == len(roots) and np.allclose(own, roots, 1e-12, 0, equal_nan=True)
            if not (is_same if roots else np.isnan(own).all()):
                differing.append((text, own.tolist(), roots))
                break
    assert not differing, "\n".join(map(str, sorted(differing, key=lambda each: len(each[0]))))


@pytest.mark.parametrize("rules", ["root", "numpy"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pt[0] * -(1 < 2)", [-10, NAN, -40]),
        ("pt[2]", [30, NAN, NAN]),
        ("log(pt[2]) > 0", [1, NAN, NAN]),
        ("met/pt[99999999999999999999]", [NAN] * 3),
        ("Alt$(pt[1],-1)", [NAN, -1, -1]),
        ("Alt$(pt[2],pt[0])", [30, NAN, 40]),
        ("pt[Length$(pt)-1]", [30, NAN, 40]),
        ("pt[link]", [[30, NAN], [NAN], [NAN, 40]]),
        ("!(pt[link] < 35)", [[0, NAN], [NAN], [NAN, 1]]),
        ("link == 2 ? pt[link] : met", [[30, 1], [2], [4, 4]]),
        ("hits[][1]", [[2, NAN, NAN], [], [NAN]]),
        ("hits[0]", [[1, 2], [], [7]]),
        ("hits[0][1]", [2, NAN, NAN]),
        ("hits[link][0]", [[3, NAN], [NAN], [NAN, 7]]),
        ("hits * met", [[[1, 2], [], [3]], [], [[28]]]),
        ("cell[1][0]", [2, 6, 10]),
        ("cell[0][2]", [NAN] * 3),
        ("Alt$((pt/met)[0],0)", [10, 0, 10]),
        ("(pt[link])[1] > 0", [NAN, NAN, 1]),
    ],
)
def test_a_missing_element_is_nan_and_never_a_neighbour(text, expected, rules):
    expression = Expression(text, rules)
    np.testing.assert_equal(as_list(column := expression.evaluate(EVENTS)), expected)
    empty = expression.evaluate({name: values[:0] for name, values in EVENTS.items()})
    assert (len(empty), type(empty), empty.dtype) == (0, type(column), column.dtype)


def test_by_numpys_rules_an_index_that_finds_nothing_is_like_any_missing_element():
    def values(text):
        return as_list(Expression(text, "numpy").evaluate(EVENTS))

    assert values("Alt$(pt[link],0)") == [[30, 0], [0], [0, 40]]
    assert values("Sum$(pt[link])") == [30, 0, 40]
    assert values("Length$(pt) > 2 ? pt[2] : -1") == [30, -1, -1]


def test_numpys_rules_keep_float32():
    pt = Jagged.of_counts(np.array([1, 0]), np.float32([3]))
    for text in ("log(pt[0])", "Alt$(pt[0],-999.5)", "pt*2"):
        assert Expression(text, "numpy").evaluate({"pt": pt}).dtype == np.float32


def test_by_numpys_rules_reductions_give_the_bits_that_awkward_gave_in_training():
    chance = np.random.default_rng(0)
    counts = 1 + chance.poisson(6, 200)
    pt = ak.unflatten(np.float32(chance.exponential(30, counts.sum())), counts)
    ht = ak.sum(pt, axis=1)
    for text, expected in {
        "Sum$(pt)": ht,
        "log(Max$(pt)/Sum$(pt))": np.log(ak.max(pt, axis=1) / ht),
        "Sum$(pt)/Length$(pt)": ht / counts,
        "Sum$(pt*(pt > 30))": ak.sum(pt[pt > 30], axis=1),
    }.items():
        assert Expression(text, "numpy").evaluate({"pt": pt}).tolist() == expected.tolist()


def test_a_column_that_is_called_like_an_element_comes_first():
    flat = {"cell[0]": np.array([5.0]), "cell": np.array([[1.0, 2.0]])}
    assert Expression("cell[0] + cell[1]").evaluate(flat) == [7]
    assert ColumnPlan(["Alt$(CELL[0],0)"], flat, "numpy").stored == {"CELL[0]": "cell[0]"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pt + log(link)", "'pt' and 'link' are of different collections"),
        ("MaxIf$(pt, link > 0)", "'pt' and 'link' are of different collections"),
        ("met[0]", "'met' has one number an event"),
        ("pt[0][0]", "'pt' has one list an event"),
        ("hits[][link]", "cannot follow"),
        ("pt[hits]", "cannot be indices"),
        ("pt[pt > 20]", "a condition in square brackets"),
        ("pt[(pt > 20) & (pt < 40)]", "a condition in square brackets"),
        ("Each$(pt, link)", "'pt' and 'link' are of different collections"),
        ("pt[isnan(pt)]", "a condition in square brackets"),
        ("pt[-1]", "does not count from the end"),
        ("pt[0", "expected '\\]'"),
        ("Alt$(pt,0)", "only among single numbers"),
        ("pt / Alt$(pt[0],1)", "only among single numbers"),
        ("pt + Iteration$", "Iteration\\$ is not supported"),
        ("pt[" * 60 + "0" + "]" * 60, "levels of nesting"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals(text, message):
    with pytest.raises(KozaError, match=message):
        Expression(text).evaluate(EVENTS)
