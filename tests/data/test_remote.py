import os
import pickle
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from koza import KozaError
from koza.data import WithFriends, read_events, write_events
from koza.data.sources import open_tables
from koza.scorers.root import root_environment
from tests.data.support import as_lists

QUERY = "?authz=Bearer%20SECRET%2Fa:b&v=1"
TABLE = {"met": [1.5, 2.5], "pt": [[3.5, 4.5], []]}


def program(name):
    return shutil.which(name, path=root_environment()["PATH"])


@contextmanager
def serving(folder, tls=None, has_ranges=True):
    """Serve a folder's files to those who send the token, and yield the port and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            path = folder / self.path.partition("?")[0].lstrip("/")
            if not self.path.endswith(QUERY) or not path.exists():
                self.send_error(404 if self.path.endswith(QUERY) else 403)
                return
            content = path.read_bytes()
            asked = has_ranges and re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
            content = content[int(asked[1]) : int(asked[2]) + 1] if asked else content
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port, requests
        finally:
            server.shutdown()


@pytest.fixture
def site(tmp_path):
    write_events(tmp_path / "a.root:Events", TABLE)
    with serving(tmp_path) as (port, _):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("tree", ["", ":Events"])
def test_a_file_on_a_web_server(site, tree):
    [table] = pickle.loads(pickle.dumps(open_tables(f"{site}/a.root{tree}{QUERY}")))
    assert as_lists(table, list(TABLE)) == TABLE
    assert table.name == f"{site}/a.root{tree}"
    assert "SECRET" not in repr([table.location, table.identity, table.files])


def test_a_remote_file_that_is_replaced(site, tmp_path):
    [table] = open_tables(url := f"{site}/a.root{QUERY}")
    table.require_unchanged()
    assert repr(open_tables(url)[0].identity) == repr(table.identity)
    write_events(tmp_path / "a.root:Events", TABLE | {"met": [7.5, 8.5]})
    assert as_lists(url, ["met"]) == {"met": [7.5, 8.5]}
    with pytest.raises(KozaError, match="changed while"):
        table.require_unchanged()


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("a.root?authz=SECRET", r"a\.root: cannot be read .*403"),
        (f"absent.root{QUERY}", r"absent\.root: cannot be read"),
        (f"page.root{QUERY}", r"page\.root: cannot be read"),
        (f"a.root:Event{QUERY}", "did you mean 'Events'"),
        (f"a.csv{QUERY}", r"a\.csv: koza reads only ROOT files from a URL"),
    ],
)
@pytest.mark.parametrize("user", ["", "me:SECRET@"])
def test_a_failure_shows_no_secret(site, tmp_path, user, rest, message):
    (tmp_path / "page.root").write_text("<html>" * 100)
    url = f"{site.replace('//', f'//{user}')}/{rest}"
    with pytest.raises(KozaError, match=message) as caught:
        read_events(url)
    assert "SECRET" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_ignores_ranges_is_refused(tmp_path):
    write_events(tmp_path / "a.root", TABLE)
    with serving(tmp_path, has_ranges=False) as (port, _), pytest.raises(KozaError, match="copy"):
        read_events(f"http://127.0.0.1:{port}/a.root{QUERY}")


def test_a_url_is_not_written(site):
    with pytest.raises(KozaError, match=r"b\.root: koza writes local files only"):
        write_events(f"{site}/b.root{QUERY}", TABLE)


def test_a_remote_tree_has_only_the_friends_in_its_file_or_named(by_root):
    with serving(by_root) as (port, requests):
        url = f"http://127.0.0.1:{port}/friends.root:Events{QUERY}"
        assert as_lists(url, ["b"], first=9) == {"b": [18]}
        with pytest.raises(KozaError, match="opens no address that only a file names"):
            read_events(url, ["c"])
        assert set(requests) == {f"/friends.root{QUERY}"}
        named = WithFriends(url, f"http://127.0.0.1:{port}/extra/far.root{QUERY}")
        assert as_lists(named, ["c"], first=9) == {"c": [27]}


def read_in_a_process(url, **environment):
    """TLS and XRootD read their settings once in a process."""
    code = "import sys, koza.data; print(koza.data.read_events(sys.argv[1])['pt'].tolist())"
    command = [sys.executable, "-c", code, url]
    return subprocess.check_output(command, text=True, env=os.environ | environment, timeout=120)


def test_https_needs_a_trusted_certificate(tmp_path):
    write_events(tmp_path / "a.root", TABLE)
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    command = [program("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with serving(tmp_path, tls) as (port, _):
        url = f"https://127.0.0.1:{port}/a.root{QUERY}"
        with pytest.raises(KozaError, match="CERTIFICATE_VERIFY_FAILED"):
            read_events(url)
        found = read_in_a_process(url, SSL_CERT_FILE=str(tmp_path / "cert.pem"))
    assert found.strip() == str(TABLE["pt"])


@pytest.fixture
def xrootd():
    """Yield the URL of a folder on a real XRootD server, and the folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # The server will not run as root, and another user cannot enter pytest's folders.
    user = ["-R", "nobody"] if os.getuid() == 0 else []
    with TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o777)
        source, library = Path(__file__).with_name("loopback.cpp"), folder / "loopback.so"
        subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library], check=True)
        command = ["env", f"LD_PRELOAD={library}", program("xrootd"), *user, "-I", "v4"]
        command += ["-p", str(port), "-a", f"{name}/admin", name]
        with subprocess.Popen(command, cwd=name, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any(f":{port} initialization completed" in line for line in server.stderr)
                assert f"0100007F:{port:04X} 00000000:0000" in Path("/proc/net/tcp").read_text()
                yield f"root://127.0.0.1:{port}/{name}", folder
            finally:
                server.kill()


def test_a_file_on_an_xrootd_server(xrootd):
    url, folder = xrootd
    write_events(folder / "a.root:Events", TABLE)
    found = read_in_a_process(f"{url}/a.root:Events?token=SECRET")
    assert found.strip() == str(TABLE["pt"])
    with pytest.raises(KozaError, match=r"absent\.root: cannot be read") as caught:
        read_events(f"{url}/absent.root?token=SECRET")
    assert "SECRET" not in str(caught.value)
