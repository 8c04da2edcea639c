"""Histograms of scores and of residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from koza.model.arrays import Floats
from koza.validation.performance import Output, Residuals, Separation
from koza.validation.plots.canvas import BLUE, FILE, INK, RED, bin_edges, canvas, histogram, key

_BINS = 40


def scores_figure(separation: Separation) -> Figure:
    test, training, alike = separation.output, separation.training, separation.overtraining
    is_binary = test.name == "signal"
    label = "Score" if is_binary else f"Score for {test.name}"
    figure, axes = canvas(label, "Share of the class in each bin")
    edges = bin_edges([test.expected, test.actual], _BINS, tail=0.0005)
    keys = []
    for truth, name, colour in ((True, test.name, BLUE), (False, "background", RED)):
        name = name if is_binary or truth else "the other classes"
        members, weights = _members(test, truth)
        title = name[0].upper() + name[1:] + (", test" if training else "")
        keys.append(
            _overlay(
                axes, test.expected[members], test.actual[members], weights, edges, colour, title
            )
        )
        if training and alike:
            members, weights = _members(training, truth)
            scores = training.expected[members]
            points = axes.errorbar(
                (edges[1:] + edges[:-1]) / 2,
                histogram(scores, weights, edges),
                np.sqrt(histogram(scores, weights**2, edges)),
                fmt="o",
                color=colour,
                markersize=3.5,
                linewidth=1,
            )
            chance = alike.signal if truth else alike.background
            points.set_label(f"training, KS probability {chance:.2g}")
            keys.append(points)
    _finish(axes, edges, keys)
    return figure


def residuals_figure(residuals: Residuals) -> Figure:
    output = residuals.output
    figure, axes = canvas(f"Prediction − target, {output.name}", "Share of the events in each bin")
    source, file = output.expected - output.truth, output.actual - output.truth
    edges = bin_edges([source, file], _BINS, tail=0.002)
    weights = output.weights / (output.weights.sum() or 1)
    title = f"Source: mean {residuals.source.mean:.3g}, RMS {residuals.source.rms:.4g}"
    _finish(axes, edges, [_overlay(axes, source, file, weights, edges, BLUE, title)])
    return figure


def _members(output: Output, truth: bool) -> tuple[Floats, Floats]:
    """The events of one class, and their weights as shares of it."""
    members = output.truth == truth
    weights = output.weights[members]
    return members, weights / weights.sum()


def _overlay(
    axes: Axes,
    source: Floats,
    file: Floats,
    weights: Floats,
    edges: Floats,
    colour: str,
    label: str,
) -> object:
    """Returns the filled area of the source, for the legend."""
    axes.stairs(
        histogram(file, weights, edges), edges, color=INK, **{**FILE, "linewidth": 1}, zorder=2
    )
    filled = histogram(source, weights, edges)
    return axes.stairs(filled, edges, fill=True, color=colour, alpha=0.35, label=label)


def _finish(axes: Axes, edges: Floats, keys: list[object]) -> None:
    keys = [*keys, key("Converted file", color=INK, **{**FILE, "linewidth": 1})]
    bottom, top = axes.get_ylim()
    axes.set(xlim=(edges[0], edges[-1]), ylim=(bottom, top * (1.04 + 0.075 * len(keys))))
    axes.legend(handles=keys, loc="upper center")
