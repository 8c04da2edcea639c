"""In these histograms of scores and residuals, the source is filled and the file outlined."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from koza.metrics.performance import Output, Residuals, Separation
from koza.model.arrays import Flags, Floats
from koza.reporting.plots.canvas import BLUE, FILE, INK, RED, canvas, key, legend_above

_BINS = 40
_TAIL = 0.001  # the share at each end that goes into the outer bins
_OUTLINE: dict[str, Any] = {**FILE, "color": INK, "linewidth": 1}


def scores_figure(separation: Separation, rest: str) -> Figure:
    """`rest` is what to call the events of every other class."""
    test, training, alike = separation.output, separation.training, separation.overtraining
    figure, axes = canvas(f"Score for {test.name}", "Share of the class in each bin")
    edges = _bin_edges(test.expected, test.actual)
    areas, points = [], []
    for truth, name, colour in ((True, test.name, BLUE), (False, rest, RED)):
        members, shares = _members(test, truth)
        area = _overlay(axes, test.expected[members], test.actual[members], shares, edges, colour)
        area.set_label(name[0].upper() + name[1:] + (", test events" if training else ""))
        areas.append(area)
        if training and alike:
            members, shares = _members(training, truth)
            heights = _histogram(training.expected[members], shares, edges)
            errors = np.sqrt(_histogram(training.expected[members], shares**2, edges))
            style: dict[str, Any] = {"color": colour, "marker": "o", "markersize": 3.5, "ls": ""}
            axes.errorbar((edges[1:] + edges[:-1]) / 2, heights, errors, elinewidth=1, **style)
            chance = alike.signal if truth else alike.background
            points.append(key(f"Training, KS probability {chance:.2g}", **style))
    legend_above(figure, axes, [*areas, key("Converted file", **_OUTLINE), *points])
    return figure


def residuals_figure(residuals: Residuals) -> Figure:
    output = residuals.output
    figure, axes = canvas(f"Prediction − target, {output.name}", "Share of the events in each bin")
    source, file = output.expected - output.truth, output.actual - output.truth
    shares = output.weights / (output.weights.sum() or 1)
    area = _overlay(axes, source, file, shares, _bin_edges(source, file), BLUE)
    area.set_label(f"Source, RMS {residuals.source.rms:.4g}")
    outline = key(f"Converted file, RMS {residuals.file.rms:.4g}", **_OUTLINE)
    legend_above(figure, axes, [area, outline])
    return figure


def _members(output: Output, truth: bool) -> tuple[Flags, Floats]:
    """Pick the events of one class, and their weights as shares of it."""
    members = output.truth == truth
    weights = output.weights[members]
    return members, weights / weights.sum()


def _overlay(
    axes: Axes, source: Floats, file: Floats, shares: Floats, edges: Floats, colour: str
) -> Artist:
    """Draw both sides, and return the source's area, for the legend."""
    axes.set_xlim(edges[0], edges[-1])
    axes.stairs(_histogram(file, shares, edges), edges, zorder=2, **_OUTLINE)
    return axes.stairs(_histogram(source, shares, edges), edges, fill=True, color=colour, alpha=0.4)


def _bin_edges(*samples: Floats) -> Floats:
    values = np.concatenate(samples)
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL]) if len(values) else (0.0, 0.0)
    room = 0.5 * max(abs(low), 1) if high - low <= 1e-9 * abs(low) else 0
    return np.linspace(low - room, high + room, _BINS + 1)


def _histogram(values: Floats, weights: Floats, edges: Floats) -> Floats:
    ends = edges[0], edges[-1]
    return np.histogram(values.clip(*ends), _BINS, ends, weights=weights)[0]
