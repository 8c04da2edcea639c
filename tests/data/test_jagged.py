import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

from koza import KozaError
from koza.data import chunks as chunking
from koza.data import column_types, iter_events, read_events, read_matrix, write_events
from koza.data.location import Location
from koza.data.tables import root_trees
from koza.model.jagged import Jagged
from tests.data.support import as_lists, run_in_root

EVENTS = range(1000)
PT = [[10 * i + j for j in range(i % 3)] for i in EVENTS]
SECOND = [[j == 1 for j in range(i % 3)] for i in EVENTS]
NESTED = [[[i] * j for j in range(i % 3)] for i in EVENTS]
PAIRS = [[1, 2 * i] for i in EVENTS]
IN_TREE = {
    "Jet_pt": PT,
    "Jet_tagged": SECOND,
    "AnalysisJetsAuxDyn.pt": PT,
    "rvec": PT,
    "flags": SECOND,
    "nested": NESTED,
    "split.fCoordinates.fX": PT,
    "Clone.fVal": PT,
    "cell": [[[i + k, i + k + 1] for k in (0, 2, 4)] for i in EVENTS],
    "fit.errors": PAIRS,
    "fit.hits": list(EVENTS),
    "hits": list(EVENTS),
}
IN_NTUPLE = {
    "Jet_pt": PT,
    "rvec": PT,
    "nested": NESTED,
    "cell": PAIRS,
    "Muon.pt": PT,
    "Muon_pt": PT,
    "Muon.cone": [[[1, pt] for pt in event] for event in PT],
    "nMuon": [i % 3 for i in EVENTS],
    "met": [i if i % 3 else np.nan for i in EVENTS],
    "lead.pt": [10 * i if i % 3 else np.nan for i in EVENTS],
    "lead.charge": [-1 if i % 3 else np.nan for i in EVENTS],
    "counts": [[np.nan, i][: i % 3] for i in EVENTS],
    "pair.1": list(EVENTS),
}
JETS = {"met": [10.0, 20.0, 30.0, 40.0], "pt": [[50.0, 15.0], [], [25.0], [35.0, 45.0]]}


@pytest.mark.parametrize(("tree", "expected"), [("Events", IN_TREE), ("ntuple", IN_NTUPLE)])
@pytest.mark.parametrize(("size", "ahead"), [(2000, 1 << 20), (77, 1 << 20), (450, 1)])
def test_lists_that_root_wrote(by_root, monkeypatch, tree, expected, size, ahead):
    monkeypatch.setattr(root_trees, "READ_AHEAD_BYTES", ahead)
    data = f"{by_root}/lists.root:{tree}"
    chunks = list(iter_events(data, list(expected), first=4, count=990, chunk_size=size))
    for name, values in expected.items():
        found = [event for chunk in chunks for event in chunk[name].tolist()]
        np.testing.assert_equal(found, values[4:994], name)


def test_types_and_packed_floats(by_root):
    found = read_events(f"{by_root}/lists.root:Events", ["Jet_packed", "rvec", "flags"], count=3)
    assert [str(each.type.content) for each in found.values()] == [
        "var * float32",
        "var * float64",
        "var * bool",
    ]
    assert found["Jet_packed"].tolist() == PT[:3]


@pytest.mark.parametrize(
    ("tree", "name", "message"),
    [
        ("Events", "words", "'words' holds neither numbers nor lists"),
        ("Events", "unsplit.fCoordinates.fX", "branch 'unsplit'; write the tree with split"),
        ("Events", "anything", "'anything' holds neither numbers nor lists"),
        ("ntuple", "either", "'either' holds neither numbers nor lists"),
    ],
)
def test_what_cannot_be_read_is_named(by_root, tree, name, message):
    with pytest.raises(KozaError, match=message):
        read_events(f"{by_root}/lists.root:{tree}", [name])


def test_a_branch_is_read_once(by_root, monkeypatch):
    read, array = [], uproot.TBranch.array
    monkeypatch.setattr(
        uproot.TBranch, "array", lambda self, **how: read.append(self.name) or array(self, **how)
    )
    names = ["Jet_pt[0]", "Sum$(Jet_pt)", "log(Jet_pt)", "fit.chi2", "hits"]
    read_events(f"{by_root}/lists.root:Events", names, selection="Jet_pt[0] > fit.hits")
    assert sorted(read) == ["Jet_pt", "fit"]


def test_long_lists_make_chunks_shorter(tmp_path, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_VALUES", 10_000)
    table = {"d0": np.ones((200, 500), np.float32)}
    for name in ("tracks.root", "tracks.parquet"):
        write_events(tmp_path / name, table)
    with uproot.recreate(tmp_path / "ntuple.root") as file:
        file.mkrntuple("events", {"d0": ak.from_regular(table["d0"])})
    for data in (table, *tmp_path.iterdir()):
        assert 5 < max(len(chunk["d0"]) for chunk in iter_events(data, ["d0"])) < 20, data


NULLS = pa.table(
    {
        "n": [[1, None], None, [], [4]],
        "id": [[2**62 + 1], [], None, [1, 2]],
        "Jet": [[{"pt": 1.5, "hits": [1, 2]}, None], [], None, [{"pt": None, "hits": []}]],
        "met": [{"x": 1, "cov": [1.0]}, None, {"x": None, "cov": None}, {"x": 4, "cov": [2.0]}],
        "cell": pa.array([[1, 2], [3, 4], [5, 6], [7, 8]], pa.list_(pa.int8(), 2)),
        "tags": pa.array([[("a", 1)], [], [], []], pa.map_(pa.string(), pa.int8())),
        "flags": pa.array([[True], [], [False, None], [True]], pa.large_list(pa.bool_())),
    }
)


@pytest.mark.parametrize("first", [0, 1, 3])
@pytest.mark.parametrize("kind", ["arrow", "awkward", "parquet", "parquet of awkward"])
def test_lists_and_records_with_nulls(tmp_path, kind, first):
    expected = {
        "n": [[1, np.nan], [], [], [4]],
        "id": [[2**62 + 1], [], [], [1, 2]],
        "Jet.pt": [[1.5, np.nan], [], [], [np.nan]],
        "Jet.hits": [[[1, 2], []], [], [], [[]]],
        "met.x": [1, np.nan, np.nan, 4],
        "met.cov": [[1], [], [], [2]],
        "cell": [[1, 2], [3, 4], [5, 6], [7, 8]],
        "flags": [[1], [], [0, np.nan], [1]],
    }
    data = ak.from_arrow(NULLS.drop_columns("tags")) if "awkward" in kind else NULLS
    if kind == "parquet":
        pq.write_table(NULLS, data := tmp_path / "events.parquet", row_group_size=3)
    elif kind == "parquet of awkward":
        ak.to_parquet(data, data := tmp_path / "events.parquet")
    for name, values in expected.items():
        np.testing.assert_equal(as_lists(data, [name], first=first)[name], values[first:], name)


@pytest.mark.parametrize(
    ("column", "expected", "dtype"),
    [
        ([[1], [], [2, 3]], [[1], [], [2, 3]], "int64"),
        ([[1], [2], [2**64 - 1]], [[1], [2], [2**64 - 1]], "uint64"),
        (np.float32([[1, 2], [3, 4]]), [[1, 2], [3, 4]], "float32"),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), [[1, np.nan]], "float64"),
        (pd.Series([np.float32([1]), None, np.array([])]), [[1], [], []], "float32"),
        (ak.Array([[1, 2], [3], [4]])[[2, 0]], [[4], [1, 2]], "int64"),
        (ak.Array([[], []]), [[], []], "float64"),
    ],
)
def test_lists_in_memory(column, expected, dtype):
    found = read_events({"x": column})["x"]
    np.testing.assert_equal(found.tolist(), expected)
    assert str(found.type.content) == f"var * {dtype}"


@pytest.mark.parametrize("suffix", [".root", ".parquet"])
@pytest.mark.parametrize("count", [0, 1, 1000])
def test_lists_come_back(tmp_path, monkeypatch, suffix, count):
    monkeypatch.setattr("koza.data.tables.base.WRITE_EVENTS", 1)
    monkeypatch.setattr(chunking, "CHUNK_VALUES", 300)
    table = ak.Array({"Jet.pt": PT, "tagged": SECOND, "ntagged": np.arange(1000) / 2})[:count]
    write_events(path := tmp_path / f"jets{suffix}", table)
    other = uproot.open(f"{path}:events").arrays() if suffix == ".root" else ak.from_parquet(path)
    for name, values in read_events(path, table.fields).items():
        assert values.tolist() == other[name].tolist() == table[name].tolist()
        assert ak.type(values) == table[name].type


def test_lists_of_lists_go_to_parquet(tmp_path):
    write_events(path := tmp_path / "tracks.parquet", {"d0": NESTED})
    assert pq.read_table(path)["d0"].to_pylist() == as_lists(path)["d0"] == NESTED


def test_root_reads_a_jagged_friend_whose_parent_has_its_counters_name(by_root, tmp_path):
    doubled = Jagged.of_counts(np.array(EVENTS) % 2, np.arange(1, 1000, 2.0))
    target, parent = Location.parse(tmp_path / "f.root:f"), f"{by_root}/lists.root"
    chunks = [{"Jet": doubled[:400]}, {"Jet": doubled[400:]}]
    taken = column_types(f"{parent}:Events")
    target.format.write(target, {"Jet": doubled.dtype}, chunks, "", {"Jet": 1}, taken)
    assert list(column_types(target.path)) == ["nJet_", "Jet"]
    body = f"""
    TFile file("{parent}");
    auto tree = file.Get<TTree>("Events");
    tree->AddFriend("f", "f.root");
    long count = tree->Draw("Jet", "", "goff");
    double sum = 0;
    ROOT::RDataFrame(*tree).Foreach([&](const ROOT::RVecD& x) {{ sum += Sum(x); }}, {{"Jet"}});
    printf("%ld %g %g\\n", count, TMath::Mean(count, tree->GetV1()), sum);
    """
    assert run_in_root(tmp_path, body).split()[-3:] == ["500", "500", "250000"]


@pytest.mark.parametrize(
    ("selection", "per_object", "expected"),
    [
        ("met > 15", False, {"met": [20, 30, 40], "pt": [[], [25], [35, 45]]}),
        ("pt[1] != 45", False, {"met": [10], "pt": [[50, 15]]}),
        ("Sum$(pt > 30) == 2", False, {"met": [40], "pt": [[35, 45]]}),
        ("met < 0", False, {"met": [], "pt": []}),
        (None, True, {"met": [10, 10, 30, 40, 40], "pt": [50, 15, 25, 35, 45]}),
        ("met > 15", True, {"met": [30, 40, 40], "pt": [25, 35, 45]}),
        ("pt > met", True, {"met": [10, 10, 40], "pt": [50, 15, 45]}),
    ],
)
def test_selections_and_objects(selection, per_object, expected):
    options = {"selection": selection, "per_object": per_object}
    assert as_lists(JETS, **options) == expected
    chunks = iter_events(JETS, chunk_size=1, **options)
    assert [met for chunk in chunks for met in chunk["met"]] == expected["met"]
    if per_object:
        matrix = read_matrix([JETS, JETS], ["met", "pt"], **options)
        assert matrix.T.tolist() == [2 * expected["met"], 2 * expected["pt"]]


def test_first_and_count_come_before_the_selection():
    assert read_matrix(JETS, ["met"], first=1, count=2, selection="met > 25").tolist() == [[30]]


def test_each_row_knows_its_event():
    chunks = chunking.Reading(JETS, ["met"], selection="pt > 20", per_object=True).chunks(3)
    assert [chunk.entries.tolist() for chunk in chunks] == [[0, 2], [3, 3]]


def test_a_selection_follows_roots_rules():
    assert as_lists({"x": np.float32([0.1, 0])}, selection="x > 0.1") == {"x": [np.float32(0.1)]}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (JETS, {"columns": ["pt"]}, r"'pt' is jagged.*pt\[0\].*per_object=True"),
        (JETS, {"selection": "pt > 20"}, r"for each object.*Sum\$\(pt > 20\) > 0"),
        (JETS, {"selection": "mte > 20"}, "selection: .*did you mean 'met'"),
        (JETS, {"selection": [True]}, "must be an expression"),
        ({"met": [[1]], "e": [[1, 2]]}, {"selection": "e > 0", "per_object": True}, "collections"),
        ({"met": [[[1]]]}, {"per_object": True}, "a list for each object"),
        ([JETS, {"met": [[1]]}], {}, "'met' holds numbers in .* and lists of numbers in"),
    ],
)
def test_bad_requests(data, options, message):
    with pytest.raises(KozaError, match=message):
        read_matrix(data, **{"columns": ["met"], **options})
