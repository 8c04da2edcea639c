import os
import resource
import shutil
from pathlib import Path

import pytest

import koza
from koza import KozaError
from tests.scoring.support import assert_holds, interrupt, listed, saved_events
from tests.support import random_network

MODEL = random_network()


def test_an_interrupted_file_goes_on_from_its_last_part(scored):
    X = saved_events("in.root")
    koza.score(random_network(seed=1), "in.root", "out.root")
    old, scored.count = Path("out.root").read_bytes(), 0
    interrupt(scored, 35, MODEL, "in.root", "out.root")
    assert Path("out.root").read_bytes() == old
    summary = koza.score(MODEL, "in.root", "out.root")
    assert (scored.count, summary.n_reused) == (30, 20)
    assert_holds("out.root", MODEL.predict(X))
    assert listed() == ["in.root", "out.root"]


def test_an_interrupted_folder_keeps_its_finished_files(scored):
    inputs = ["a.csv", "b.parquet", "c.root"]
    X = [saved_events(path, seed=seed) for seed, path in enumerate(inputs)]
    interrupt(scored, 90, MODEL, inputs, "out")
    assert listed("out") == [".a.csv.koza-input", ".koza", "a.csv"]
    summary = koza.score(MODEL, inputs, "out")
    assert scored.count == 60
    assert "an earlier run had scored 90" in str(summary)
    for path, events in zip(summary.paths, X, strict=True):
        assert_holds(path, MODEL.predict(events))
    assert koza.score(random_network(), inputs, "out").n_reused == 150


@pytest.mark.parametrize("was_finished", [False, True])
@pytest.mark.parametrize("change", ["model", "input", "options", "keep"])
def test_nothing_stale_passes_for_done(scored, was_finished, change):
    X, model, options = saved_events("in.parquet"), MODEL, {}
    if was_finished:
        koza.score(model, "in.parquet", "out")
    else:
        interrupt(scored, 40, model, "in.parquet", "out")
    if change == "model":
        model = random_network(seed=1)
    elif change == "input":
        old = Path("in.parquet").stat()
        X = saved_events("in.parquet", seed=1)
        os.utime("in.parquet", ns=(old.st_atime_ns, old.st_mtime_ns))
    else:
        options = {"signal": 0} if change == "options" else {"keep": ["number"]}
    assert koza.score(model, "in.parquet", "out", **options).n_reused == 0
    assert_holds("out/in.parquet", abs((change == "options") - model.predict(X)))
    assert listed("out/.koza/in.parquet") == ["done"]


@pytest.mark.parametrize("harm", [Path.unlink, Path.touch, lambda path: path.write_text("")])
def test_an_output_that_was_touched_is_written_again(harm):
    X = saved_events("in.csv")
    koza.score(MODEL, "in.csv", "out")
    harm(Path("out/in.csv"))
    assert koza.score(MODEL, "in.csv", "out").n_reused == 0
    assert_holds("out/in.csv", MODEL.predict(X))


def test_a_damaged_part_is_scored_again(scored):
    X = saved_events("in.root")
    interrupt(scored, 40, MODEL, "in.root", "out.root")
    next(Path().glob(".out.root.koza/*/20")).write_bytes(b"")
    assert koza.score(MODEL, "in.root", "out.root").n_reused == 20
    assert_holds("out.root", MODEL.predict(X))


def test_an_input_that_changes_meanwhile_gives_no_output(scored):
    saved_events("in.root")
    scored.limit, scored.then = 20, lambda: saved_events("in.root", seed=1)
    with pytest.raises(KozaError, match=r"in\.root changed while it was being read"):
        koza.score(MODEL, "in.root", "out.root")
    assert not Path("out.root").exists()


@pytest.mark.parametrize("out", ["out/in.root", "out"])
def test_a_second_run_on_one_output_is_told_of_the_first(scored, out):
    X = saved_events("in.root")
    Path("out").mkdir()

    def second_run():
        with pytest.raises(KozaError, match=r"in\.root: another run of koza is writing it"):
            koza.score(random_network(seed=1), "in.root", out)
        koza.score(MODEL, "in.root", "out/other.root")

    scored.limit, scored.then = 20, second_run
    koza.score(MODEL, "in.root", "out/in.root")
    assert_holds("out/in.root", MODEL.predict(X))
    assert listed("out") == ["in.root", "other.root"]


def test_a_file_that_appears_meanwhile_is_kept(scored):
    saved_events("in.root")
    scored.limit, scored.then = 20, lambda: Path("out.root").write_text("mine")
    with pytest.raises(KozaError, match="not from an earlier run"):
        koza.score(MODEL, "in.root", "out.root")
    assert Path("out.root").read_text() == "mine"


def test_more_outputs_than_files_may_be_open():
    inputs = [f"{number}.root" for number in range(60)]
    saved_events("in.root", 1)
    for path in inputs:
        shutil.copy("in.root", path)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(listed("/dev/fd")) + 30, limits[1]))
    try:
        assert koza.score(MODEL, inputs, "out").n_events == 60
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
