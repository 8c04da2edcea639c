import socket
from pathlib import Path

import pytest

from tests.data.support import run_in_root


@pytest.fixture(scope="session")
def listener():
    """A port that accepts nothing, so that an attempt to connect stays in its queue."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="session")
def by_root(tmp_path_factory, listener):
    """A folder with the files of written_by_root.C."""
    folder = tmp_path_factory.mktemp("by_root")
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/far.root?token=SECRET"
    source = Path(__file__).with_name("written_by_root.C").read_text()
    run_in_root(folder, f'write_lists(); write_friends("{url}");', source)
    return folder
