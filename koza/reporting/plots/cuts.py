"""These plots show what a cut on the score keeps, with bands of one standard deviation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from koza.metrics.inputs import bin_edges
from koza.model.arrays import Floats
from koza.reporting.outputs import Classification, Curve
from koza.reporting.plots.canvas import (
    BLUE,
    EFFICIENCIES,
    GREY,
    INK,
    RED,
    canvas,
    capitalised,
    colour,
    key,
    legend_inside,
    log_y,
    shortened,
)

_N_CUTS_DRAWN = 400


def roc_bands_figure(
    curves: Mapping[str, Curve], whole: tuple[str, Curve] | None = None, *, log: bool
) -> Figure:
    """Draw the curves in colours, and over them that of all events."""
    scale = "1 / ε" if log else "1 − ε"
    figure, axes = canvas("Signal efficiency", f"Background rejection ({scale})")
    drawn = [(name, curve, colour(index)) for index, (name, curve) in enumerate(curves.items())]
    drawn += [(*whole, INK if curves else BLUE)] if whole else []
    x, highest = EFFICIENCIES[::4], 10.0
    for name, curve, ink in drawn:
        kept, error = curve.scan.roc.background_at(x), curve.scan.background_error_at(x)
        if log:  # which ends where the background is compatible with none
            kept = np.where(kept > np.maximum(error, 1e-12), kept, np.nan)
            highest = np.nanmax([highest, *1 / (kept + error)])
        heights = [1 / each if log else 1 - each for each in (kept, kept - error, kept + error)]
        _band(axes, x, *heights, color=ink, label=f"{shortened(name)}, AUC {curve.auc}")
    axes.set(xlim=(0, 1), ylim=(0, 1.04))
    if log:
        log_y(axes, 1, 10 * highest)
    axes.legend(loc="upper right" if log else "lower left")
    return figure


def efficiencies_figure(found: Classification, rest: str) -> Figure:
    figure, axes, cuts, points = _against_cut(found, "Efficiency")
    scan = found.curve.scan
    for name, passing, ink in ((found.test.name, scan.signal, BLUE), (rest, scan.background, RED)):
        kept, error = passing.total[points] / passing.total[-1], passing.efficiency_error[points]
        label = shortened(capitalised(name))
        _band(axes, cuts, kept, kept - error, kept + error, color=ink, label=label)
    legend_inside(axes, axes.get_legend_handles_labels()[0], 1)
    return figure


def significance_figure(found: Classification) -> Figure:
    figure, axes, cuts, points = _against_cut(found, "Expected significance Z")
    scan, best = found.curve.scan, found.curve.scan.best_cut
    assert best
    assert best.significance_with_error is not None
    is_trusted, highest = points >= scan.trusted[0], 0.0
    for values, ink, label in (
        (scan.significance, BLUE, "Background known exactly"),
        (scan.significance_with_error, RED, "With its statistical error"),
    ):
        heights = values[points[is_trusted] - scan.trusted[0]]
        axes.plot(cuts[is_trusted], heights, color=ink, label=label)
        highest = max(highest, heights.max(initial=0))
    keys = axes.get_legend_handles_labels()[0]
    style: dict[str, Any] = {"marker": "o", "color": RED, "ls": "", "markersize": 6}
    axes.plot([max(best.cut, cuts[0])], [best.significance_with_error], **style)
    keys.append(key(f"Best cut {best.cut:.6g}, Z = {best.significance_with_error:.3g}", **style))
    if not is_trusted.all():
        shade: dict[str, Any] = {"color": GREY, "alpha": 0.15, "linewidth": 0}
        start = cuts[max(is_trusted.sum() - 1, 0)]
        keys.append(axes.axvspan(start, cuts[-1], **shade, label="Too few background events"))
    legend_inside(axes, keys, highest)
    return figure


def _against_cut(found: Classification, label: str) -> tuple[Figure, Axes, Floats, NDArray[Any]]:
    """Start a figure, and list the cuts to draw, each with its point of the ROC curve."""
    figure, axes = canvas(f"Cut on the score for {shortened(found.test.name)}", label)
    scan, edges = found.curve.scan, bin_edges(found.test.own)
    # A rare signal's best cut can lie beyond the bulk of the scores.
    beyond = scan.roc.thresholds[max(scan.trusted[0] - 1, 1)] if len(scan.trusted) else edges[-1]
    cuts = np.linspace(edges[0], max(edges[-1], beyond), _N_CUTS_DRAWN)
    axes.set_xlim(cuts[0], cuts[-1])
    return figure, axes, cuts, np.searchsorted(-scan.roc.thresholds, -cuts, side="right") - 1


def _band(axes: Axes, x: Floats, y: Floats, low: Floats, high: Floats, **style: Any) -> None:
    axes.fill_between(x, low, high, color=style["color"], alpha=0.2, linewidth=0)
    axes.plot(x, y, linewidth=1.4, **style)
