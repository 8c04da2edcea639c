import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import koza
from koza.formats.mvautils import FORMAT
from koza.model import Activation, Missing, ScoreKind, Tree, Trees
from tests.formats.mvautils.stand_in import build_stand_in
from tests.formats.root_files import CUTS, braces, edge_events, leaves_of, run_in_root
from tests.support import AWKWARD_NAMES, assert_same_scores, random_forest, random_network

REGRESSION = {"link": Activation.LINEAR, "score": ScoreKind.REGRESSION}
NAMES = [*AWKWARD_NAMES, 'max(a,b);creator="x"']


def nested(nodes):
    feature, value, default_left = next(nodes)
    value = float(np.float32(value))
    return value if feature < 0 else (feature, value, default_left, nested(nodes), nested(nodes))


@given(
    st.integers(0, 1000),
    st.sampled_from([(1, 1, 5), (3, 1, 7), (3, 3, 2), (4, 2, 4), (3, 1, 2)]),
    st.lists(st.sampled_from(["refused", "routed", 0.0, -999.0]), min_size=3, max_size=3),
)
def test_the_entries_give_the_models_scores(seed, shape, rules):
    n_outputs, leaf_width, n_trees = shape
    sentinels = [np.nan if isinstance(rule, str) else rule for rule in rules]
    missing = Missing([rule != "refused" for rule in rules], sentinels, sentinels, learned=True)
    model = random_forest(seed, n_trees, 4, 3, n_outputs, leaf_width, missing=missing)
    cut = np.random.default_rng(seed).choice([*CUTS, -np.inf], len(model.trees.cut))
    model = replace(model, trees=replace(model.trees, cut=cut * 1.0))
    events = edge_events(3, [np.nan, np.inf, -np.inf, -999], 200)

    trees = [nested(zip(*entry, strict=True)) for entry in FORMAT.prepare(model)]
    leaves = leaves_of(trees, events, lambda x, cut, default: default if np.isnan(x) else x < cut)
    sums = np.column_stack([leaves[:, k::n_outputs].sum(axis=1) for k in range(n_outputs)])
    scores = softmax(sums, axis=1) if n_outputs > 1 else 1 / (1 + np.exp(-sums))
    assert_same_scores(scores, model.predict(events), 1e-6)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """This classifier routes NaN in all inputs but the last, and knows a sentinel."""
    missing = replace(Missing.routed(7, learned=True, sentinel=0), takes_nan=np.arange(7) < 6)
    forest = random_forest(n_inputs=7, missing=missing, classes=("light", "b"))
    model = koza.load(forest, variables=[(NAMES[0], "I"), *NAMES[1:]], outputs=["bottom"])
    path = tmp_path_factory.mktemp("written") / 'a "Δ" bdt?#.root'
    return model, koza.convert(model, path, format="mvautils")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("builds") / "my build (1)")


def test_koza_reads_its_file_back_whole(written):
    model, summary = written
    back, events = koza.load(summary.path), edge_events(7)
    assert_same_scores(back.predict(events), model.predict(events), 1e-6)
    for field in ("origin", "score", "inputs", "output_names", "classes", "notes"):
        assert getattr(back, field) == getattr(model, field)
    assert back.missing.learned
    assert back.missing.takes_nan.tolist() == [True] * 6 + [False]
    assert "call GetClassification(inputs)" in summary.notes[0]
    assert "splits varList at every comma" in summary.notes[1]


def test_the_file_is_what_athena_expects(written):
    with written[1].path.open("rb") as stream, uproot.open(stream) as file:
        assert [item.partition("=")[0] for item in file["BDT"].title.split(";")] == [
            "creator",
            "koza",
        ]
        assert file["varList"].member("fTitle") == ",".join(NAMES) + ","


def test_writing_again_gives_the_same_bytes_and_replaces_only_kozas_file(written, tmp_path):
    model, summary = written
    path = tmp_path / "other.root"
    path.write_bytes(summary.path.read_bytes())
    koza.convert(model, path, format="mvautils", check=False)
    assert path.read_bytes() == summary.path.read_bytes()
    assert b"koza-" not in path.read_bytes()


def test_validate_runs_the_users_build(written, build, monkeypatch):
    model, summary = written
    monkeypatch.delenv("KOZA_MVAUTILS", raising=False)
    assert not koza.validate(model, summary.path).native
    monkeypatch.setenv("KOZA_MVAUTILS", str(build))
    report = koza.validate(model, summary.path)
    assert report.passed
    assert report.scorer.startswith("MVAUtils::BDT::GetClassification (ROOT")
    monkeypatch.setenv("KOZA_MVAUTILS", str(build / "lib"))
    with pytest.raises(koza.KozaError, match="KOZA_MVAUTILS names"):
        koza.validate(model, summary.path)


def test_the_lines_of_cpp_apply_the_files(written, build, tmp_path):
    classes = random_forest(n_inputs=7, n_outputs=3)
    koza.convert(classes, tmp_path / "classes.root", format="mvautils")
    shutil.copy(written[1].path, tmp_path / "binary.root")
    shutil.copytree(build / "include" / "MVAUtils", tmp_path / "MVAUtils")
    models, event = {"binary": written[0], "classes": classes}, np.arange(7) / 4 - 1
    declarations = (build / "library.cpp").read_text() + "".join(
        FORMAT.usage(model, Path(f"{name}.root")).replace(" score(", f" {name}(")
        for name, model in models.items()
    )
    calls = (f'for (double y : {n}({braces(event)})) printf(" %.9g", y);' for n in models)
    printed = run_in_root(tmp_path, declarations, "".join(calls)).split()[-4:]
    expected = np.hstack([model.predict(event[None]) for model in models.values()])
    assert_same_scores(np.array([printed], float), expected, 1e-6)


def full_tree(depth):
    nodes = np.arange(2 ** (depth + 1) - 1)
    left = np.where(nodes < 2**depth - 1, 2 * nodes + 1, -1)
    return Trees.join([Tree(nodes % 4, nodes, left, left + 1, left < 0, 0 * nodes)], left_if="<")


def many_equal_leaves(count):
    """The roundings of their sum all go one way."""
    leaf = Tree(*np.array([[-1], [0], [-1], [-1], [0]]), np.array([1 / count]))
    return random_forest(trees=Trees.join([leaf] * count, left_if="<"), offset=[0], **REGRESSION)


def test_models_at_the_limits_are_taken():
    assert len(FORMAT.prepare(random_forest(trees=full_tree(14)))[0].vars) == 32_767
    assert FORMAT.prepare(random_forest(n_inputs=128))[-1].vars.max() == 127
    assert FORMAT.prepare(many_equal_leaves(200))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (random_network, "only trees"),
        (lambda: random_forest(n_outputs=3, **REGRESSION), "only through a softmax"),
        (lambda: random_forest(link=Activation.EXP), "the link exp"),
        (lambda: random_forest(n_inputs=129), "at most 128 inputs"),
        (lambda: random_forest(trees=full_tree(15)), "at most 32,766 nodes.* has 32,767"),
        (lambda: random_forest(offset=[1e39], **REGRESSION), "overflow"),
        (lambda: many_equal_leaves(1000), "moves this model's scores by 9.3e-06"),
    ],
)
def test_refusals(tmp_path, make, message):
    with pytest.raises(koza.KozaError, match=message):
        koza.convert(make(), tmp_path / "bdt.root", format="mvautils", check=False)
    assert not list(tmp_path.iterdir())


def test_without_root_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("KOZA_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(koza.KozaError, match=r"only ROOT can write.*koza install-root"):
        koza.convert(random_forest(), tmp_path / "bdt.root", format="mvautils")
