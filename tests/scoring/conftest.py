import pytest

from koza.scoring import job


@pytest.fixture(autouse=True)
def small_parts_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "PART_SIZE", 20)
    monkeypatch.setattr(job, "CHUNK_SIZE", 15)
