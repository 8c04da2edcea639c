import os
from pathlib import Path

import numpy as np
import pytest

import koza
from koza import KozaError
from koza.scoring.recipe import Recipe
from tests.scoring.support import assert_holds, listed, saved_events
from tests.support import random_network

MODEL = random_network()


@pytest.fixture
def scored(monkeypatch):
    """Counts the events that are scored, and calls `then` once there are `limit` of them."""

    class Counter:
        count, limit = 0, np.inf

        def then(self):
            raise KeyboardInterrupt

    counter, score = Counter(), Recipe.score

    def counted(recipe, columns):
        if counter.count >= counter.limit:
            counter.limit = np.inf
            counter.then()
        counter.count += len(columns["x0"])
        return score(recipe, columns)

    monkeypatch.setattr(Recipe, "score", counted)
    return counter


def interrupt(scored, after, *arguments):
    scored.limit = after
    with pytest.raises(KeyboardInterrupt):
        koza.score(*arguments)
    scored.count = 0


def test_an_interrupted_file_goes_on_from_its_last_part(scored):
    X = saved_events("in.root")
    Path("out.root").write_text("the old one")
    interrupt(scored, 35, MODEL, "in.root", "out.root")
    assert Path("out.root").read_text() == "the old one"
    summary = koza.score(MODEL, "in.root", "out.root")
    assert (scored.count, summary.n_reused) == (30, 20)
    assert_holds("out.root", MODEL.predict(X))
    assert listed() == ["in.root", "out.root"]


def test_an_interrupted_folder_keeps_its_finished_files(scored):
    inputs = ["a.csv", "b.parquet", "c.root"]
    X = [saved_events(path, seed=seed) for seed, path in enumerate(inputs)]
    interrupt(scored, 90, MODEL, inputs, "out")
    assert listed("out") == [".koza", "a.csv"]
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


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("score\n")])
def test_an_output_that_was_touched_is_written_again(harm):
    X = saved_events("in.csv")
    koza.score(MODEL, "in.csv", "out")
    harm(Path("out/in.csv"))
    koza.score(MODEL, "in.csv", "out")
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
