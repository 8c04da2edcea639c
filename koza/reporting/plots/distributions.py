"""These plots show how scores and residuals are distributed.

`other` is the title of a validation's second side, which is drawn as an outline.
"""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from koza.metrics.estimates import rms
from koza.metrics.inputs import bin_edges, histogram
from koza.metrics.performance import Output, Overtraining
from koza.model.arrays import Flags, Floats
from koza.reporting.plots.canvas import (
    BLUE,
    FILE,
    INK,
    RED,
    canvas,
    capitalised,
    key,
    legend_inside,
    shortened,
)

_OUTLINE: dict[str, Any] = {**FILE, "color": INK, "linewidth": 1}


def scores_figure(
    test: Output,
    training: Output | None,
    alike: Overtraining | None,
    rest: str,
    *,
    other: str | None = None,
    log: bool = False,
) -> Figure:
    """`rest` is what to call the events of every other class."""
    figure, axes = canvas(f"Score for {shortened(test.name)}", "Share of the class in each bin")
    histograms = _Histograms(axes, bin_edges(test.expected, test.actual))
    areas, points = [], []
    for truth, name, colour in ((True, test.name, BLUE), (False, rest, RED)):
        members, shares = _members(test, truth)
        label = shortened(capitalised(name)) + (", test" if training else "")
        areas.append(histograms.area(test.expected[members], shares, colour, label))
        if other:
            histograms.outline(test.actual[members], shares)
        if training and alike:
            members, shares = _members(training, truth)
            label = f"Training, KS probability {alike.signal if truth else alike.background:.2g}"
            points.append(histograms.points(training.expected[members], shares, colour, label))
    histograms.legend([*areas, *([key(other, **_OUTLINE)] if other else []), *points], log=log)
    return figure


def residuals_figure(test: Output, training: Output | None, *, other: str | None = None) -> Figure:
    x_label = f"Prediction − target, {shortened(test.name)}"
    figure, axes = canvas(x_label, "Share of the events in each bin")
    source, file = test.expected - test.truth, test.actual - test.truth
    histograms = _Histograms(axes, bin_edges(source, file))
    label = _with_rms("Source" if other else "Test", source, test.weights)
    keys = [histograms.area(source, _shares(test.weights), BLUE, label)]
    if other:
        histograms.outline(file, _shares(test.weights))
        keys.append(key(_with_rms(other, file, test.weights), **_OUTLINE))
    if training:
        errors = training.expected - training.truth
        label = _with_rms("Training", errors, training.weights)
        keys.append(histograms.points(errors, _shares(training.weights), BLUE, label))
    histograms.legend(keys)
    return figure


def prediction_figure(test: Output) -> Figure:
    name = shortened(test.name)
    figure, axes = canvas(f"Target, {name}", f"Prediction, {name}", margins=(0.9, 0.58, 1.1, 0.36))
    edges = bin_edges(test.truth, test.own)
    x, y = (each.clip(edges[0], edges[-1]) for each in (test.truth, test.own))
    shares = np.histogram2d(x, y, edges, weights=_shares(test.weights))[0]
    cells = axes.pcolormesh(edges, edges, np.where(shares, shares, np.nan).T, cmap="viridis")
    axes.plot(edges[[0, -1]], edges[[0, -1]], color=RED, linewidth=1)
    figure.colorbar(cells, axes.inset_axes((1.02, 0, 0.03, 1)), label="Share of the events")
    return figure


class _Histograms:
    """These share their bins and their axes. `area` and `points` return a key for the legend."""

    def __init__(self, axes: Axes, edges: Floats) -> None:
        self._axes, self._edges = axes, edges
        self._heights: list[Floats] = []
        axes.set_xlim(edges[0], edges[-1])

    def area(self, values: Floats, shares: Floats, colour: str, label: str) -> Artist:
        heights, errors = self._fill(values, shares)
        style: dict[str, Any] = {"fill": True, "color": colour, "linewidth": 0}
        low, high = heights - errors, heights + errors
        self._axes.stairs(high, self._edges, baseline=low, alpha=0.25, **style)
        self._axes.stairs(heights, self._edges, color=colour, linewidth=1)
        return self._axes.stairs(heights, self._edges, alpha=0.25, label=label, **style)

    def outline(self, values: Floats, shares: Floats) -> None:
        self._axes.stairs(self._fill(values, shares)[0], self._edges, zorder=2, **_OUTLINE)

    def points(self, values: Floats, shares: Floats, colour: str, label: str) -> Artist:
        heights, errors = self._fill(values, shares)
        centres, is_filled = (self._edges[1:] + self._edges[:-1]) / 2, errors > 0
        style: dict[str, Any] = {"color": colour, "marker": "o", "markersize": 3.5, "ls": ""}
        self._axes.errorbar(
            centres[is_filled], heights[is_filled], errors[is_filled], elinewidth=1, **style
        )
        return key(label, **style)

    def legend(self, keys: list[Artist], *, log: bool = False) -> None:
        heights = np.concatenate(self._heights)
        lowest = heights[heights > 0].min(initial=heights.max()) if log else None
        legend_inside(self._axes, keys, self._axes.dataLim.y1, lowest_on_log_axis=lowest)

    def _fill(self, values: Floats, shares: Floats) -> tuple[Floats, Floats]:
        self._heights.append(histogram(values, shares, self._edges))
        return self._heights[-1], np.sqrt(histogram(values, shares**2, self._edges))


def _members(output: Output, truth: bool) -> tuple[Flags, Floats]:
    """Pick the events of one class, and their weights as shares of it."""
    members = output.truth == truth
    return members, _shares(output.weights[members])


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum() or 1))


def _with_rms(name: str, errors: Floats, weights: Floats) -> str:
    with np.errstate(all="ignore"):
        return f"{name}, RMS {rms(errors, weights).value:.4g}"
