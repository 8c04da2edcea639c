"""No command loses a file: koza replaces only its own earlier output."""

import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot

import koza
from koza import KozaError, formats
from koza.data import write_events
from koza.training import Trainer
from tests.scoring.support import assert_holds, saved_events
from tests.support import names, random_forest, random_network
from tests.training.toys import labelled

MODEL, OTHER = random_network(), random_network(seed=1)
EVENT_SUFFIXES = [".root", ".parquet", ".csv"]
NETWORK_SUFFIXES = [".yaml", ".json", ".xml", ".h", ".onnx"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(message, call, *arguments, **options):
    before = snapshot()
    with pytest.raises(KozaError, match=message):
        call(*arguments, **options)
    assert snapshot() == before


@pytest.fixture
def refuses(koza_command):
    def check(message, command):
        before = snapshot()
        ending = koza_command(*command.split())
        assert (ending.status, ending.out) == (2, "")
        assert message in ending.err
        assert snapshot() == before

    return check


@pytest.mark.parametrize("suffix", EVENT_SUFFIXES)
class TestScore:
    def test_a_users_file_stays(self, suffix):
        saved_events("in.root"), saved_events(f"mine{suffix}")
        assert_refused("not from an earlier run", koza.score, MODEL, "in.root", f"mine{suffix}")

    def test_so_do_the_scores_of_a_namesake(self, suffix):
        for year in ("2017", "2018"):
            Path(year).mkdir()
            saved_events(f"{year}/a{suffix}")
        koza.score(MODEL, f"2017/a{suffix}", "out")
        for out in ("out", f"out/a{suffix}"):
            assert_refused("another input", koza.score, MODEL, f"2018/a{suffix}", out)

    def test_and_those_of_another_tree(self, suffix):
        with uproot.recreate("higgs.root") as file:
            for tree in ("sig", "bkg"):
                file.mktree(tree, dict.fromkeys(names(4), np.ones(3)))
        koza.score(MODEL, "higgs.root:sig", f"out{suffix}")
        assert_refused("another input", koza.score, MODEL, "higgs.root:bkg", f"out{suffix}")

    def test_the_same_input_is_scored_again(self, suffix, tmp_path):
        Path("old").mkdir()
        saved_events("old/in.root")
        koza.score(MODEL, "old/in.root", f"old/out{suffix}", keep=["number"])
        shutil.copytree("old", "new", copy_function=shutil.copy)
        X = saved_events("new/in.root", seed=1)
        koza.score(OTHER, f"{tmp_path}/new/in.root:events", f"new/out{suffix}")
        assert_holds(f"new/out{suffix}", OTHER.predict(X))
        written = [content for path, content in snapshot().items() if "out" in path.name]
        assert not any(b"in.root" in each or tmp_path.name.encode() in each for each in written)

    def test_an_output_that_the_user_added_to_stays(self, suffix):
        saved_events("in.root")
        out = koza.score(MODEL, "in.root", f"out{suffix}").paths[0]
        if suffix == ".root":
            with uproot.update(out) as file:
                file["mine"] = "a note"
        elif suffix == ".parquet":
            pq.write_table(pq.read_table(out).append_column("mine", [np.ones(50)]), out)
        else:
            out.write_text(out.read_text() + "0.5\n")
        assert_refused("delete it first", koza.score, MODEL, "in.root", out)

    def test_a_protected_file_stays(self, suffix):
        saved_events("in.root")
        koza.score(MODEL, "in.root", f"out{suffix}").paths[0].chmod(0o444)
        assert_refused("write-protected", koza.score, OTHER, "in.root", f"out{suffix}")
        assert_refused("write-protected", write_events, f"out{suffix}", {"x": [1]})


def test_scores_from_the_first_release_get_a_remedy():
    saved_events("in.root")
    with uproot.recreate("out.root") as file:
        file.mktree("scores", {"score": float}, title="koza 0.1.0; model: a; score: b")
    assert_refused("from koza 0.1.0.*delete it", koza.score, MODEL, "in.root", "out.root")


def test_a_glob_in_place_of_the_scores_name(refuses):
    koza.convert(random_forest(), "bdt.xml")
    saved_events("a.root"), saved_events("b.root")
    refuses("a.root: exists", "score bdt.xml -o a.root b.root")


def test_every_built_in_format_is_among_those_tested():
    assert {each.suffixes[0] for each in formats.writable()} == {*NETWORK_SUFFIXES, ".root"}


@pytest.mark.parametrize("format", ["mvautils", "gbrforest"])
def test_a_forest_replaces_its_own_root_file_and_no_other(format, tmp_path):
    write_events(events := tmp_path / "events.root", {"pt": [1.0]})
    content = events.read_bytes()
    with pytest.raises(KozaError, match=r"events\.root: "):
        koza.convert(random_forest(), events, format=format, check=False)
    assert events.read_bytes() == content
    for seed in range(2):
        koza.convert(random_forest(seed), tmp_path / "bdt.root", format=format, check=False)


@pytest.mark.parametrize("suffix", NETWORK_SUFFIXES)
def test_convert_replaces_only_its_own_files(suffix):
    path = Path(f"net{suffix}")
    path.write_text("mine")
    assert_refused("does not say that koza wrote it", koza.convert, MODEL, path, check=False)
    path.write_text("")
    large = random_network(widths=(4, 150, 150, 1))  # so that the signature must be near an end
    first = koza.convert(large, path, check=False).path.read_bytes()
    assert len(first) > 1 << 16
    assert koza.convert(OTHER, path, check=False).path.read_bytes() != first
    path.chmod(0o444)
    assert_refused("write-protected", koza.convert, MODEL, path, check=False)


@pytest.mark.parametrize("name", ["dl.xml", "network.json", "network.yaml"])
def test_files_of_the_first_release_are_kozas(name):
    shutil.copyfile(Path(__file__).parent / "released" / "0.1.0" / name, name)
    assert koza.load(koza.convert(MODEL, name).path).variables == MODEL.variables


def test_one_foreign_fold_stops_all():
    Path("net_fold0.json").write_text("mine")
    assert_refused("net_fold0.json: exists", koza.convert, [MODEL, OTHER], "net.json", fold_by="n")


def test_a_format_that_does_not_sign_can_write_again(monkeypatch):
    plain = koza.Format((".txt",), lambda model, path: path.write_text("new") and None, name="txt")
    monkeypatch.setattr(formats, "table", lambda: [plain])
    Path("net.txt").write_text("old")
    assert koza.convert(MODEL, "net.txt", check=False).path.read_text() == "new"


def test_a_pipe_is_not_replaced():
    os.mkfifo("net.json")
    assert_refused("a pipe or a device", koza.convert, MODEL, "net.json")


def test_a_glob_in_place_of_the_converted_files_name(refuses, koza_command):
    for number in range(3):
        koza.convert(random_network(number), f"fold{number}.json")
    refuses("one more model", "convert fold0.json fold1.json")
    refuses("one more model", "convert fold0.json fold1.json fold2.json --fold-by n")
    for _ in range(2):
        assert koza_command("convert", "fold0.json", "copy.json").status == 0
    for source in ("fold0.json", "fold1.json"):
        assert koza_command("convert", source, "net.yaml").status == 0


@pytest.mark.parametrize(
    "command",
    [
        "train in.csv --formula y~* --layers 2 -o a.yaml -o a.h",
        "score a.xml in.csv -o a.csv --out=b.csv",
        "convert a.xml a.h --variables x --variables y",
    ],
)
def test_an_option_of_one_value_is_given_once(refuses, command):
    refuses("is given 2 times, but takes one value", command)


@pytest.mark.parametrize("name", ["net.yaml", "run.npz", "curve.png"])
@pytest.mark.parametrize("is_protected", [False, True])
def test_train_refuses_before_it_starts(refuses, monkeypatch, name, is_protected):
    monkeypatch.delattr(Trainer, "run")
    write_events("in.root", labelled())
    Path(name).write_text("" if is_protected else "mine")
    Path(name).chmod(0o444 if is_protected else 0o644)
    outputs = "-o net.yaml --checkpoint run.npz --learning-curve curve.png"
    refuses(f"{name}: ", f"train in.root --formula y~* --layers 2 {outputs}")


@pytest.mark.parametrize("name", ["curve.png", "curve.pdf", "curve.svg"])
def test_a_learning_curve_replaces_only_its_like(name):
    history = koza.train(labelled(), "y ~ *", [2], epochs=2, verbose=False).history
    history.plot(name), history.plot(name)
    Path(name).write_text("mine")
    assert_refused("does not say that koza wrote it", history.plot, name)


def test_a_report_replaces_only_its_like():
    report = koza.validate(MODEL, koza.convert(MODEL, "net.json").path, scorer="builtin")
    for _ in range(2):
        report.save("notes.html")
        plots = report.save_plots("plots")
    for path in (Path("notes.html"), plots[-1]):
        path.write_text("mine")
    assert_refused("notes.html: exists", report.save, "notes.html")
    assert_refused("does not say that koza wrote it", report.save_plots, "plots")


@pytest.mark.parametrize("name", ["bdt.xml", "report.html"])
def test_the_demo_spares_a_users_folder(refuses, name):
    Path(name).write_text("mine")
    refuses(f"{name}: exists", "demo .")
