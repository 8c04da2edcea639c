"""ROOT makes these RBDTs from text dumps, and scores them."""

from itertools import count

import numpy as np
import pytest

import koza
from koza.model import ScoreKind
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.formats.root_files import (
    assert_damage_is_refused,
    edge_events,
    nested_trees,
    run_in_root,
)
from tests.support import assert_same_scores


def dump_lines(node, number, numbers):
    if not isinstance(node, tuple):
        yield f"{number}:leaf={node!r}"
        return
    yes, no = next(numbers), next(numbers)
    yield f"{number}:[f{node[0]}<{node[1]!r}] yes={yes},no={no},missing={yes}"
    yield from dump_lines(node[3], yes, numbers)
    yield from dump_lines(node[4], no, numbers)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rbdt")
    trees = ["\n".join(dump_lines(tree, 0, count(1))) for tree in nested_trees(9)]
    (folder / "dump.txt").write_text("".join(f"booster[{i}]:\n{t}\n" for i, t in enumerate(trees)))
    body = """
        std::vector<std::string> names{"f0", "f1", "f2"};
        auto binary = RBDT::LoadText("dump.txt", names, 2, true, -0.3);
        auto classes = RBDT::LoadText("dump.txt", names, 3, false, 0.5);
        auto regression = RBDT::LoadText("dump.txt", names, 1, false, 91.2);
        TFile all("all.root", "RECREATE");
        all.WriteObject(&binary, "binary");
        all.WriteObject(&regression, "regression");
        all.mkdir("more")->WriteObject(&classes, "classes");
        TFile("one.root?reproducible=one.root", "RECREATE", "", 0).WriteObject(&classes, "bdt");
    """
    run_in_root(folder, "#include <TMVA/RBDT.hxx>\nusing TMVA::Experimental::RBDT;", body)
    return folder


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("binary", ScoreKind.BOOSTED),
        ("regression", ScoreKind.REGRESSION),
        ("more/classes", ScoreKind.MULTICLASS),
    ],
)
def test_the_scores_are_roots(folder, name, score):
    source, events = read_source(folder / "all.root", Options(object=name)), edge_events()
    assert source.model.score is score
    original = source.original()
    assert original.name.startswith("RBDT (ROOT 6.")
    assert_same_scores(source.model.predict(events), original.score(events), 1e-6)


def test_variables_may_name_inputs_that_no_tree_uses(folder):
    events = edge_events(5)
    plain, wide = (koza.load(folder / "one.root", variables=v) for v in (None, list("abcde")))
    assert "variables=" in plain.notes[0]
    np.testing.assert_array_equal(wide.predict(events), plain.predict(events[:, :3]))
    with pytest.raises(koza.KozaError, match="3 inputs, but 2 variables"):
        koza.load(folder / "one.root", variables=["a", "b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "holds the models 'binary', 'regression', 'more/classes'; choose one"),
        ({"object": "binray"}, "did you mean 'binary'"),
        ({"object": "more"}, "no RBDT called 'more'"),
        ({"object": "binary", "call": "Compute"}, "call= means nothing"),
    ],
)
def test_mistakes(folder, options, message):
    with pytest.raises(koza.KozaError, match=message):
        koza.load(folder / "all.root", **options)


def test_damage(folder, tmp_path):
    assert_damage_is_refused(folder / "one.root", tmp_path / "damaged.root")
