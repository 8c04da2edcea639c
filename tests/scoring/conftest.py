import pytest

from koza.scoring import calculation, job


@pytest.fixture(autouse=True)
def small_parts_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "PART_SIZE", 20)
    monkeypatch.setattr(calculation, "CHUNK_SIZE", 15)


@pytest.fixture
def scored(monkeypatch):
    """Counts the events that are scored, and calls `then` once there are `limit` of them."""

    class Counter:
        count, limit = 0, float("inf")

        def then(self):
            raise KeyboardInterrupt

    counter, chunks = Counter(), calculation.Calculation.chunks

    def counted(self, events):
        for columns, count in chunks(self, events):
            if counter.count >= counter.limit:
                counter.limit = float("inf")
                counter.then()
            counter.count += count
            yield columns, count

    monkeypatch.setattr(calculation.Calculation, "chunks", counted)
    return counter
