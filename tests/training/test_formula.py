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
        ("w ~ (not pt  and `jet mass` > 1)", ["w"], ["not pt and`jet mass`>1"], None),
        ("~ pt + eta", [], ["pt", "eta"], None),
        ("bottom ~ eta + JET*", ["bottom"], ["eta", "jet1_b-tag", "jet mass"], None),
        ("bottom ~ * - jet* + jet mass", ["bottom"], ["pt", "eta", "w", "jet mass"], None),
        ("bottom ~ *t* + *a* - eta", ["bottom"], ["pt", "jet1_b-tag", "jet mass"], None),
        (
            "w ~ log(pt + 1)+(eta - (pt))+pt/eta",
            ["w"],
            ["log(pt+1)", "eta-(pt)", "pt/eta"],
            None,
        ),
        ("w ~ abs(`jet1_b-tag`) + `pt*eta`", ["w"], ["abs(`jet1_b-tag`)", "pt*eta"], None),
        ("w ~ (pt + 1)/(eta + 1)", ["w"], ["(pt+1)/(eta+1)"], None),
        ("(w > 1 || pt < 2) ~ * - jet* | 2*eta", ["w>1||pt<2"], ["bottom"], "2*eta"),
    ],
)
def test_picks(text, targets, inputs, weight):
    assert Formula.parse(text).pick(COLUMNS)[:3] == (targets, inputs, weight)


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "*", "a|b", "~", 'say "\\"'])
def test_any_name_can_be_quoted(name):
    assert Formula.parse(f"y ~ {quoted(name)}").pick(["y", name, "x"]).inputs == [name]


@pytest.mark.parametrize("name", ["log(pt)", "(pt)", "pt/eta", "a:=pt", "pt (GeV", "[0,1)"])
def test_a_column_wins_over_an_expression(name):
    columns = [name, "pt", "eta", "(1,2]"]
    assert Formula.parse(f"eta ~ {name} + (1,2]").pick(columns).inputs == [name, "(1,2]"]
    assert Formula.parse(f"{name} ~ *").pick(columns).inputs == columns[1:]


def test_letter_case_counts_in_a_pattern_where_some_column_matches_so():
    assert Formula.parse("~ Jet_*").pick(["Jet_pt", "jet_n", "FatJet_pt"]).inputs == ["Jet_pt"]


def test_computed_targets_are_named_by_a_label_or_as_scores():
    picked = Formula.parse("b := bottom == 5 + w > 0 + eta ~ pt").pick(COLUMNS)
    assert picked.targets == ["bottom==5", "w>0", "eta"]
    assert picked.target_names == ["b", "score_1", "eta"]


def test_only_what_a_pattern_brought_in_is_matched():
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
        ("bottom ~ pt * eta", r"'\*' is out of place.*write \(pt \* eta\)"),
        ("bottom ~ pt*eta", r"write \(pt\*eta\)"),
        ("bottom ~ DER_*", r"no column matches 'DER_\*'"),
        ("bottom ~ jet* - eta", "nothing to take 'eta' from"),
        ("bottom ~ jet* - e*", r"nothing to take 'e\*' from"),
        ("bottom ~ * - log(pt)", r"nothing to take 'log\(pt\)' from"),
        ("bottom ~ log(ptt)", "no column 'ptt'"),
        ("bottom ~ lg(pt)", "unknown function 'lg'"),
        ("bottom ~ log(pt", "expected '\\)'"),
        ("bottom ~ (pt) + pt", "names 'pt' more than once"),
        ("a := pt > 1 + a := eta > 1 ~ w", "names 'a' more than once"),
        ("b* ~ pt", "targets are names"),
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
