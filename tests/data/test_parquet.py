import duckdb
import numpy as np
import pytest

from koza import KozaError
from koza.data import column_types, iter_events, read_events


def saved(tmp_path, query):
    with duckdb.connect() as database:
        database.sql(query).write_parquet(
            str(path := tmp_path / "events.parquet"), row_group_size=2048
        )
    return path


def test_types_that_koza_does_not_write(tmp_path):
    path = saved(
        tmp_path,
        "SELECT [1, 2] jets, {'x': 1, 'y': [2]} vertex, 1.25::DECIMAL(5, 2) price, "
        "DATE '2024-01-02' AS day, nullif(i, 1)::INTEGER n, (2 ** 60)::BIGINT + nullif(i, 1) id "
        "FROM range(2) t(i)",
    )
    floats = dict.fromkeys(["price", "n", "id"], np.float64)
    assert column_types(path) == {"jets": None, "vertex": None, "day": object, **floats}
    found = read_events(path, ["price", "day", "n"], text=["day"])
    np.testing.assert_equal(
        found, {"price": [1.25] * 2, "day": ["2024-01-02"] * 2, "n": [0, np.nan]}
    )
    with pytest.raises(KozaError, match="'id' has integers too large"):
        read_events(path, ["id"])


def test_order_across_row_groups(tmp_path):
    chunks = iter_events(saved(tmp_path, "FROM range(50000) t(n)"), first=7, chunk_size=9000)
    np.testing.assert_array_equal(np.concatenate([c["n"] for c in chunks]), np.arange(7, 50_000))


def test_names_that_differ_only_in_letter_case(tmp_path):
    path = saved(tmp_path, "SELECT 1 mass, 2 MASX")
    path.write_bytes(path.read_bytes().replace(b"MASX", b"MASS"))
    np.testing.assert_equal(read_events(path), {"mass": [1], "MASS": [2]})
