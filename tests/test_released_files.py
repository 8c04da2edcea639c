"""Files that a release wrote open whole in every later one. Never write them again."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import koza
from koza.model.description import FLOAT_TOLERANCE
from tests.support import assert_same_scores, names

FILES = sorted(
    path for path in Path(__file__).parent.glob("released/*/*") if path.name != "answers.json"
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_file_gives_its_sources_scores(path, tmp_path):
    answers = json.loads(path.with_name("answers.json").read_text())
    expected, events = answers["files"][path.name], np.float32(answers["events"])
    if path.name.endswith(".h.gz"):  # koza runs headers, but does not read them
        (unpacked := tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        header = koza.formats.by_name("cpp").native(unpacked)
        assert_same_scores(header.score(events), expected["scores"], FLOAT_TOLERANCE)
        assert list(header.variables) == names(4)
        return
    model = koza.load(path)
    assert_same_scores(model.predict(events), expected["scores"], model.tolerance)
    assert model.variables == names(4)
    assert model.signal == expected["signal"]
    assert model.origin.kind == "random"
