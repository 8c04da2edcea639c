import sys

import numpy as np
import pytest

from koza import KozaError
from koza.scorers.process import run, score_with


def python(script):
    return [sys.executable, "-c", script]


def test_a_hang_ends_at_the_time_limit(monkeypatch):
    monkeypatch.setenv("KOZA_TIME_LIMIT", "0.2")
    with pytest.raises(KozaError, match=r"the reader did not finish in 0\.2 s"):
        run(python("import time; time.sleep(600)"), "the reader")


def test_a_crash_is_reported_with_the_last_words():
    script = "import os; print('bad node', flush=True); os.kill(os.getpid(), 9)"
    with pytest.raises(KozaError, match=r"the reader crashed .*\nbad node"):
        run(python(script), "the reader")


def test_a_driver_that_writes_no_scores_is_an_error():
    with pytest.raises(KozaError, match="gave 0 numbers for 3 events"):
        score_with(python("pass"), np.zeros((3, 2), np.float32), "the reader")
