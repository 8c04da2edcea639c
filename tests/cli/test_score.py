import subprocess
import sys

import numpy as np
import onnx
import pytest

import koza
from koza.cli.model_options import option_value
from koza.data import column_types, read_matrix, write_events
from tests.scoring.support import saved_events
from tests.support import assert_same_scores, random_forest


@pytest.fixture
def folds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = [random_forest(seed) for seed in range(2)]
    koza.convert(models, "bdt.xml", fold_by="number")
    koza.convert(models[0], "bdt.xml")
    return models


def test_one_model(koza_command, folds):
    X = saved_events("in.root")
    ending = koza_command(
        "score", "bdt.xml", "in.root:events", "-o", "out.csv", "--keep", "number,max(x0,x1)"
    )
    assert (ending.status, ending.err) == (0, "")
    assert "2p - 1" in ending.out
    assert list(column_types("out.csv")) == ["number", "max(x0,x1)", "score"]
    assert_same_scores(
        read_matrix("out.csv", ["score"], dtype=float), 2 * folds[0].predict(X) - 1, 1e-6
    )


def test_keep_may_be_repeated(koza_command, folds):
    saved_events("in.root")
    koza_command("score", "bdt.xml", "in.root", "-o", "out.csv", "--keep=x1", "--keep=x0")
    assert list(column_types("out.csv")) == ["x1", "x0", "score"]


def test_folds_and_several_inputs(koza_command, folds):
    X = saved_events("a.root")
    saved_events("b.csv")
    arguments = "bdt_fold0.xml bdt_fold1.xml a.root b.csv -o out --fold-by number"
    assert "number % 2 == i" in koza_command("score", *arguments.split()).out
    expected = np.where(np.arange(50)[:, None] % 2, folds[1].predict(X), folds[0].predict(X))
    for path in "out/a.root", "out/b.csv":
        assert_same_scores(read_matrix(path, ["score"], dtype=float), 2 * expected - 1, 1e-6)


def test_a_small_job_imports_nothing_heavy(folds):
    saved_events("in.root", 3000)
    script = (
        "import sys, uproot; given = set(sys.modules);"  # Awkward takes pyarrow if it is there
        "import koza.cli; koza.cli.main(sys.argv[1:]); print(*sys.modules.keys() - given)"
    )
    command = [sys.executable, "-c", script, "score", "bdt.xml", "in.root", "-o", "out.root"]
    printed = subprocess.check_output(command, text=True).split()
    heavy = "numba scipy sklearn pandas matplotlib jinja2 rich h5py pyarrow dask onnx yaml"
    assert "3,000" in printed
    assert not set(heavy.split()) & set(printed)


def test_a_friend(koza_command, folds):
    X = saved_events("whole.root")
    write_events("in.root", {"x0": X[:, 0]})
    koza_command("score", "bdt.xml", "in.root", "--friend", "whole.root", "-o", "out.root")
    found = read_matrix("out.root", ["score"], dtype=float)
    assert_same_scores(found, 2 * folds[0].predict(X) - 1, 1e-6)


def test_a_terminal_shows_progress(koza_command, folds, monkeypatch):
    saved_events("in.root")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "100%" in koza_command("score", "bdt.xml", "in.root", "-o", "out.root").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.root", "give the model first"),
        ("bdt_fold0.xml", "give the model first"),
        ("bdt.xml in.hdf", "in.hdf: unknown suffix"),
        ("bdt_fold0.xml a.hdf in.root", "'bdt_fold0.xml', 'a.hdf'"),
        ("bdt_fold0.xml bdt_fold1.xml in.root", "--fold-by"),
        ("bdt_fold1.xml bdt_fold0.xml in.root --fold-by number", "list the folds in order"),
        ("bdt.xml https://127.0.0.1/a.csv?token=T in.root", "a.csv: koza reads only ROOT files"),
        ("bdt.xml in.root --set x0", "as in mass=300,400"),
        ("bdt.xml in.root --set x0=1 --set x0=2", "has 'x0' twice"),
        ("bdt.xml in.root --vary x0=x1", "as in JESup:pt=pt_JESup"),
        ("bdt.xml in.root --vary up:x0=x1 --vary up:x0=x2", "--vary up has 'x0' twice"),
        ("bdt.xml in.root --also bdt.xml", "as in name=model.xml"),
        ("bdt.xml in.root --also a=bdt.xml --also a=bdt.xml", "has 'a' twice"),
        ("bdt.xml in.root --also a=bdt_fold0.xml", "give all 2 folds"),
        ("bdt.xml in.root --also a=bdt.xml --also-option b:link=tanh", "unknown model"),
        ("bdt.xml in.root --also a=bdt.xml --also-option a:lnk=tanh", "did you mean 'link'"),
    ],
)
def test_mistakes(koza_command, folds, arguments, message):
    saved_events("in.root")
    ending = koza_command("score", *arguments.split(), "-o", "out.root")
    assert (ending.status, ending.out) == (2, "")
    assert message in ending.err


def test_one_pass(koza_command, folds):
    X = saved_events("in.root")
    koza.convert(folds[1], "other.xml")
    arguments = (
        "bdt.xml in.root -o out.root --set x0=-1,0.5 --vary up:x1=max(x1,x2),x2=x3 --vary up:x3=0 "
        "--also k=bdt_fold0.xml,bdt_fold1.xml --fold-by number "
        "--also b=other.xml --also-option b:variables=x0,x1,x2,2*x1"
    )
    assert koza_command("score", *arguments.split()).status == 0
    assert len(column_types("out.root")) == 12
    up = np.column_stack([np.full(50, 0.5), X[:, 1:3].max(axis=1), X[:, 3], np.zeros(50)])
    even, odd = (fold.predict(up) for fold in folds)
    expected = [even, np.where(np.arange(50)[:, None] % 2, odd, even)]
    expected.append(folds[1].predict(np.column_stack([up[:, :3], 2 * up[:, 1]])))
    found = read_matrix("out.root", [f"{n}_x0_0p5_up" for n in ("score", "k", "b")], dtype=float)
    assert_same_scores(found, 2 * np.hstack(expected) - 1, 1e-6)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("n==2,a>=b", ["n==2", "a>=b"]),
        ("a<=b,c!=d", ["a<=b", "c!=d"]),
        ("jet=n==2, max(a,b)", {"jet": ["n==2", "max(a,b)"]}),
        ("x:0 = pt; tracks=d0,z0,-1e3;", {"x:0": ["pt"], "tracks": ["d0", "z0", -1000.0]}),
    ],
)
def test_the_spelling_of_variables(text, meaning):
    assert option_value("variables", text) == meaning


def test_the_columns_of_a_deep_sets_inputs(koza_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        sums (float[N, 1] jet, float[N, 2, 2] tracks) => (float[N, 1] y)
        <float[4, 1] weights = {1, 10, 100, 1000}>
        { row = Flatten(tracks)  sum = MatMul(row, weights)  y = Add(sum, jet) }
        """),
        "set.onnx",
    )
    write_events("in.root", {"n": [2, 0], "d0": [[1, 3, 9], [5]], "z0": [[2, 4, 9], [6]]})
    variables = "jet=n==2;tracks=d0,z0,7"
    assert koza_command("convert", "set.onnx", "named.onnx", "--variables", variables).status == 0
    others = ["--also=b=named.onnx", "--also=c=set.onnx", f"--also-option=c:variables={variables}"]
    command = ["score", "set.onnx", "in.root", "-o", "out.root", "--variables"]
    koza_command(*command, variables, *others)
    assert read_matrix("out.root", ["score", "b", "c"]).tolist() == [[4322] * 3, [7765] * 3]
    for wrong in "jet=n;d0,z0", "jet=n;jet=n":
        assert "name each input once" in koza_command(*command, wrong).err
