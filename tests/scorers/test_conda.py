"""The bookkeeping around an installation. The tests of TMVA run what a real one gave."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import rattler

from koza import KozaError
from koza.scorers import conda


@pytest.fixture
def installations(tmp_path, monkeypatch):
    """What was installed, by an installer that needs no network."""
    done = []

    async def solve(channels, specs, **_):
        return specs

    async def install(records, prefix, **_):
        (prefix / "bin").mkdir(parents=True)
        time.sleep(0.05)
        if "interrupted" in records:
            raise KeyboardInterrupt
        if "unreachable" in records:
            raise OSError("no network")
        done.append(records)

    monkeypatch.setenv("KOZA_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    return done


def test_concurrent_calls_install_once(installations):
    with ThreadPoolExecutor(3) as pool:
        prefixes = set(pool.map(lambda _: conda.install("tools", ["a"]), range(3)))
    assert prefixes == {conda.installed("tools")}
    assert installations == [["a"]]


def test_other_packages_replace_the_environment(installations):
    (conda.install("tools", ["a"]) / "old").touch()
    assert not (conda.install("tools", ["b"]) / "old").exists()
    assert installations == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("spec", "error"), [("interrupted", KeyboardInterrupt), ("unreachable", KozaError)]
)
def test_an_unfinished_installation_does_not_count(installations, spec, error):
    with pytest.raises(error):
        conda.install("tools", [spec])
    assert conda.installed("tools") is None
    assert conda.install("tools", ["a"]) == conda.installed("tools")


def test_activation_runs_the_packages_scripts(installations):
    prefix = conda.install("tools", ["a"])
    (scripts := prefix / "etc" / "conda" / "activate.d").mkdir(parents=True)
    (scripts / "a.sh").write_text("echo noise=1\nexport SET_BY_A='two\nlines=2'")
    variables = conda.activated(prefix)
    assert variables["SET_BY_A"] == "two\nlines=2" and "noise" not in variables
    assert variables["PATH"].startswith(str(prefix / "bin"))
