import gzip

import numpy as np
import pytest

import koza
from koza.formats.tmva import FORMAT
from tests.formats.tmva.test_format import SPECTATOR
from tests.support import assert_same_scores, random_forest, toy_events

FOREST = random_forest()
EVENTS = toy_events(20)[0]


@pytest.fixture
def text(tmp_path):
    return koza.convert(FOREST, tmp_path / "bdt.xml", check=False).path.read_text()


def test_a_packed_file_with_spectators_and_an_awkward_name_is_scored(text, tmp_path):
    path = tmp_path / 'a "$(b)" (c).weights.gz'
    path.write_bytes(gzip.compress(text.replace("<Classes", SPECTATOR).encode()))
    scorer = FORMAT.native(path)
    events = np.vstack([EVENTS, [0, np.nan, 0, 0]]).astype(np.float32)
    assert_same_scores(scorer.score(events), 2 * FOREST.predict(events) - 1, 1e-6)
    assert scorer.variables == tuple(FOREST.variables)
    assert scorer.name.startswith("TMVA::Reader (ROOT 6.")


def test_a_file_without_variables_is_scored_by_position(text, tmp_path):
    path = tmp_path / "nameless.xml"
    path.write_text(text[: text.index("<Variables")] + text[text.index("<Weights") :])
    scorer = FORMAT.native(path)
    assert scorer.variables == ()
    assert_same_scores(scorer.score(EVENTS), 2 * FOREST.predict(EVENTS) - 1, 1e-6)


@pytest.mark.parametrize(("old", "new"), [('nType="1"', 'nType="0"'), ("BDT::", "Unknown::")])
def test_a_file_that_stops_the_reader_is_an_error(old, new, text, tmp_path):
    (path := tmp_path / "broken.xml").write_text(text.replace(old, new))
    with pytest.raises(koza.KozaError, match=r"TMVA::Reader .* (failed|crashed)"):
        FORMAT.native(path).score(EVENTS)
