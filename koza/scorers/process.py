"""These functions run a consumer's code where its hanging or crashing cannot take koza with it."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import DTypeLike

from koza.common.files import AnyPath, reason
from koza.errors import KozaError, ScorerUnavailable
from koza.model.arrays import Events, Scores

DEFAULT_TIME_LIMIT = 600.0
_LINES_SHOWN = 8


def run(command: Sequence[AnyPath], who: str, env: Mapping[str, str] | None = None) -> str:
    """Give the output of a command, which is given `KOZA_TIME_LIMIT` seconds."""
    limit = time_limit()
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=env,
            start_new_session=True,
        )
    except OSError as error:
        raise KozaError(f"{who} cannot be started: {reason(error)}") from error
    with child:
        try:
            output, _ = child.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise KozaError(
                f"{who} did not finish in {limit:g} s (KOZA_TIME_LIMIT sets the limit)"
            ) from None
        finally:
            if child.returncode is None:
                # The whole group, since `root` and compilers start children of their own.
                os.killpg(child.pid, signal.SIGKILL)
    if status := child.returncode:
        end = f"crashed ({signal.strsignal(-status)})" if status < 0 else "failed"
        raise KozaError("\n".join([f"{who} {end}:", *output.strip().splitlines()[:_LINES_SHOWN]]))
    return output


def score_with(
    command: Sequence[AnyPath],
    events: Events,
    who: str,
    env: Mapping[str, str] | None = None,
    dtype: DTypeLike = np.float32,
) -> Scores:
    """Run a driver whose last two arguments are files of rows: `dtype` in, double out."""
    with TemporaryDirectory(prefix="koza-") as folder:
        inputs, outputs = Path(folder, "events.f32"), Path(folder, "scores.f64")
        np.ascontiguousarray(events, dtype).tofile(inputs)
        run([*command, inputs, outputs], who, env)
        scores = np.fromfile(outputs, np.float64) if outputs.exists() else np.empty(0)
    if not len(scores) or len(scores) % len(events):
        raise KozaError(f"{who} gave {len(scores)} numbers for {len(events)} events")
    return scores.reshape(len(events), -1)


def compiler() -> list[str]:
    """Give the command in `CXX`, or else `c++`."""
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(command[0]):
        raise ScorerUnavailable(f"there is no C++ compiler {command[0]!r}; install one, or set CXX")
    return command


def time_limit() -> float:
    setting = os.environ.get("KOZA_TIME_LIMIT", DEFAULT_TIME_LIMIT)
    try:
        return float(setting)
    except ValueError:
        raise KozaError(f"KOZA_TIME_LIMIT must be in seconds, not {setting!r}") from None
