"""These Hypothesis strategies draw training data as awkward as real events are."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

SENTINEL = -999.0

_COLUMNS = {
    "normal": lambda z: z,
    "positive": np.exp,
    "far from zero": lambda z: z + 1000,
    "integer": lambda z: np.round(2 * z),
    "flag": lambda z: z > 0,
    "constant": np.ones_like,
}
_SCALED = ("normal", "positive", "far from zero", "constant")
_N_CLASSES = {"binary": st.just(2), "multiclass": st.integers(3, 4)}


class Dataset(NamedTuple):
    X: np.ndarray  # float32 or float64
    y: np.ndarray  # classes from 0, or positive targets
    weights: np.ndarray | None

    def __repr__(self):
        return f"Dataset({self.X.dtype}{list(self.X.shape)}, first event {self.X[0]})"


@st.composite
def datasets(draw, task, *, with_nan=False, with_sentinel=True, n_events=120):
    """Draw events for the task "binary", "multiclass", "regression" or "targets" (two of them).

    Columns are continuous, integer or constant, at scales from 1e-8 to 1e8. With `with_sentinel`
    one may hold `SENTINEL`; with `with_nan` some do hold NaN, more often for a high target.
    """
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    kinds = ["normal", *draw(st.lists(st.sampled_from(list(_COLUMNS)), min_size=1, max_size=5))]
    causes = random.normal(size=(n_events, len(kinds)))
    truth = causes @ random.uniform(0.5, 1, len(kinds)) + random.normal(0, 0.5, n_events)
    scales = [10.0 ** draw(st.integers(-8, 8)) if kind in _SCALED else 1.0 for kind in kinds]
    X = np.column_stack([_COLUMNS[kind](z) for kind, z in zip(kinds, causes.T, strict=True)])
    X = X * scales

    def some_events():
        return random.random(n_events) < np.where(truth > 0, 0.3, 0.05)

    if with_sentinel and draw(st.booleans()):
        X[some_events(), random.integers(len(kinds))] = SENTINEL
    if with_nan:
        for column in {0, random.integers(len(kinds))}:
            X[some_events(), column] = np.nan

    if task in _N_CLASSES:
        y = truth.argsort().argsort() * draw(_N_CLASSES[task]) // n_events
    else:
        y = np.exp(truth / 3)
        y = {"regression": y, "targets": np.column_stack([y, np.abs(causes[:, 0])])}[task]
    weights = random.uniform(0.1, 3, n_events) if draw(st.booleans()) else None
    return Dataset(X.astype(draw(st.sampled_from([np.float32, np.float64]))), y, weights)
