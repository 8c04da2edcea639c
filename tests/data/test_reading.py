import subprocess
import sys

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koza import KozaError
from koza.data import (
    Labelled,
    column_types,
    count_events,
    iter_events,
    read_events,
    read_matrix,
    write_events,
)
from tests.data.support import SUFFIXES, as_lists

TABLE = {"pt": np.float32([1.5, 2.5, 4]), "n": np.int32([1, 2, 3])}


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Events 0 to 39, ten in each kind of source."""
    paths = [tmp_path_factory.mktemp("numbered") / f"events{suffix}" for suffix in SUFFIXES]
    for index, path in enumerate(paths):
        write_events(path, {"n": np.arange(10) + 10 * index})
    return [*paths, {"n": np.arange(30, 40)}]


@given(first=st.integers(0, 40), count=st.none() | st.integers(0, 45), size=st.integers(3, 12))
def test_a_range_of_events_runs_across_sources(numbered, first, count, size):
    chunks = [c["n"] for c in iter_events(numbered, first=first, count=count, chunk_size=size)]
    assert [n for chunk in chunks for n in chunk] == list(range(40))[first:][:count]
    assert all(0 < len(chunk) <= size for chunk in chunks)


def test_whole_columns_and_matrices(numbered):
    assert count_events(numbered) == 40
    assert as_lists(numbered, first=8, count=3) == {"n": [8, 9, 10]}
    matrix = read_matrix(numbered, ["n", "n/2", "n"], first=29, count=2)
    np.testing.assert_array_equal(matrix, np.float32([[29, 14.5, 29], [30, 15, 30]]), strict=True)


@pytest.mark.parametrize(
    "table", [TABLE, pd.DataFrame(TABLE), np.rec.fromarrays(TABLE.values(), names=list(TABLE))]
)
def test_tables_in_memory_keep_their_types(table):
    assert column_types(table) == {"pt": np.float32, "n": np.int32}
    assert as_lists(table) == {"pt": [1.5, 2.5, 4], "n": [1, 2, 3]}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([1, 2**64 - 1], np.uint64([1, 2**64 - 1])),
        ([1.5, None], np.array([1.5, np.nan])),
        (pd.Series([1, None], dtype="Int64"), np.array([1, np.nan])),
        (pd.Series([1, 2**62 + 1], dtype="Int64"), np.int64([1, 2**62 + 1])),
        (pd.Series([True, None], dtype="boolean"), np.array([1, np.nan])),
        (pd.Series(["s", None]), np.array(["s", ""], object)),
        (pd.Series(["s", "b"], dtype="category"), np.array(["s", "b"], object)),
        (np.array([b"s", b"b"]), np.array(["s", "b"], object)),
        (np.ma.array([1, 2], mask=[False, True]), np.array([1, np.nan])),
        (np.array([1, 2], ">f4"), np.float32([1, 2])),
        (np.float16([1, 2]), np.float32([1, 2])),
        (np.ma.array(np.float32([1, 2]), mask=[False, True]), np.float32([1, np.nan])),
        (np.ma.array(["s", "b"], mask=[False, True]), np.array(["s", ""], object)),
    ],
)
def test_columns_as_python_and_pandas_hold_them(column, expected):
    np.testing.assert_array_equal(
        read_events({"x": column}, text=["x"])["x"], expected, strict=True
    )


class Series:
    """Like a column of polars, this gives its values only through Arrow's protocol."""

    def __init__(self, values):
        self.__arrow_c_stream__ = values.__arrow_c_stream__


class Frame:
    def __init__(self, table):
        self.table = table

    @property
    def columns(self):
        return self.table.column_names

    def __getitem__(self, name):
        return Series(self.table[name])


MIXED = pa.table(
    {
        "jets": [[1.0], []],
        "met": [{"x": 1}, {"x": 2}],
        "lost": [2**62 + 1, None],
        "id": [2**62 + 1, 0],
        "pt": pa.array([1.5, None], "f4"),
        "n": [None, 2],
        "flag": [True, None],
        "kind": ["s", None],
        "run": pa.array([7, 7]).dictionary_encode(),
    }
)


@pytest.mark.parametrize(
    "make", [ak.from_arrow, Frame, pa.table, lambda table: table.to_batches()[0]]
)
def test_tables_of_other_libraries(make):
    table = make(MIXED)
    expected = {
        "id": np.int64([2**62 + 1, 0]),
        "pt": np.float32([1.5, np.nan]),
        "n": np.array([np.nan, 2]),
        "flag": np.array([1, np.nan]),
        "kind": np.array(["s", ""], object),
        "run": np.int64([7, 7]),
    }
    for name, values in read_events(table, list(expected), text=["kind"]).items():
        np.testing.assert_array_equal(values, expected[name], strict=True)
    assert as_lists(table, ["jets", "met.x"]) == {"jets": [[1], []], "met.x": [1, 2]}
    for name, message in {"met": "did you mean 'met.x'", "lost": "too large"}.items():
        with pytest.raises(KozaError, match=f"'{name}'.*{message}"):
            read_events(table, [name])


def test_awkward_events_that_are_cut_or_masked():
    events = ak.zip(TABLE)
    assert as_lists(events[[2, 0]]) == {"pt": [4, 1.5], "n": [3, 1]}
    np.testing.assert_equal(read_events(events.mask[events.n != 2])["n"], [1, np.nan, 3])


@pytest.mark.parametrize("column", [[["a"], ["a", "b"]], [1, [2]], np.ones(2, complex)])
def test_an_unreadable_column_is_refused_only_when_it_is_read(column):
    table = {"jets_pt": column, "jet1_pt": [1, 2]}
    assert column_types(table)["jets_pt"] is None
    assert as_lists(table, ["jet1_pt"]) == {"jet1_pt": [1, 2]}
    with pytest.raises(KozaError, match=r"'jets_pt' holds neither.*did you mean 'jet1_pt'"):
        read_events(table)


@pytest.mark.parametrize(
    "data",
    [
        [{"n": np.int64([2**62 + 1])}, {"n": np.float64([1])}],
        {"n": [2**62 + 1, None]},
        {"n": pd.Series([2**62 + 1, None], dtype="Int64")},
    ],
)
def test_a_large_integer_never_becomes_a_float(data):
    with pytest.raises(KozaError, match="too large for a float"):
        read_events(data)


def test_signed_and_unsigned_event_numbers_join_exactly():
    data = [{"n": np.int64([2**62 + 1])}, {"n": np.uint64([2**64 - 1])}]
    assert as_lists(data) == {"n": [2**62 + 1, 2**64 - 1]}


def test_sources_share_a_column_in_any_letter_case():
    assert as_lists([{"pt": [1]}, {"PT": [2]}]) == {"pt": [1, 2]}
    assert as_lists([{"m": [1], "M": [2]}, {"M": [3]}]) == {"M": [2, 3]}


def test_labels_come_from_the_source():
    data = Labelled(signal=[TABLE, TABLE], background=TABLE, label="y")
    assert list(column_types(data)) == ["pt", "n", "y"]
    assert as_lists(data, ["y"], first=2) == {"y": [1, 1, 1, 1, 0]}
    assert read_matrix(data, ["n", "y"], first=2, count=1).tolist() == [[3, 1], [3, 0]]
    with pytest.raises(KozaError, match="has a column 'n' of its own"):
        read_events(Labelled(TABLE, TABLE, "n"))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_an_empty_cell_is_nan_in_an_expression(tmp_path, suffix):
    frame = pd.DataFrame({"n": [1, None, 1], "x": [0.5, 0.5, None]}).convert_dtypes()
    getattr(frame, f"to_{suffix[1:]}")(path := tmp_path / f"events{suffix}")
    np.testing.assert_equal(read_events(path, ["n+x"])["n+x"], [1.5, np.nan, np.nan])


def test_a_real_column_wins_over_an_expression():
    table = {"pt": [6.0], "GeV": [2.0], "pt/GeV": [7.0]}
    assert read_matrix(table, ["pt/GeV", "pt / GeV", "2*`pt/GeV`"]).tolist() == [[7, 3, 14]]


def test_another_letter_case_is_taken_where_it_is_unambiguous():
    assert as_lists({"PT": [1], "e\u0301ta": [2]}, ["pt", "éta"]) == {"pt": [1], "éta": [2]}
    assert as_lists({"m": [1], "M": [2]}, ["M", "m"]) == {"M": [2], "m": [1]}
    with pytest.raises(KozaError, match="could mean 'PT', 'Pt'"):
        read_events({"PT": [1], "Pt": [2]}, ["pt"])
    with pytest.raises(KozaError, match="'m' and 'M' are both needed"):
        read_events({"m": [1]}, ["m", "M"])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("jet_ptt", "there is no column 'jet_ptt'; did you mean 'jet_pt'"),
        ("log(jet_ptt)", "there is no column 'jet_ptt'; did you mean 'jet_pt'"),
        ("7", "there is no column '7'"),
        ("kind", "column 'kind' holds text"),
    ],
)
def test_an_error_names_the_file_and_the_column(tmp_path, suffix, name, message):
    write_events(path := tmp_path / f"second{suffix}", {"jet_pt": [1.0], "kind": ["s"]})
    with pytest.raises(KozaError, match=f"second{suffix}: .*{message}"):
        read_matrix(path, [name])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("absent.csv", {}, "absent.csv: cannot be read: No such file"),
        ("events.xlsx", {}, "unknown suffix"),
        ("s3://bucket/events.root", {}, "only ROOT files from a URL"),
        ([], {}, "no events are given"),
        (np.ones((3, 2)), {}, "has no names"),
        ({"a": [1], "b": [1, 2]}, {}, "'b' has 2 events"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "2 columns have the name 'a'"),
        ([{"y": [1]}, {"y": ["s"]}], {"text": ["y"]}, "holds text in .* and numbers in"),
        (TABLE, {"first": 4}, "there are 3 events"),
        (TABLE, {"count": -1}, "cannot be -1"),
        (TABLE, {"columns": "pt"}, "must be a list"),
    ],
)
def test_bad_requests(data, options, message):
    with pytest.raises(KozaError, match=message):
        read_events(data, **options)


@pytest.mark.parametrize("suffix", [".root", ".parquet", ".csv.gz"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
def test_a_file_that_is_cut_short(tmp_path, suffix, share):
    write_events(path := tmp_path / f"cut{suffix}", {"x": np.random.default_rng(0).random(20_000)})
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(KozaError, match=f"cut{suffix}"):
        read_events(path)


@pytest.mark.parametrize(
    ("suffix", "absent"), [(".root", "pyarrow"), (".parquet", "awkward"), (".csv", "awkward")]
)
def test_a_format_needs_only_its_own_library(tmp_path, suffix, absent):
    program = """
import sys
sys.modules[sys.argv[2]] = None
import koza.data
table = {"x": [0.5, None], "n": [1, 2], "flag": [True, False], "kind": ["s", ""]}
koza.data.write_events(sys.argv[1], table | ({} if "csv" in sys.argv[1] else {"jets": [[1], []]}))
koza.data.read_events(sys.argv[1], text=table, per_object=True)
print(*sys.modules)
"""
    command = [sys.executable, "-c", program, tmp_path / f"events{suffix}", absent]
    assert not {"pandas", "h5py"} & set(subprocess.check_output(command, text=True).split())


@pytest.mark.parametrize(("suffix", "extra"), [(".csv", "tables"), (".h5", "hdf5")])
def test_a_missing_library_is_named_with_the_file(tmp_path, monkeypatch, suffix, extra):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "h5py", None)
    (path := tmp_path / f"events{suffix}").write_text("x")
    with pytest.raises(KozaError, match=rf"events\{suffix}: .*\[{extra}\]"):
        read_events(path)
