"""`koza report` gives the figures and plots of a note, for every kind of model."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import awkward as ak
import lxml.html
import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import koza
from koza.data import Labelled, write_events
from koza.model import Activation
from tests.support import names, random_forest, random_network, toy_events

X, LABELS = toy_events(1200)
X[:, 2] = np.random.default_rng(1).normal(size=len(X))  # of no use
WEIGHTS = np.where(LABELS, 0.01, 2) * np.random.default_rng(0).choice([-0.3, 1, 2], len(X))
COLUMNS = dict(zip(names(4), X.T, strict=True), y=LABELS, w=WEIGHTS, n=np.arange(len(X)) // 2)
BDT = GradientBoostingClassifier(n_estimators=10, random_state=0).fit(X, LABELS)
MODEL = koza.load(BDT, variables=names(4))
SCORES = BDT.predict_proba(X)[:, 1]
MARKUP = "<script>alert(1)</script>"


def figures(*arguments, **options):
    return json.loads(koza.report(*arguments, **options).to_json())


def page_of(report, folder):
    report.save(folder / "report.html")
    return lxml.html.fromstring((folder / "report.html").read_text(encoding="utf-8"))


def plots_of(page):
    return [each.removeprefix("plot-") for each in page.xpath("//figure/@id")]


def test_the_command_writes_the_page_and_the_plots(tmp_path, monkeypatch, koza_command):
    monkeypatch.chdir(tmp_path)
    koza.convert([MODEL, MODEL], "bdt.xml", fold_by="n")
    write_events("events.root", {name: COLUMNS[name] for name in [*names(4), "n"]})
    write_events("truth.root", {"y": LABELS, "w": WEIGHTS})
    line = "bdt_fold0.xml bdt_fold1.xml --fold-by n --events events.root --friend truth.root"
    line += " --train-events events.root --train-friend truth.root --label y --weight w"
    line += " -o report.html --plots plots --max-inputs 2 --experiment cms --conditions 13TeV"
    ending = koza_command("report", *line.split())
    assert (ending.status, ending.err) == (0, "")
    page = lxml.html.parse("report.html").getroot()
    drawn = plots_of(page)
    assert drawn[2:] == [
        *("correlations_0_signal", "correlations_1_background", "ranking", "roc", "rejection"),
        *("scores", "scores_log", "efficiencies", "significance"),
    ]
    written = {path.name for path in (tmp_path / "plots").iterdir()}
    assert written == {f"{name}.{kind}" for name in drawn for kind in ("pdf", "png")}
    assert b"Heros" in (tmp_path / "plots/roc.pdf").read_bytes()  # the style's font
    for name in "bdt_fold0.xml", "bdt_fold1.xml", "events.root", "truth.root":
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() in page.text_content()
    for part in "Fold 1", "Training events", "weights = w":
        assert part in page.text_content()
    assert "best cut" in ending.out


def test_the_figures_of_a_classifier():
    weights = np.abs(WEIGHTS)
    found = figures(BDT, X, LABELS, weights, train_events=X[:300], train_labels=LABELS[:300])
    (signal,) = found["classes"]
    expected = roc_auc_score(LABELS, SCORES, sample_weight=weights)
    assert signal["auc"]["value"] == pytest.approx(expected)
    trained = roc_auc_score(LABELS[:300], SCORES[:300])
    assert signal["training_auc"]["value"] == pytest.approx(trained)
    for cut in (*signal["working_points"], signal["best_cut"]):
        passing = np.bincount(LABELS, weights * (cut["cut"] <= SCORES))
        assert [cut["background"]["value"], cut["signal"]["value"]] == pytest.approx(passing)
    covariance = np.cov(X[LABELS == 0].T, aweights=weights[LABELS == 0])
    spreads = np.diag(covariance) ** 0.5
    matrix = found["correlations"]["classes"]["background"]
    np.testing.assert_allclose(matrix, covariance / np.outer(spreads, spreads), atol=1e-9)


def test_the_ranking_finds_the_inputs_that_matter_among_hundreds():
    events = np.random.default_rng(0).normal(size=(600, 300))
    network = random_network(widths=(300, 1), shift=np.zeros(300), scale=np.ones(300))
    weights = np.zeros((1, 300))
    weights[0, [250, 7]] = 2, 1
    network = replace(network, layers=(replace(network.layers[0], weights=weights),))
    report = koza.report(network, events, events @ weights[0] > 0)
    first, second, *rest = report.ranking
    assert (first.name, second.name, len(rest)) == ("x250", "x7", 298)
    assert first.importance.value == pytest.approx(0.35, abs=0.06)
    assert {each.importance for each in rest} == {(0, 0)}
    assert len(report.drawn_inputs) == 36


def test_each_fold_has_its_own_curve_and_the_next_one_scores_its_training_events():
    folds = [MODEL, random_forest(classes=MODEL.classes)]
    (found,) = figures(folds, COLUMNS, "y", fold_by="n", train_events=COLUMNS)["classes"]
    scores, fold = np.array([each.predict(X)[:, 0] for each in folds]), COLUMNS["n"] % 2
    for index in range(2):
        expected = roc_auc_score(LABELS[fold == index], scores[index, fold == index])
        assert found["folds"][str(index)]["value"] == pytest.approx(expected)
    trained = roc_auc_score(LABELS, np.choose(1 - fold, scores))
    assert found["training_auc"]["value"] == pytest.approx(trained)


def test_several_classes_with_names_that_stay_text(tmp_path):
    classes = (MARKUP, r"$\nonsense{$", "absent")
    variables = ["../a/b", MARKUP, "$^$ 粒子", "d"]
    model = random_forest(n_outputs=3, classes=classes)
    labels = np.array(classes)[LABELS]
    label = {"experiment": "ATLAS", "status": r"$\x$"}
    report = koza.report(model, X, labels, variables=variables, max_inputs=1, **label)
    page = page_of(report, tmp_path)
    assert not page.xpath("//script")
    assert all(text in page.text_content() for text in (*classes, *variables))
    assert "no ROC curve for class absent" in page.text_content()
    assert {"roc", "scores_1", "significance_1"} < set(plots_of(page))
    expected = roc_auc_score(LABELS, model.predict(X)[:, 1])
    assert report.classifications[1].curve.auc.value == pytest.approx(expected)


def test_a_regression(tmp_path):
    network = random_network(last=Activation.LINEAR)
    events = {**COLUMNS, "target": network.predict(X)[:, 0] - 0.25}
    report = koza.report(network, events, "target", train_events=events, max_inputs=1)
    assert report.regressions[0].rms.value == pytest.approx(0.25)
    assert report.ranking[0].importance.value > 0
    assert plots_of(page_of(report, tmp_path))[1:] == ["ranking", "residuals", "prediction"]


def test_a_row_for_each_object():
    counts = np.tile([0, 3, 1, 4], 150)
    jets = {name: ak.unflatten(COLUMNS[name], counts) for name in [*names(4), "y"]}
    weights = np.linspace(1, 2, len(counts))
    report = koza.report(MODEL, jets, "y", weights, selection="x0 > -1")
    kept = X[:, 0] > -1
    each = np.repeat(weights, counts)[kept]
    expected = roc_auc_score(LABELS[kept], SCORES[kept], sample_weight=each)
    assert report.classifications[0].curve.auc.value == pytest.approx(expected)
    assert "test objects" in str(report)


def test_placeholders_and_events_without_a_score_are_counted():
    events = X.copy()
    events[:10, 0], events[10:129, 1] = np.nan, -999
    report = koza.report(MODEL, events, LABELS)
    assert "10 test events are left out" in str(report)
    (found,) = [each for each in report.ranking if each.missing]
    assert (found.name, found.placeholder, found.missing) == ("x1", -999, pytest.approx(0.1))


def test_one_score_for_all_and_hardly_any_events(tmp_path):
    model = random_forest(split_chance=0, n_inputs=1)
    page = page_of(koza.report(model, np.ones((3, 1)), [0, 1, 1]), tmp_path)
    assert "no significance for signal" in page.text_content()
    assert "significance" not in plots_of(page)


def test_labels_the_other_way_round_are_pointed_out():
    assert "other way round" in str(koza.report(MODEL, COLUMNS, "y == 0"))
    signal, background = ({n: x[i == LABELS] for n, x in COLUMNS.items()} for i in (1, 0))
    assert not koza.report(MODEL, Labelled(signal, background)).warnings


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": None}, "give labels="),
        ({"selection": "y == 1"}, "background has 0 events"),
        ({"weights": "-abs(w)"}, "add up to above 0"),
        ({"experiment": "OPAL"}, "must be one of 'ATLAS'"),
        ({"status": "Internal"}, "give experiment= too"),
        ({"yields": (5, 0)}, "two numbers above 0"),
        ({"max_inputs": 0}, "at least 1"),
        ({"out": "report.pdf", "X": "absent.root"}, r"must end in \.html"),
        ({"out": "absent/report.html", "X": "absent.root"}, "cannot be written"),
        ({"selecton": "y"}, "did you mean 'selection'"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(koza.KozaError, match=cause):
        koza.report(MODEL, **{"X": COLUMNS, "labels": "y", **arguments})


def test_without_matplotlib(tmp_path):
    koza.convert(MODEL, tmp_path / "bdt.xml")
    program = """
import sys
sys.modules["matplotlib"] = sys.modules["mplhep"] = None
from koza.cli import main
assert main("validate bdt.xml bdt.xml --scorer builtin --report v.html".split()) == 0
assert main("report bdt.xml --events absent.root --label y -o r.html".split()) == 2
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "PASSED" in ran.stdout
    assert "[report]" in ran.stderr
    assert "[report]" in (tmp_path / "v.html").read_text(encoding="utf-8")
