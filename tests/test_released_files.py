"""Files that a release wrote open whole in every later one. Never write them again."""

import json
from pathlib import Path

import pytest

import koza
from tests.support import assert_same_scores, names

FILES = sorted(
    path for path in Path(__file__).parent.glob("released/*/*") if path.name != "answers.json"
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_file_gives_its_sources_scores(path):
    answers = json.loads(path.with_name("answers.json").read_text())
    expected, model = answers["files"][path.name], koza.load(path)
    assert_same_scores(model.predict(answers["events"]), expected["scores"], model.tolerance)
    assert model.variables == names(4)
    assert model.signal == expected["signal"]
    assert model.origin.kind == "random"
