import os

import pytest

from koza.errors import ScorerUnavailable
from koza.scorers import conda
from koza.scorers.root import root_environment, root_version


def test_without_root_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("KOZA_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ScorerUnavailable, match="koza install-root"):
        root_environment()


def test_a_root_on_the_path_comes_first_and_nothing_is_installed(
    tmp_path, monkeypatch, koza_command
):
    for name in ("root", "root-config"):
        (tmp_path / name).write_text("#!/bin/sh\necho 6.99.00\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert root_version(root_environment()) == "6.99.00"
    monkeypatch.setenv("KOZA_CACHE", str(tmp_path / "cache"))
    assert koza_command("install-root")[:2] == (0, f"koza uses ROOT 6.99.00: {tmp_path / 'root'}\n")
    assert not conda.cache_folder().exists()


def test_installing_again_changes_nothing(koza_command):
    assert koza_command("install-root") == koza_command("install-root")
    assert root_version(root_environment()).startswith("6.")
