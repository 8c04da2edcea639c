import pytest

from koza.frameworks.keras import hdf5, unpack_hdf5


@pytest.fixture
def hdf5_in_process(monkeypatch):
    """Some tests read sound files by the hundred, where a process for each is too slow."""

    def read(content):
        return hdf5.Contents(*unpack_hdf5.unpack(content, hdf5.unpacked_limit(content)))

    monkeypatch.setattr(hdf5, "read", read)
