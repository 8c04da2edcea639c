from pathlib import Path

import numpy as np
import pytest
import uproot

from koza import KozaError
from koza.data import column_types, count_events, iter_events, read_events, write_events
from koza.data.tables import root_trees, root_wide
from tests.data.support import as_lists, run_in_root

WRITE = """
TFile file("real.root", "RECREATE");
float pt, fixed[2] = {}; double mass; ULong64_t number; bool passed; char kind[] = "sig";
std::vector<float> jets; Track track; ROOT::Math::XYZVector vertex;
file.mkdir("nominal")->cd();
auto tree = new TTree("Events", "");
tree->Branch("pt/GeV", &pt, "pt/F", 500);
tree->Branch("mass", &mass, "mass/d");
tree->Branch("number", &number);
tree->Branch("passed", &passed);
tree->Branch("kind", kind, "kind/C");
tree->Branch("jets", &jets);
tree->Branch("fixed", fixed, "fixed[2]/F");
tree->Branch("track", &track, "chi2/F:hits/I");
tree->Branch("vertex", &vertex);

auto model = ROOT::RNTupleModel::Create();
auto its_pt = model->MakeField<float>("pt");
auto its_number = model->MakeField<std::uint64_t>("number");
auto its_kind = model->MakeField<std::string>("kind");
auto its_pair = model->MakeField<std::pair<float, int>>("pair");
auto its_vertex = model->MakeField<ROOT::Math::XYZVector>("vertex");
model->MakeField<std::vector<float>>("jets");
{
  auto writer = ROOT::RNTupleWriter::Append(std::move(model), "ntuple", file);
  for (int i = 0; i < 1000; ++i) {
    *its_pt = pt = mass = track.chi2 = i + 0.5;
    *its_number = number = (1ULL << 63) + i;
    *its_kind = kind;
    passed = i % 2; track.hits = i; jets.resize(i % 3); vertex.SetX(i); *its_vertex = vertex;
    tree->Fill();
    writer->Fill();
    if (i % 300 == 299) { tree->Write(); writer->CommitCluster(); }
  }
}
file.Write();
"""
DECLARATIONS = """
#include <Math/Vector3D.h>
#include <ROOT/RNTupleWriter.hxx>
struct Track { float chi2; int hits; };
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A file that ROOT itself wrote."""
    run_in_root(folder := tmp_path_factory.mktemp("real"), WRITE, DECLARATIONS)
    return folder / "real.root"


def test_the_branches_of_a_tree(real):
    tree = f"{real}:nominal/Events"
    types = column_types(tree)
    assert [name for name, dtype in types.items() if dtype is None] == ["jets", "fixed"]
    assert (types["pt/GeV"], types["track.hits"], types["passed"]) == (np.float32, np.int32, bool)
    expected = {
        "pt/GeV": [999.5],
        "mass": [999.5],
        "number": [2**63 + 999],
        "passed": [True],
        "kind": ["sig"],
        "track.chi2": [999.5],
        "track.chi2-track.hits": [0.5],
        "vertex.fCoordinates.fX": [999],
    }
    assert as_lists(tree, list(expected), first=999) == expected


def test_the_fields_of_an_rntuple(real):
    assert column_types(f"{real}:ntuple")["jets"] is None
    expected = {
        "pt": [999.5],
        "number": [2**63 + 999],
        "kind": ["sig"],
        "vertex.fCoordinates.fX": [999],
    }
    assert as_lists(f"{real}:ntuple", list(expected), first=999) == expected


@pytest.mark.parametrize(("tree", "name"), [("nominal/Events", "pt/GeV"), ("ntuple", "pt")])
@pytest.mark.parametrize(("size", "ahead"), [(7, 1 << 20), (77, 400), (450, 1)])
def test_chunks_do_not_depend_on_baskets(real, monkeypatch, tree, name, size, ahead):
    monkeypatch.setattr(root_trees, "READ_AHEAD_BYTES", ahead)
    chunks = iter_events(f"{real}:{tree}", [name], first=3, count=990, chunk_size=size)
    np.testing.assert_array_equal(
        np.concatenate([c[name] for c in chunks]), np.arange(3, 993) + 0.5
    )


def test_naming_the_tree(real):
    assert count_events([f"{real}:NOMINAL/events", f"{real}:/ntuple"]) == 2000
    assert count_events(f"{real}:nominal/Events;1") == 300
    with pytest.raises(KozaError, match=r"real\.root: holds the trees 'nominal/Events', 'ntuple'"):
        read_events(real)
    with pytest.raises(KozaError, match="no tree 'ntuples'; did you mean 'ntuple'"):
        read_events(f"{real}:ntuples")


def test_a_wide_tree_is_described_as_uproot_describes_it(tmp_path):
    branches = {f"b{'é' * index}": ["f4", "u8", "string"][index % 3] for index in range(150)}
    with uproot.recreate(tmp_path / "wide.root") as file:
        wide = root_wide.make_tree(file, "folder/tree", branches, "title", {})._cascading
        assert type(wide) is not root_wide.Tree, "compare this release of uproot, and allow it"
        ours = b"".join(wide._build_out()), wide._metadata_start, repr(wide._branch_data)
        theirs = b"".join(root_wide.Tree._build_out(wide))
        assert ours == (theirs, wide._metadata_start, repr(wide._branch_data))


def test_root_reads_a_wide_tree_of_many_baskets(tmp_path, monkeypatch):
    monkeypatch.setattr("koza.data.tables.base.WRITE_BYTES", 4000)
    table = {f"b{index}": np.arange(60) + index for index in range(120)} | {"kind": ["s"] * 60}
    write_events(path := tmp_path / "wide.root", table)
    assert as_lists(path) == {name: list(values) for name, values in table.items()}
    body = """
    TFile file("wide.root");
    auto tree = file.Get<TTree>("events");
    tree->GetEntry(59);
    printf("%d %g\\n", file.GetNkeys(), tree->GetLeaf("b119")->GetValue());
    """
    assert run_in_root(tmp_path, body).split()[-2:] == ["1", "178"]


def test_the_elements_of_a_fixed_array_are_columns(tmp_path):
    cells = np.arange(24, dtype=np.float32).reshape(4, 3, 2)
    with uproot.recreate(path := tmp_path / "events.root") as file:
        file.mktree("events", {"cell": ("f4", (3, 2))}).extend({"cell": cells})
    found = read_events(path, ["cell[2][1]", "cell[0][1] * 2"], first=1)
    np.testing.assert_array_equal(found["cell[2][1]"], cells[1:, 2, 1], strict=True)
    np.testing.assert_array_equal(found["cell[0][1] * 2"], 2 * cells[1:, 0, 1], strict=True)
    assert column_types(path) == {"cell": None}
    assert np.isnan(read_events(path, ["cell[3][0]"])["cell[3][0]"]).all()


def test_few_files_stay_open(tmp_path):
    paths = [tmp_path / f"{index}.root" for index in range(12)]
    for path in paths:
        write_events(path, {"x": [1]})
    before = len([*Path("/dev/fd").iterdir()])
    assert read_events(paths)["x"].sum() == 12
    assert len([*Path("/dev/fd").iterdir()]) <= before + 4
