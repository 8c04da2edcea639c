import numpy as np
import pandas as pd
import pytest
import uproot

from koza import KozaError
from koza.data import column_types, count_events, read_events, write_events
from koza.data.location import Location
from koza.version import VERSION
from tests.data.support import SUFFIXES, as_lists
from tests.support import AWKWARD_NAMES

TYPED = {
    "float": np.float32([0.1, np.nan, -np.inf]),
    "double": np.array([1 / 3, 5e-324, np.nan]),
    "int": np.int32([-1, 0, 2**31 - 1]),
    "long": np.int64([-(2**63), 2**53 + 1, 2**63 - 1]),
    "unsigned": np.uint64([0, 2**53 + 1, 2**64 - 1]),
    "byte": np.uint8([0, 1, 255]),
    "flag": np.array([True, False, True]),
    "text": np.array(['a,"b"\nc', "Δ", ""], object),
}


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".ROOT:dir/tree", ".CSV", ".csv.gz", ".tsv", ".pq"])
def test_values_come_back_exactly(tmp_path, suffix):
    write_events(path := f"{tmp_path}/events{suffix}", TYPED)
    found = read_events(path, text=["text"])
    assert list(found) == list(TYPED)
    for name, values in TYPED.items():
        is_typed = "sv" not in suffix.lower()
        column = found[name] if is_typed else found[name].astype(values.dtype)
        np.testing.assert_array_equal(column, values, strict=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_stay_text(tmp_path, suffix):
    names = [
        *AWKWARD_NAMES,
        'a"; DROP TABLE events; --',
        "it's",
        "a\\b",
        "a,b",
        "a.b",
        "m",
        "M",
    ]
    table = {name: [index] for index, name in enumerate(names)}
    write_events(path := tmp_path / f"events{suffix}", table)
    assert as_lists(path) == table


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("stem", ["a[1]*?", 'it\'s "x"', "a:b::c", "x=7/é", "~/{a,b}", "a\\b"])
def test_paths_are_no_patterns(tmp_path, monkeypatch, suffix, stem):
    monkeypatch.chdir(tmp_path)
    (tmp_path / stem).parent.mkdir(exist_ok=True)
    write_events(f"a1xy{suffix}", {"x": [2]})
    write_events(stem + suffix, {"x": [1]})
    assert (tmp_path / (stem + suffix)).exists()
    assert as_lists(stem + suffix) == {"x": [1]}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_events(tmp_path, suffix):
    write_events(path := tmp_path / f"events{suffix}", {"x": np.float64([])})
    assert (count_events(path), column_types(path)) == (0, {"x": np.float64})
    assert as_lists([path, {"x": [2**62 + 1]}]) == {"x": [2**62 + 1]}


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("old.root", {"x[2]": [1]}, "for an array"),
        ("old.root", {"x": [[[1], [1, 2]]]}, "'x' has lists of lists"),
        ("old.csv", {"x": [[1], [1, 2]]}, "'x' is jagged"),
        ("old.root:other", {"x": [1]}, "'events', which would be lost"),
        ("old.csv", {"a\nb": [1]}, "no name for a column"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, table, message):
    write_events(old := tmp_path / name.partition(":")[0], {"x": [7]})
    with pytest.raises(KozaError, match=f"{old.name}: .*{message}"):
        write_events(tmp_path / name, table)
    assert list(tmp_path.iterdir()) == [old]
    assert as_lists(old) == {"x": [7]}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_does_not_tell_where_it_was_written(tmp_path, suffix):
    write_events(path := tmp_path / f"events{suffix}", TYPED)
    assert tmp_path.name.encode() not in path.read_bytes()


def title_of(path):
    location = Location.parse(path)
    return location.format.read_title(location)


@pytest.mark.parametrize("suffix", [".root", ".root:folder/tree", ".parquet"])
def test_the_title_comes_back(tmp_path, suffix):
    write_events(path := f"{tmp_path}/events{suffix}", TYPED)
    assert title_of(path) == title_of(path.partition(":")[0]) == f"koza {VERSION}"


def test_other_files_have_no_title(tmp_path):
    write_events(tmp_path / "events.csv", TYPED)
    pd.DataFrame(TYPED).to_parquet(tmp_path / "foreign.parquet")
    write_events(tmp_path / "added.root", TYPED)
    with uproot.update(tmp_path / "added.root") as file:
        file["note"] = "mine"
    for suffix in SUFFIXES:
        (tmp_path / f"damaged{suffix}").write_text("PAR1 root")
    absent = [tmp_path / f"absent{suffix}" for suffix in SUFFIXES]
    assert [title_of(path) for path in [*tmp_path.iterdir(), *absent]] == [None] * 9
