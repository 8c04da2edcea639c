import json
import pickle
import shutil

import numpy as np
import pytest
import uproot

from koza import KozaError
from koza.data import Labelled, WithFriends, column_types, read_events, write_events
from koza.data.sources import open_tables
from tests.data.support import as_lists, run_in_root

NUMBERS = np.arange(10.0)


@pytest.fixture
def folder(by_root, tmp_path):
    """A copy, away from where ROOT wrote it and from the working folder."""
    return shutil.copytree(by_root, tmp_path / "moved")


@pytest.mark.parametrize(
    ("tree", "name", "factor"),
    [
        ("Events", "a", 1),
        ("Events", "b", 2),
        ("Events", "near.b", 2),
        ("Events", "c", 3),
        ("Events", "calibrated.c", 3),
        ("Events", "d", 4),
        ("Events", "second.d", 4),
        ("Events", "shifted.a", -1),
        ("Events", "f", 6),
        ("Events", "total", 3),
        ("Events", "twice + c", 9),
        ("Events", "renamed", 1),
        ("near", "c", 3),
        ("folder/inner", "b", 2),
        ("linked", "near.b", 2),
    ],
)
def test_what_a_tree_declares(folder, tree, name, factor):
    found = read_events(f"{folder}/friends.root:{tree}", [name], first=2)
    np.testing.assert_array_equal(found[name], factor * NUMBERS[2:])


def test_declared_columns_are_read_only_if_asked_for(by_root):
    assert list(column_types(f"{by_root}/friends.root:Events")) == ["event", "a"]


def test_an_alias_follows_roots_rules(by_root):
    found = read_events(f"{by_root}/friends.root:Events", ["safe"], count=3)["safe"]
    np.testing.assert_allclose(found, [0, 0, np.log(2)], rtol=1e-15)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("e", r"'e': the friend .*fewer has 7 events, but .* has 10"),
        ("g", r"reversed is matched by the index 'event', and has its events in another order"),
        ("circular", "'circular' is defined by itself"),
        ("method", r"'method' stands for 'p4.Pt\(\)'"),
    ],
)
def test_what_cannot_be_matched_is_named(by_root, name, message):
    with pytest.raises(KozaError, match=message):
        read_events(f"{by_root}/friends.root:Events", [name])


def test_a_lost_friend_matters_only_if_it_is_needed(folder):
    (folder / "extra/far.root").rename(folder / "far.root")
    data = f"{folder}/friends.root:Events"
    assert as_lists(data, ["a + b"], first=9) == {"a + b": [27]}
    with pytest.raises(KozaError, match=r"'calibrated' is left out \(.*far.root: .*--friend"):
        read_events(data, ["c"])
    assert as_lists(WithFriends(data, folder / "far.root"), ["c"], first=9) == {"c": [27]}


def test_a_declared_address_is_not_opened(by_root, listener):
    for name in ("c", "b"):  # the remote friend comes first, so it could have a b too
        with pytest.raises(KozaError, match="opens no address that only a file names") as caught:
            read_events(f"{by_root}/friends.root:linked", [name])
        assert "SECRET" not in str(caught.value)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_tree_whose_user_info_defeats_uproot_is_read_but_is_no_friend(folder, monkeypatch):
    def fail(*_):
        raise NotImplementedError

    monkeypatch.setattr("koza.data.tables.root_opening.Model_TTreeIndex.read_members", fail)
    tree = f"{folder}/friends.root:reversed"
    assert as_lists(tree, ["g"], count=1) == {"g": [63]}
    with pytest.raises(KozaError, match="match its events by an index"):
        read_events(WithFriends({"x": NUMBERS}, tree))


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_friend_that_changes_changes_the_table(folder, is_declared):
    friend = folder / "extra/far.root"
    data = f"{folder}/friends.root:{'Events' if is_declared else 'second'}"
    data = data if is_declared else WithFriends(data, [friend])
    [table] = pickle.loads(pickle.dumps(open_tables(data)))
    assert repr(open_tables(data)[0].identity) == repr(table.identity)
    assert (friend in table.files) != is_declared
    write_events(f"{friend}:far", {"c": -NUMBERS})
    assert repr(open_tables(data)[0].identity) != repr(table.identity)
    assert as_lists(data, ["c"], first=9) == {"c": [-9]}
    with pytest.raises(KozaError, match=r"far.* changed while"):
        table.require_unchanged()


def test_friends_of_any_format(tmp_path):
    write_events(tmp_path / "a.root:scores", {"x": [7, 8], "jets": [[1.5], []]})
    write_events(tmp_path / "b.csv", {"kind": ["007", "b"], "jets": [0, 0]})
    data = WithFriends({"x": [1, 2]}, [tmp_path / "a.root", tmp_path / "b.csv"])
    expected = {"x": [1, 2], "njets": [1, 0], "jets": [[1.5], []], "kind": ["007", "b"]}
    assert as_lists(data) == expected
    assert as_lists(data, ["scores.x"]) == {"scores.x": [7, 8]}


def test_each_input_has_its_own_friend():
    inputs = Labelled({"x": [1, 2]}, {"x": [3, 4]})
    data = WithFriends(inputs, [[{"y": [5, 6]}, {"y": [7, 8]}], [{"z": [0, 1]}, {"z": [2, 3]}]])
    assert as_lists(data, first=1) == {"x": [2, 4], "label": [1, 0], "y": [6, 8], "z": [1, 3]}
    with pytest.raises(KozaError, match="2 inputs, but 1 friends"):
        read_events(WithFriends(inputs, {"y": [5, 6, 7, 8]}))
    with pytest.raises(KozaError, match="has 3 events, but the events has 2"):
        read_events(WithFriends({"x": [1, 2]}, {"y": [5, 6, 7]}))


def test_a_tree_is_parsed_once(tmp_path, monkeypatch):
    write_events(path := tmp_path / "events.root", {"x": NUMBERS})
    calls, opener = [], uproot.open
    monkeypatch.setattr(uproot, "open", lambda *a, **how: calls.append(a) or opener(*a, **how))
    assert [as_lists(path, first=n, count=1)["x"] for n in range(3)] == [[0], [1], [2]]
    assert len(calls) == 1


def test_an_element_that_an_alias_lacks_is_missing(tmp_path):
    formulas = ["log(second)", "second>25", "Alt$(second,-1)", "Alt$(ratio,-1)", "two*lead"]
    formulas += ["Alt$(picked,-1)", "Sum$(gev)", "i>=0?picked:-1"]
    printed = run_in_root(
        tmp_path,
        f"""
        TFile file("in.root", "recreate");
        TTree tree("events", "");
        int n, i; float pt[3] = {{40, 30, 20}};
        tree.Branch("n", &n); tree.Branch("i", &i); tree.Branch("pt", pt, "pt[n]/F");
        for (n = 0; n < 4; ++n) {{ i = n - 1; tree.Fill(); }}
        tree.SetAlias("lead", "pt[0]"); tree.SetAlias("second", "pt[1]");
        tree.SetAlias("ratio", "second/lead"); tree.SetAlias("two", "2");
        tree.SetAlias("picked", "pt[i]"); tree.SetAlias("gev", "pt/1000");
        tree.Write();
        for (auto text : {{{json.dumps(formulas)[1:-1]}}})
          for (int entry = 0; entry < 4; ++entry) {{
            bool found = tree.Draw(text, "", "goff", 1, entry) > 0;
            printf("= %.17g\\n", found ? tree.GetV1()[0] : NAN);
          }}
        """,
    )
    expected = [float(line[2:]) for line in printed.splitlines() if line.startswith("= ")]
    found = read_events(tmp_path / "in.root", formulas, rules="root")
    for text, values in zip(formulas, np.reshape(expected, (-1, 4)), strict=True):
        np.testing.assert_allclose(found[text], values, rtol=1e-14, err_msg=text)
    assert as_lists(tmp_path / "in.root", ["n", "Alt$(ratio,-1)"], selection="!(second>35)") == {
        "n": [2, 3],
        "Alt$(ratio,-1)": [0.75, 0.75],
    }
    assert as_lists(tmp_path / "in.root", ["Alt$(second,-1)"])["Alt$(second,-1)"] == [
        -1,
        -1,
        30,
        30,
    ]
