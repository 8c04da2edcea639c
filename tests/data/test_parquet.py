import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from koza import KozaError
from koza.data import column_types, iter_events, read_events, write_events
from koza.data.sources import open_tables
from koza.data.tables import parquet


def saved(tmp_path, columns, **options):
    pq.write_table(pa.table(columns), path := tmp_path / "events.parquet", **options)
    return path


@pytest.mark.parametrize("statistics", [True, False])
def test_types_that_koza_does_not_write(tmp_path, statistics):
    columns = {
        "jets": [[1, 2], []],
        "vertex": [{"x": 1, "y": [2]}] * 2,
        "price": [Decimal("1.15")] * 2,
        "day": [datetime.date(2024, 1, 2)] * 2,
        "kind": pa.array(["s", None]).dictionary_encode(),
        "half": np.float16([1, 2]),
        "n": [0, None],
        "id": [2**60 + 1, None],
    }
    path = saved(tmp_path, columns, write_statistics=statistics)
    types = dict.fromkeys(["price", "n", "id"], np.float64) | {"day": object, "kind": object}
    types |= {"jets": None, "vertex.x": np.int64, "vertex.y": None, "half": np.float32}
    assert column_types(path) == types
    found = read_events(path, ["price", "day", "kind", "n"], text=["day", "kind"])
    np.testing.assert_equal(
        found, {"price": [1.15] * 2, "day": ["2024-01-02"] * 2, "kind": ["s", ""], "n": [0, np.nan]}
    )
    with pytest.raises(KozaError, match="'id' has integers too large"):
        read_events(path, ["id"])


@pytest.mark.parametrize("first", [7, 2048, 30_001])
@pytest.mark.parametrize("group", [2048, 50_000])
def test_order_across_row_groups(tmp_path, first, group):
    path = saved(tmp_path, {"n": np.arange(50_000)}, row_group_size=group)
    chunks = [chunk["n"] for chunk in iter_events(path, first=first, chunk_size=9000)]
    assert {len(chunk) for chunk in chunks[:-1]} == {9000}
    np.testing.assert_array_equal(np.concatenate(chunks), np.arange(first, 50_000))


def test_a_huge_row_group_is_read_in_one_go_and_in_little_memory(tmp_path):
    values = np.random.default_rng(0).random(parquet.SEEKABLE_GROUP + 1)
    frame = pd.DataFrame({"a": values, "b": -values})
    frame.to_parquet(path := tmp_path / "events.parquet", row_group_size=len(frame))
    assert not open_tables(path)[0].can_seek
    before, start = pa.total_allocated_bytes(), 0
    for chunk in iter_events(path):
        assert pa.total_allocated_bytes() - before < values.nbytes
        np.testing.assert_array_equal(chunk["b"], -values[start : (start := start + 100_000)])
    assert start > len(values)


def test_nan_is_written_as_nan_and_the_title_stays_with_the_file(tmp_path):
    write_events(path := tmp_path / "events.parquet", {"x": [np.nan, 1]})
    assert pq.read_table(path)["x"].is_nan().to_pylist() == [True, False]
    assert pq.read_metadata(path).metadata[b"koza"].startswith(b"koza ")
