import awkward
import numpy as np
import pandas
import pytest

from koza import KozaError
from koza.model.labels import signal_index
from tests.support import random_network, toy_events

NETWORK = random_network(output_names=("bottom",))
EVENTS, _ = toy_events(10)
COLUMNS = {"extra": np.zeros(10), **{f"x{i}": EVENTS[:, i] for i in (2, 0, 3, 1)}}


@pytest.mark.parametrize(
    "table", [dict, pandas.DataFrame, awkward.Array, lambda c: pandas.DataFrame(c).to_records()]
)
def test_named_columns_are_matched_by_name(table):
    np.testing.assert_array_equal(NETWORK.predict(table(COLUMNS)), NETWORK.predict(EVENTS))


def test_one_row_of_a_table_is_matched_by_name_too():
    table = pandas.DataFrame(COLUMNS).drop(columns="extra")
    for row in (table.iloc[0], next(table.itertuples()), table.to_records()[0]):
        np.testing.assert_array_equal(NETWORK.predict(row), NETWORK.predict(EVENTS[0]))


def test_a_list_of_named_rows_is_matched_by_name_too():
    table = pandas.DataFrame(COLUMNS).drop(columns="extra")
    series = [row for _, row in table.iterrows()]
    for rows in series, table.itertuples(index=False), table.to_records(), table.to_dict("records"):
        np.testing.assert_array_equal(NETWORK.predict(list(rows)), NETWORK.predict(EVENTS))


def test_scoring_by_name():
    event = {name: column[0] for name, column in COLUMNS.items()}
    for row in event, pandas.Series(event), {"jets": [1, 2], **event}:
        scores = NETWORK.predict_map(row)
        assert scores == {"bottom": NETWORK.predict(EVENTS[0])[0, 0]}
        assert isinstance(scores["bottom"], float)
    jagged = {"jets": [[1.0] * n for n in range(10)], **COLUMNS}
    for table in jagged, awkward.Array(jagged):
        assert NETWORK.predict_map(table)["bottom"].shape == (10,)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (EVENTS[:, :3], r"4 inputs.*not \(10, 3\)"),
        ([{"x0": 1}, {"x1": 1}], "differ in their names"),
        ([[10**400, 0, 0, 0]], "plain numbers"),
        ({"x_0": [1]}, "no column 'x0'; did you mean 'x_0'"),
        ({**COLUMNS, "x1": ["a"] * 10}, "column 'x1': events must be plain numbers"),
        ({**COLUMNS, "x1": [1, 2]}, "column 'x1': has 2 events"),
    ],
)
def test_events_that_do_not_fit_are_refused(events, cause):
    with pytest.raises(KozaError, match=cause):
        NETWORK.predict(events)


@pytest.mark.parametrize(
    ("classes", "signal", "index"),
    [
        ([-1, 1], None, 1),
        ([10, 9], None, 0),
        ([False, True], None, 1),
        (["Signal", "ttbar"], None, 0),
        (["b", "S"], None, 1),
        (["ttH", "ttbar"], "ttH", 0),
        ([0.0, 1.0], "0", 0),
        ([False, True], "false", 0),
    ],
)
def test_which_class_is_the_signal(classes, signal, index):
    assert signal_index(classes, signal) == index


@pytest.mark.parametrize("signal", [None, "ttZ"])
def test_the_signal_is_never_guessed(signal):
    with pytest.raises(KozaError, match="'ttH', 'ttbar'"):
        signal_index(["ttH", "ttbar"], signal)
