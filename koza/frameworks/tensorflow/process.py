"""TensorFlow runs in a child process, which keeps its logs, state and crashes from the user.

The child takes seconds to start, so one serves all calls, and ends with its parent.
"""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from threading import Lock, Timer
from typing import Any

from koza.errors import KozaError
from koza.scorers.process import time_limit

_SETTINGS = {"CUDA_VISIBLE_DEVICES": "-1", "TF_ENABLE_ONEDNN_OPTS": "0"}


class _Child:
    def __init__(self) -> None:
        self.lock = Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "koza.frameworks.tensorflow.driver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_SETTINGS, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        atexit.register(self.end)

    def ask(self, request: object, limit: float) -> Any:
        assert self.process.stdin and self.process.stdout
        timer = Timer(limit, self.process.kill)
        with self.lock:
            timer.start()
            try:
                pickle.dump(request, self.process.stdin)
                self.process.stdin.flush()
                return pickle.load(self.process.stdout)
            except BaseException:  # or else the next request would get this one's answer
                self.end()
                raise
            finally:
                timer.cancel()

    def end(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


@cache
def _child_of(parent: int) -> _Child:
    """Start a child for each parent, since a fork cannot share the pipes."""
    return _Child()


def call(function: str, *arguments: object) -> Any:
    """Call a function of driver.py in the child."""
    limit = time_limit()
    if _child_of(os.getpid()).process.poll() is not None:
        _child_of.cache_clear()
    try:
        answer = _child_of(os.getpid()).ask((function, arguments), limit)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise KozaError(
            f"TensorFlow crashed, or did not finish in {limit:g} s (KOZA_TIME_LIMIT sets the limit)"
        ) from None
    if isinstance(answer, KozaError):
        raise answer
    return answer
