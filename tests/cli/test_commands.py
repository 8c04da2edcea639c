import subprocess
import sys

import joblib
import pytest
from sklearn.ensemble import AdaBoostClassifier

import koza
from tests.support import random_forest, toy_events


def test_convert_then_inspect(koza_command, tmp_path):
    joblib.dump(AdaBoostClassifier(n_estimators=3).fit(*toy_events()), tmp_path / "bdt.pkl")
    arguments = "--variables", "pt, max(a,b),Δφ,n", "--allow-pickle"
    converted = koza_command("convert", tmp_path / "bdt.pkl", tmp_path / "bdt.xml", *arguments)
    assert converted.status == 0
    assert "decision_function / 2" in converted.out

    shown = koza_command("inspect", tmp_path / "bdt.xml")
    for expected in (
        "pt, max(a,b), Δφ, n",
        "3 trees",
        "AdaBoostClassifier",
        "cpp, gbrforest, mvautils, onnx, tmva",
    ):
        assert expected in shown.out


def test_convert_takes_one_model_a_fold(koza_command, tmp_path):
    folds = [koza.convert(random_forest(i), tmp_path / f"{i}.xml").path for i in range(2)]
    assert koza_command("convert", *folds, tmp_path / "all.h", "--fold-by", "number").status == 0
    assert "std::uint64_t" in (tmp_path / "all.h").read_text()


def test_formats_lists_each_with_its_suffix(koza_command):
    rows = [line.split()[:2] for line in koza_command("formats").out.splitlines()]
    suffixes = {"agile": ".yaml", "cpp": ".h", "lwtnn": ".json", "onnx": ".onnx", "tmva": ".xml"}
    suffixes |= {"conifer": ".json", **dict.fromkeys(("gbrforest", "mvautils", "rbdt"), ".root")}
    assert dict(rows) == suffixes


def test_demo_says_where_the_file_and_the_report_are(koza_command, tmp_path):
    ending = koza_command("demo", tmp_path / "new")
    assert ending.status == 0
    for path in (tmp_path / "new" / "bdt.xml", tmp_path / "new" / "report.html"):
        assert path.exists()
        assert str(path) in ending.out


@pytest.mark.parametrize("arguments", [("inspect", "absent.xml"), ("convert",), ("nonsense",)])
def test_an_error_is_status_2_without_a_traceback(koza_command, arguments):
    ending = koza_command(*arguments)
    assert ending.status == 2
    assert ending.err
    assert "Traceback" not in ending.err


def test_import_and_help_load_nothing_heavy():
    script = "import sys, koza.cli; koza.cli.main(['--help']); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numpy", "numba", "sklearn", "keras", "tensorflow", "xgboost", "lightgbm", "pyarrow"}
    assert "Usage" in ran.stdout
    assert not heavy & set(ran.stdout.split())
