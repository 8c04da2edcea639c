"""This program scores events with ONNX Runtime. It imports nothing of koza's, to start fast.

Its arguments are the model, its interface as JSON, and two files of doubles: events and scores.
"""

import gzip
import json
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_VALUES_PER_CALL = 1 << 16

Rows = NDArray[np.float64]


@dataclass(frozen=True)
class Runner:
    """A runner cuts rows into a graph's inputs. After `run` come the fields of an `Interface`."""

    run: Callable[[list[str], dict[str, Any]], Sequence[Any]]  # gives the heads for the inputs
    inputs: Sequence[Any]
    heads: list[str]
    batch: int | None
    classes: Sequence[str]

    @cached_property
    def ends(self) -> NDArray[Any]:
        return np.cumsum([math.prod(shape) for _, _, shape, _ in self.inputs])

    def score_all(self, events: Rows) -> Rows:
        """Give NaN to the events that the runtime rejects, unless it rejects them all."""
        step = self.batch or max(_VALUES_PER_CALL // events.shape[1], 1)
        pending = [(first, events[first : first + step]) for first in range(0, len(events), step)]
        scores = None
        while pending:
            first, rows = pending.pop()
            try:
                part = self.score(rows)
            except Exception as error:  # ONNX Runtime's errors have no common base
                failure, half = error, len(rows) // 2
                pending += [(first, rows[:half]), (first + half, rows[half:])] if half else []
            else:
                scores = np.full((len(events), part.shape[1]), np.nan) if scores is None else scores
                scores[first : first + len(rows)] = part
        if scores is None:
            raise failure
        return scores

    def score(self, events: Rows) -> Rows:
        count = self.batch or len(events)
        columns = np.split(np.resize(events, (count, events.shape[1])), self.ends[:-1], axis=1)
        feeds = {}
        for (name, dtype, shape, has_event_axis), values in zip(self.inputs, columns, strict=True):
            with np.errstate(invalid="raise", over="ignore"):  # an integer must fit its type
                feeds[name] = values.astype(dtype).reshape([count] * has_event_axis + [*shape])
        results = [_matrix(each, self.classes) for each in self.run(self.heads, feeds)]
        return np.hstack([each.reshape(count, -1) for each in results])[: len(events)]


def _matrix(result: Any, classes: Sequence[str]) -> Any:
    """ZipMap gives a dictionary for each event, sorted by label and not by column."""
    if not isinstance(result, list):
        return result
    by_text = [{str(label): score for label, score in row.items()} for row in result]
    return np.array([[row[label] for label in classes or row] for row in by_text])


def _session(path: Path) -> Any:
    import onnxruntime  # other runtimes use `Runner` without it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # as experiments run it
    options.log_severity_level = 4  # errors come as exceptions too
    model = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def main(model: str, interface: str, events: str, scores: str) -> None:
    runner = Runner(_session(Path(model)).run, *json.loads(interface))
    runner.score_all(np.fromfile(events).reshape(-1, runner.ends[-1])).tofile(scores)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # as above
        raise SystemExit(str(error)) from None
