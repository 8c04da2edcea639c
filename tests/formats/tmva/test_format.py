"""These tests cover names, the lines of C++, and ROOT's other reader."""

import gzip
import subprocess

import numpy as np
import pytest

import koza
from koza.formats.tmva import FORMAT
from koza.model import Activation, ScoreKind
from koza.scorers.root import root_environment
from tests.support import (
    AWKWARD_NAMES,
    assert_same_scores,
    random_forest,
    random_network,
    toy_events,
)

NAMES = [*AWKWARD_NAMES, 'q"uote', "it's", "back\\slash\\", "a&&b>0", "%s%n", "&amp;", "<!--"]
EVENT = toy_events(1, len(NAMES))[0]
SPECTATOR = (
    '<Spectators NSpec="1"><Spectator SpecIndex="0" Expression="run" Label="run" Title="run" '
    'Unit="" Internal="run" Type="F" Min="0" Max="0"/></Spectators><Classes'
)


@pytest.fixture
def files(tmp_path):
    """Each task and each method, with awkward names."""
    shape = {"n_inputs": len(NAMES)}
    models = [
        random_forest(**shape),
        random_forest(**shape, n_outputs=3, output_names=("light jets", "c & b", "τ")),
        random_forest(**shape, score=ScoreKind.REGRESSION, link=Activation.LINEAR),
        random_network(widths=(len(NAMES), 5, 2), output_names=("p T", "a:=b")),
        random_network(widths=(len(NAMES), 5, 1), hidden=Activation.SOFTSIGN),
    ]
    return {
        koza.convert(model, tmp_path / f'the "Δ" {index}.xml', NAMES).path: model
        for index, model in enumerate(models)
    }


def assert_cpp_scores(files, function_for, folder, event=EVENT):
    """Run each file's `score` function in ROOT on one event."""
    parts, calls = [], []
    for index, (path, model) in enumerate(files.items()):
        parts.append(function_for(model, path).replace(" score(", f" score{index}("))
        calls.append(
            f"for (double y : score{index}({{{', '.join(f'{x:.9e}f' for x in event[0])}}}))"
            f'  printf("score {index} %.9g\\n", y);'
        )
    (folder / "apply.C").write_text("\n".join([*parts, "void apply() {", *calls, "}"]))
    command = ["root", "-l", "-b", "-q", "apply.C"]
    output = subprocess.check_output(command, cwd=folder, env=root_environment(), text=True)
    rows = np.array(
        [line.split()[1:] for line in output.splitlines() if line[:6] == "score "], float
    )
    for index, model in enumerate(files.values()):
        expected = FORMAT.convention(model).from_score(model.predict(event[:, : model.n_inputs]))
        assert_same_scores(rows[None, rows[:, 0] == index, 1], expected, model.tolerance)


def test_names_arrive_intact(files):
    for path, model in files.items():
        assert koza.load(path).variables == NAMES == list(FORMAT.native(path).variables)
        assert koza.load(path).outputs == model.outputs
    report = koza.validate(model, path, variables=NAMES, scorer="native")
    assert report.passed, report


def test_the_lines_of_cpp_apply_the_file(files, tmp_path):
    with_spectator = next(iter(files))
    with_spectator.write_text(with_spectator.read_text().replace("<Classes", SPECTATOR))
    assert_cpp_scores(files, lambda _, path: FORMAT.usage(koza.load(path), path), tmp_path)


def test_the_lines_of_cpp_for_a_packed_file_book_the_unpacked_one(files, tmp_path):
    path, model = next(iter(files.items()))
    (packed := tmp_path / "bdt.xml.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert f'BookMVA("model", "{tmp_path}/bdt.xml")' in FORMAT.usage(model, packed)


def test_rreader_applies_the_file(files, tmp_path):
    def function_for(_, path):
        return f"""
            std::vector<float> score(const std::vector<float>& inputs) {{
              return TMVA::Experimental::RReader(R"({path})").Compute(inputs);
            }}"""

    assert_cpp_scores(files, function_for, tmp_path)


@pytest.mark.parametrize("name", ["jet pt", "r:=a/b", "two\nlines", "tab\t"])
def test_a_name_that_the_reader_cannot_take_is_refused(name, tmp_path):
    with pytest.raises(koza.KozaError, match="TMVA cannot take"):
        koza.convert(random_forest(), tmp_path / "bdt.xml", [name, "b", "c", "d"])


@pytest.mark.parametrize("name", ["bdt.XML", "bdt.weights", "bdt.xml.gz"])
def test_a_file_name_that_the_reader_hangs_on_is_refused(name, tmp_path):
    with pytest.raises(koza.KozaError, match=r"end in \.xml"):
        koza.convert(random_forest(), tmp_path / name, format="tmva")
