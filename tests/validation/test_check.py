"""The check in `convert` runs the file itself, and says so when it cannot."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import koza
from koza import formats
from koza.errors import ScoresDiffer
from koza.model import Graph, Scorer, Source, building
from koza.model.operators import apply
from koza.validation.check import with_reference
from koza.validation.probes import make_probes
from tests.graphs import graph_of, random_graph
from tests.support import names, random_forest, toy_events


@pytest.mark.parametrize(("name", "runner"), [("cpp", "compiled header"), ("onnx", "ONNX Runtime")])
def test_a_writer_that_writes_another_model_is_caught(name, runner, tmp_path, monkeypatch):
    format, forest = formats.by_name(name), random_forest()
    path = tmp_path / f"model{format.suffixes[0]}"
    assert runner in str(koza.convert(forest, path).checks[0])
    written = path.read_bytes()

    def write(model, path):
        return format.write(replace(model, offset=model.offset + 1e-4), path)

    monkeypatch.setattr(formats, "for_path", lambda *_: replace(format, write=write))
    with pytest.raises(ScoresDiffer, match=runner):
        koza.convert(forest, path)
    assert path.read_bytes() == written


def test_without_a_compiler_a_header_is_not_checked_and_has_no_figure(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    summary = str(koza.convert(random_forest(), tmp_path / "model.h"))
    assert "not checked: there is no C++ compiler" in summary
    assert "difference" not in summary


def test_validate_repeats_the_sources_notes_and_counts_events_apart(tmp_path):
    forest = random_forest(notes=("took 12 of 20 trees",))
    path = koza.convert(forest, tmp_path / "model.xml").path
    report = koza.validate(forest, path, toy_events(70)[0], scorer="builtin")
    assert "took 12 of 20 trees" in report.notes
    probes = len(report.results.probes.events)
    assert (
        report.verdict == f"all your 70 events and all {probes:,} probe events get the same score"
    )


def with_moved_cut(forest, node):
    cut = forest.trees.cut.copy()
    cut[node] = np.nextafter(cut[node], np.float32(np.inf))
    return replace(forest, trees=replace(forest.trees, cut=cut))


def test_probes_find_a_cut_of_a_graph_that_moved_by_one_step():
    def calibrated(forest):
        scores = forest.applied_to(building.take(building.input_row(6), [5, 0, 2, 3]))
        return graph_of(apply("square", scores))

    forest = random_forest(n_trees=4, depth=2)
    graph = calibrated(forest)
    probes = make_probes(graph)
    assert probes.coverage.share == 1
    for root in forest.trees.roots[~forest.trees.is_leaf[forest.trees.roots]]:
        moved = calibrated(with_moved_cut(forest, root))
        assert np.nanmax(np.abs(moved.predict(probes.events) - graph.predict(probes.events))) > 1e-5


def test_the_coverage_owns_up_to_cuts_behind_a_mixing():
    forest = random_forest()
    mixed = Graph.like(
        forest, forest.applied_to(building.dense(building.input_row(4), np.eye(4) + 1))
    )
    coverage = make_probes(mixed).coverage
    assert (coverage.probed, coverage.untraced) == (0, (~forest.trees.is_leaf).sum())
    assert "met by chance" in str(coverage)


@pytest.mark.parametrize("seed", range(20))
def test_the_probes_of_any_graph_get_scores(seed):
    graph = random_graph(seed)
    assert np.isfinite(graph.predict(make_probes(graph, n_spread=60).events)).mean() > 0.9


@pytest.mark.parametrize("function", ["log", "sqrt", "log1p", "arccosh"])
def test_probes_lie_where_functions_are_defined(function):
    graph = graph_of(building.reduce("sum", apply(function, building.input_row(30) - 5), [0]))
    assert np.isfinite(graph.predict(make_probes(graph, with_nan=False).events)).all()


def test_a_source_that_scores_no_probe_is_not_taken_for_checked():
    scorer = Scorer("the source", lambda events: np.full((len(events), 1), np.nan))
    with pytest.raises(koza.KozaError, match="nothing is checked"):
        with_reference(Source(random_forest(), lambda: scorer, live=True))


def test_probes_take_only_the_categories_that_a_pipeline_knows(tmp_path):
    random = np.random.default_rng(0)
    X, y = random.choice([3.0, 7.0, 11.0], (200, 6)), random.integers(2, size=200)
    forest = RandomForestClassifier(2, max_depth=2, random_state=0)
    pipeline = make_pipeline(OrdinalEncoder(), forest).fit(X, y)
    [check] = koza.convert(pipeline, tmp_path / "model.xml", names(6), dtype="float32").checks
    assert len(check.comparison.events) >= 1000
    assert check.n_left_out and f"none of {check.n_left_out} others" in str(check)
