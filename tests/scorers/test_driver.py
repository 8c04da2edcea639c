"""The drivers and the lines of C++ for AGILEPack and lwtnn run against mocks of the libraries."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import koza
from koza import KozaError, formats
from koza.errors import ScorerUnavailable
from koza.formats.agile.native import AGILEPACK
from koza.formats.lwtnn.native import LWTNN
from koza.scorers.process import compiler
from koza.spec.options import Options
from tests.formats.dense_files import as_graph, lwtnn_two_by_two, run_usage
from tests.support import AWKWARD_NAMES, random_network, toy_events

MOCKS = Path(__file__).parent / "mocks"
EVENTS = toy_events(50, 6)[0]
DOUBLES = EVENTS + np.float64(1e-9)
EXPECTED = np.outer(EVENTS @ np.arange(1.0, 7), [1, 2])
LIBRARIES = {"agile": AGILEPACK, "lwtnn": LWTNN}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """A static AGILEPack and a shared lwtnn, laid out as users' builds are."""
    top = tmp_path_factory.mktemp("builds") / "my builds, 1"
    shutil.copytree(MOCKS, top)
    for name in LIBRARIES:
        (top / name / "lib").mkdir()
    for command in (
        [*compiler(), "-c", "-fPIC", "library.cpp", "needs_root.cpp"],
        ["ar", "rcs", "agile/lib/libAGILEPack.a", "library.o", "needs_root.o"],
        [*compiler(), "-shared", "-Wl,-soname,liblwtnn.so", "library.o", "-olwtnn/lib/liblwtnn.so"],
    ):
        subprocess.run(command, cwd=top, check=True)
    return top


@pytest.fixture(autouse=True)
def _environment(builds, monkeypatch):
    monkeypatch.setenv("KOZA_AGILEPACK", str(builds / "agile"))
    monkeypatch.setenv("KOZA_LWTNN", str(builds / "lwtnn"))
    monkeypatch.setenv("KOZA_CACHE", str(builds / "cache"))
    monkeypatch.setenv("CXXFLAGS", f"-O0 '-I{builds}'")


def written(layout, folder):
    name = "agile" if layout == "agile" else "lwtnn"
    format = formats.by_name(name)
    path = folder / f'a "Δ" model{format.suffixes[0]}'
    network = koza.load(
        random_network(widths=(6, 3, 2)), variables=AWKWARD_NAMES, outputs=["z", "a"]
    )
    koza.convert(network, path)
    if layout == "graph":
        graph = as_graph(json.loads(path.read_bytes()))
        path.write_text(json.dumps(graph, ensure_ascii=False), "utf-8")
    return format, network, path


@pytest.mark.parametrize("layout", ["agile", "sequential", "graph"])
def test_values_go_in_and_come_out_in_the_order_of_the_file(layout, tmp_path):
    format, _, path = written(layout, tmp_path)
    scorer = format.native(path)
    assert (scorer.variables, scorer.native) == (tuple(AWKWARD_NAMES), True)
    np.testing.assert_allclose(scorer.score(EVENTS), EXPECTED, atol=1e-12)
    assert scorer.takes_doubles
    np.testing.assert_allclose(scorer.score(DOUBLES), EXPECTED + np.array([21e-9, 42e-9]), 0, 1e-12)
    with pytest.raises(KozaError, match="wants 6 inputs, but gets 3"):
        scorer.score(EVENTS[:, :3])


@pytest.mark.parametrize("layout", ["agile", "sequential", "graph"])
def test_the_lines_of_cpp_apply_the_file(layout, tmp_path):
    format, network, path = written(layout, tmp_path)
    flags = [*LIBRARIES[format.name].flags(), "-std=c++11"]
    unnamed = replace(network, output_names=())  # the lines must use the file's names
    scores = run_usage(format.usage(unnamed, path), EVENTS[0], flags, tmp_path)
    np.testing.assert_allclose(scores, EXPECTED[0], atol=1e-12)


def test_several_input_and_output_nodes_keep_the_order_of_the_file(tmp_path):
    format, path = formats.by_name("lwtnn"), tmp_path / "graph.json"
    path.write_text(json.dumps(lwtnn_two_by_two()))
    events = EVENTS[:, :4]
    expected = np.outer(events @ np.arange(1.0, 5), [3, 4, 1, 2])
    scorer = format.native(path)
    assert scorer.variables == ("jet_pt", "eta", "d0", "track_pt")
    np.testing.assert_allclose(scorer.score(events), expected, atol=1e-12)
    one_head = format.read_source(path, Options(heads=["alone"])).original()
    np.testing.assert_allclose(one_head.score(events), expected[:, 2:], atol=1e-12)
    usage = format.usage(koza.load(path), path)
    scores = run_usage(usage, events[0], [*LWTNN.flags(), "-std=c++11"], tmp_path)
    np.testing.assert_allclose(scores, expected[0], atol=1e-12)


def test_a_driver_is_compiled_again_only_for_another_build(builds, tmp_path):
    def drivers():
        format.native(path)
        return {each: each.stat().st_mtime_ns for each in builds.glob("cache/drivers/agile*")}

    format, _, path = written("agile", tmp_path)
    before = drivers()
    assert drivers() == before
    os.utime(builds / "agile/lib/libAGILEPack.a", (1, 1))
    assert len(drivers()) == len(before) + 1


@pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)
def test_what_the_library_throws_reaches_the_user(library, tmp_path):
    (tmp_path / "model").write_text("junk")
    with pytest.raises(KozaError, match=f"{library.name} failed:\n.*the model has no"):
        library.scorer(tmp_path / "model")


@pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)
def test_without_a_build_the_message_says_how_to_get_one(library, monkeypatch, tmp_path):
    monkeypatch.delenv(library.variable)
    with pytest.raises(ScorerUnavailable, match=f"build it .* and set {library.variable}"):
        library.scorer(tmp_path / "model")


def test_a_wrong_folder_is_an_error_and_no_reason_to_fall_back(monkeypatch, tmp_path):
    monkeypatch.setenv("KOZA_LWTNN", str(tmp_path))
    with pytest.raises(KozaError, match=r"KOZA_LWTNN names .* does not hold") as raised:
        LWTNN.scorer(tmp_path / "model")
    assert not isinstance(raised.value, ScorerUnavailable)


def test_a_failed_compilation_is_shown_and_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.delenv("CXXFLAGS")
    monkeypatch.setenv("KOZA_CACHE", str(tmp_path))
    with pytest.raises(KozaError, match=r"(?s)compiling against KOZA_AGILEPACK failed.*mock\.hh"):
        AGILEPACK.scorer(tmp_path / "model")
    assert list((tmp_path / "drivers").iterdir()) == []
