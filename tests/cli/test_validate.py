import json
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import koza
from koza.data import write_events
from tests.support import names, toy_events

X, LABELS = toy_events()
COLUMNS = dict(
    zip(names(4), X.T, strict=True), y=LABELS, w=np.linspace(1, 2, 400), n=np.arange(400)
)
MODEL = GradientBoostingClassifier(n_estimators=5, random_state=0).fit(X, LABELS)


@pytest.fixture
def validate(tmp_path, monkeypatch, koza_command):
    monkeypatch.chdir(tmp_path)
    joblib.dump(MODEL, "bdt.pkl")
    koza.convert(MODEL, "bdt.xml", names(4))
    write_events("all.csv", COLUMNS)
    parts = {"s1": slice(1, 200, 2), "s2": slice(201, None, 2), "b": slice(0, None, 2)}
    for name, rows in parts.items():
        write_events(f"{name}.root", {key: column[rows] for key, column in COLUMNS.items()})
    common = "--allow-pickle", "--scorer", "builtin"
    return lambda line, *more: koza_command("validate", *common, *line.split(), *more)


def test_the_whole_report(validate, tmp_path):
    line = "bdt.pkl bdt.xml --events all.csv --label y --train-events s1.root b.root"
    ending = validate(line, "--cuts", "x0 > 0", "--efficiencies", "0.6", "--report", "r.html")
    assert ending.status == 0
    assert all(part in ending.out for part in ("PASSED", "60% signal", "a gain of"))
    assert "Training events" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "events",
    [
        "--events all.csv --label y",
        "--events=s1.root s2.root --events b.root --label y",
        "--signal-events s1.root s2.root --background-events b.root",
    ],
)
def test_json(events, validate):
    figures = json.loads(validate(f"bdt.pkl bdt.xml {events} --weight w --json").out)
    auc = roc_auc_score(LABELS, MODEL.predict_proba(X)[:, 1], sample_weight=COLUMNS["w"])
    assert figures["passed"] is True
    assert figures["events"]["count"] == 400
    assert figures["classes"][0]["file_auc"] == pytest.approx(auc)


def test_status_1_when_the_scores_disagree(validate, tmp_path):
    model = koza.load(MODEL, variables=names(4))
    koza.convert(replace(model, offset=model.offset + 0.1, reference=None), "bdt.xml")
    ending = validate("bdt.pkl bdt.xml --report r.html")
    assert ending.status == 1
    assert ending.out.startswith("FAILED")
    assert "likely cause" in ending.out
    assert (tmp_path / "r.html").exists()


def test_folds(validate):
    other = GradientBoostingClassifier(n_estimators=2).fit(X, LABELS)
    joblib.dump(other, "other.pkl")
    koza.convert([MODEL, other], "k.xml", names(4), fold_by="n")
    assert validate("bdt.pkl other.pkl k.xml --fold-by n --events all.csv").status == 0
    assert validate("other.pkl bdt.pkl k.xml --fold-by n").status == 1
    assert validate("bdt.pkl other.pkl k.xml --fold-by w --events all.csv").status == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("none.xml", "none.xml: cannot be read"),
        ("bdt.xml --events none.csv", "none.csv: cannot be read"),
        ("bdt.xml --events all.csv --label Label", "no column 'Label'"),
        ("bdt.xml --signal-events s1.root", "both --signal-events and --background-events"),
        ("bdt.xml --signal-events s1.root --background-events b.root --label y", "the place of"),
        ("bdt.xml --efficiencies 50%", "numbers such as"),
        ("bdt.xml --report all.csv", "must end in .html"),
        ("bdt.xml --report none/r.html", "cannot be written"),
    ],
)
def test_status_2_for_anything_else(line, cause, validate):
    ending = validate(f"bdt.pkl {line}")
    assert ending.status == 2
    assert cause in ending.err
