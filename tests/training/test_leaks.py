import numpy as np
import pytest

from koza import KozaError
from koza.training import Trainer
from tests.training.toys import labelled

EVENTS = labelled(2000)
RANDOM = np.random.default_rng(0)
FEW = RANDOM.integers(300_000, 300_005, 2000)


def numbered_by_class():
    numbers = np.empty(2000, int)
    for label in (0, 1):
        numbers[EVENTS["y"] == label] = RANDOM.permutation(np.sum(EVENTS["y"] == label))
    return numbers


def inputs(name, values, formula="y ~ *"):
    return Trainer({**EVENTS, name: values}, formula, [3]).network().variables


@pytest.mark.parametrize(
    "name",
    [
        *("EventId", "eventNumber", "EventInfo.runNumber", "evt_no", "run", "lumi", "lumiBlock"),
        *("luminosityBlock", "index", "Unnamed: 0", "__index_level_0__", "mcChannelNumber"),
    ],
)
def test_an_identifier_is_known_by_its_name(name):
    with pytest.raises(KozaError, match=f"only numbers the events.*Add to the formula: - {name} "):
        inputs(name, FEW)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(2000.0),
        np.cumsum(RANDOM.integers(1, 5000, 2000)),
        np.tile(np.arange(250).repeat(2), 4),  # four files, and two jets an event
        RANDOM.permutation(10_000)[:2000],
        numbered_by_class(),
        RANDOM.integers(2**62, size=2000),
    ],
    ids=["rows", "rising", "jets", "shuffled", "by class", "hash"],
)
def test_an_identifier_is_known_by_its_values(values):
    with pytest.raises(KozaError, match="brings in 'q', which by name or by values"):
        inputs("q", values)


@pytest.mark.parametrize("formula", ["x0 ~ *", "~ *"])
def test_an_identifier_stops_training_without_classes_too(formula):
    with pytest.raises(KozaError, match="only numbers the events"):
        inputs("q", np.arange(2000), formula)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("nTracks", RANDOM.poisson(5, 2000)),
        ("sorted_nTracks", np.sort(RANDOM.poisson(5, 2000))),
        ("sorted_pt", np.sort(RANDOM.exponential(50, 2000))),
        ("pt_in_MeV", RANDOM.exponential(50_000, 2000).astype(int)),
        ("adc", RANDOM.integers(4096, size=2000)),
        ("s_hat", np.float32(RANDOM.exponential(1e12, 2000))),
        ("lep_pdgId", RANDOM.choice([-13, -11, 11, 13], 2000)),
        ("tau_id", RANDOM.integers(4, size=2000)),
        ("lumi", RANDOM.uniform(1, 2, 2000)),
        ("run", np.ones(2000, int)),
    ],
)
def test_a_measurement_is_no_identifier(name, values):
    assert name in inputs(name, values)


def test_one_message_names_all_and_its_remedies_work():
    events = {**EVENTS, "EventId": np.arange(2000), "w": 2.5 - EVENTS["y"]}
    with pytest.raises(KozaError, match=r"'EventId', which.*'w', on which.*: - EventId - w \("):
        Trainer(events, "y ~ *", [3])
    assert Trainer(events, "y ~ * - EventId - w", [3]).network().n_inputs == 4
    assert Trainer(events, "y ~ * + EventId - w", [3]).network().n_inputs == 5
