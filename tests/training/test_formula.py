import pytest

from koza import KozaError
from koza.training.formula import Formula, quoted
from tests.support import AWKWARD_NAMES

COLUMNS = ["pt", "bottom", "eta", "jet1_b-tag", "jet mass", "w"]


@pytest.mark.parametrize(
    ("text", "targets", "inputs", "weight"),
    [
        ("bottom ~ *", ["bottom"], ["pt", "eta", "jet1_b-tag", "jet mass", "w"], None),
        ("bottom~*-eta|w", ["bottom"], ["pt", "jet1_b-tag", "jet mass"], "w"),
        (" bottom + pt ~ w +\n eta ", ["bottom", "pt"], ["w", "eta"], None),
        ("bottom ~ * - `jet1_b-tag` - jet mass - w", ["bottom"], ["pt", "eta"], None),
        ("bot tom ~ jetmass + PT", ["bottom"], ["jet mass", "pt"], None),
        ("bottom ~ w + * + pt - eta - `jet1_b-tag`", ["bottom"], ["w", "jet mass", "pt"], None),
        ("~ pt + eta", [], ["pt", "eta"], None),
    ],
)
def test_picks(text, targets, inputs, weight):
    assert Formula.parse(text).pick(COLUMNS)[:3] == (targets, inputs, weight)


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "*", "a|b", "~", 'say "\\"'])
def test_any_name_can_be_quoted(name):
    assert Formula.parse(f"y ~ {quoted(name)}").pick(["y", name, "x"]).inputs == [name]


def test_only_what_the_star_brought_in_is_starred():
    assert Formula.parse("y ~ * + a").pick(["a", "b", "y"]).matched == {"b": "*"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bottom", "exactly one ~"),
        ("bottom ~ pt ~ eta", "exactly one ~"),
        ("bottom ~", "has no inputs"),
        ("bottom ~ * + *", "only once"),
        ("* ~ pt", "targets are names"),
        ("bottom ~ pt +", "'\\+' is out of place"),
        ("bottom ~ pt * eta", "'\\*' is out of place"),
        ("bottom ~ `pt", "backtick is not closed"),
        ("bottom ~ pt | w + eta", "one name: the weight"),
        ("bottom ~ pt |", "one name: the weight"),
        ("bottom ~ * - etta", "no column 'etta'; did you mean 'eta'"),
        ("botom ~ *", "did you mean 'bottom'"),
        ("bottom ~ jet1_b-tag", "did you mean `jet1_b-tag`"),
        ("bottom ~ pt - eta", "nothing to take 'eta' from"),
        ("bottom ~ pt + eta - eta", "names 'eta' more than once"),
        ("bottom ~ bottom + pt", "names 'bottom' more than once"),
        ("bottom ~ pt + w | w", "names 'w' more than once"),
        ("bottom ~ * - pt - eta - `jet1_b-tag` - jet mass | w", "leaves no inputs"),
        (None, "must be text"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(KozaError, match=message):
        Formula.parse(text).pick(COLUMNS)
