import h5py
import numpy as np
import pytest

from koza import KozaError
from koza.data import column_types, read_matrix, write_events
from tests.data.support import as_lists

JETS = np.array(
    [(30, 5, b"b", (1, 2)), (40, 0, b"light", (3, 4))],
    [("pt", ">f4"), ("flavour", "i4"), ("kind", "S8"), ("cone", "f2", 2)],
)
TRACKS = np.array([[(0.5, 1), (0, 0)], [(1.5, 1), (2.5, 1)]], [("d0", "f4"), ("valid", "?")])


@pytest.fixture
def saved(tmp_path):
    def save(datasets):
        with h5py.File(path := tmp_path / "events.h5", "w") as file:
            for name, values in datasets.items():
                file.create_dataset(
                    name, data=values, compression="lzf" if np.ndim(values) else None
                )
        return path

    return save


@pytest.mark.parametrize(("name", "asked"), [("jets", ""), ("jets", ":/jets"), ("run/jets", "")])
def test_a_data_set_of_records(saved, name, asked):
    data = f"{saved({name: JETS, 'version': 2})}{asked}"
    types = {"pt": np.float32, "flavour": np.int32, "kind": object, "cone": None}
    assert column_types(data) == types
    expected = {"pt": [40], "flavour": [0], "kind": ["light"], "cone": [[3, 4]]}
    assert as_lists(data, first=1) == expected


def test_jets_with_their_padded_tracks(saved):
    path = saved({"jets": JETS, "tracks": TRACKS})
    assert as_lists(f"{path}:tracks", ["d0"]) == {"d0": [[0.5, 0], [1.5, 2.5]]}
    rows = read_matrix(path, ["jets.pt", "tracks.d0"], selection="tracks.valid", per_object=True)
    assert rows.tolist() == [[30, 0.5], [40, 1.5], [40, 2.5]]


def test_a_group_of_data_sets(saved):
    path = saved({"train/x": np.eye(2), "train/id": np.uint64([1, 2**64 - 1]), "test/x": [1]})
    with h5py.File(path, "a") as file:
        file.create_dataset("train/hits", 2, h5py.vlen_dtype("i2"))[1] = [3, 4]
        file["train/kind"] = ["é", ""]
    expected = {
        "hits": [[], [3, 4]],
        "id": [1, 2**64 - 1],
        "kind": ["é", ""],
        "x": [[1, 0], [0, 1]],
    }
    assert as_lists(f"{path}:train") == expected


@pytest.mark.parametrize(
    ("datasets", "asked", "message"),
    [
        ({"jets": JETS, "cutflow": [1]}, "", "number of rows.*name one, as in .h5:jets"),
        ({"jets": JETS}, ":jet", "did you mean 'jets'"),
        ({"a/x": [1], "b/x": [1]}, "", "name one of 'a', 'b'"),
        ({"version": 2}, "", "holds no data set of events"),
    ],
)
def test_bad_requests(saved, datasets, asked, message):
    with pytest.raises(KozaError, match=f"events.h5: .*{message}"):
        column_types(f"{saved(datasets)}{asked}")


@pytest.mark.parametrize("asked", ["", ":df", ":df/block0_values"])
def test_a_store_of_pandas_is_refused_with_a_remedy(saved, asked):
    path = saved({"df/axis0": [b"a", b"b"], "df/block0_values": np.eye(2)})
    with h5py.File(path, "a") as file:
        file["df"].attrs["pandas_type"] = b"frame"
    with pytest.raises(KozaError, match=r"pandas\.read_hdf"):
        column_types(f"{path}{asked}")


def test_a_virtual_data_set_needs_its_files(saved, tmp_path):
    part = saved({"x": [1.0, 2.0]})
    layout = h5py.VirtualLayout((2,), float)
    layout[:] = h5py.VirtualSource(part.name, "x", (2,))
    for name in ("a.h5", "b.h5"):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_virtual_dataset("x", layout)
    assert as_lists(tmp_path / "a.h5") == {"x": [1, 2]}
    part.unlink()
    with pytest.raises(KozaError, match=r"events\.h5, which is missing"):
        as_lists(tmp_path / "b.h5")


def test_a_file_that_is_cut_short(saved):
    path = saved({"jets": JETS})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(KozaError, match=r"events\.h5: .*cut short"):
        as_lists(path)


def test_hdf5_is_not_written(tmp_path):
    with pytest.raises(KozaError, match="does not write"):
        write_events(tmp_path / "events.h5", {"x": [1]})
