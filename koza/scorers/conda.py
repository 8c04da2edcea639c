"""koza installs programs from conda-forge, each set into its own environment in the cache."""

import fcntl
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from koza.common.files import reason
from koza.common.optional import require
from koza.errors import KozaError, ScorerUnavailable
from koza.scorers.process import run

_RECEIPT = "koza-specs.txt"  # written last, so that an interrupted installation does not count
_ENVIRONMENT_FOLLOWS = "--- environment ---"


def cache_folder() -> Path:
    return Path(os.environ.get("KOZA_CACHE") or platformdirs.user_cache_dir("koza")).absolute()


def installed(name: str) -> Path | None:
    """Find the prefix of an environment whose installation has finished."""
    prefix = _prefix(name)
    return prefix if (prefix / _RECEIPT).exists() else None


def install(name: str, specs: Sequence[str]) -> Path:
    """Make an environment with these packages, unless it is there, and return its prefix."""
    import asyncio  # slow to import

    prefix, wanted = _prefix(name), "\n".join(sorted(specs))
    receipt = prefix / _RECEIPT
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (receipt.exists() and receipt.read_text() == wanted):
                asyncio.run(_create(prefix, specs))
                receipt.write_text(wanted)
    except KozaError:
        raise
    except Exception as error:  # rattler's errors have no common base
        raise KozaError(
            f"{', '.join(specs)} cannot be installed from conda-forge into {prefix} "
            f"(KOZA_CACHE names another place): {reason(error)}"
        ) from error
    return prefix


def activated(prefix: Path) -> dict[str, str]:
    """Return this process's environment variables as they are once the prefix is activated."""
    shell = require("rattler.shell", "conda", ScorerUnavailable)
    script = shell.activate(prefix, shell.ActivationVariables(), shell.Shell.bash).script
    command = f"{script}\nprintf %s '{_ENVIRONMENT_FOLLOWS}'; env -0"
    output = run(["bash", "-c", command], f"activating {prefix}")
    entries = output.partition(_ENVIRONMENT_FOLLOWS)[2].split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def _prefix(name: str) -> Path:
    return cache_folder() / "environments" / name


async def _create(prefix: Path, specs: Sequence[str]) -> None:
    rattler, cpu = require("rattler", "conda"), require("archspec.cpu", "conda")
    # Such as x86_64_v3. Not every processor has builds under its own name.
    level = rattler.Override.string(cpu.host().generic.name)
    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(
            rattler.VirtualPackageOverrides(archspec=level)
        ),
    )
    # Packages record their prefix, so it is built in place and not renamed into it.
    (prefix / _RECEIPT).unlink(missing_ok=True)
    shutil.rmtree(prefix, ignore_errors=True)
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
