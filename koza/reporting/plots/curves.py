"""These functions draw the ROC curves of a validation's two sides, in the field's two ways."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from koza.metrics.performance import Separation
from koza.model.arrays import Floats
from koza.reporting.plots.canvas import (
    EFFICIENCIES,
    FILE,
    INK,
    SOURCE,
    canvas_with_ratio,
    colour,
    key,
    legend_above,
    log_y,
)

_STAR: dict[str, Any] = {"marker": "*", "markersize": 14, "linestyle": "", "markeredgecolor": INK}
_ZOOM = 0.06  # half the width of what the inset shows
# Left, bottom, width and height; the first that hides nothing is taken.
_INSETS = [
    (0.1, 0.1, 0.42, 0.5),
    (0.1, 0.1, 0.3, 0.36),
    (0.66, 0.6, 0.3, 0.36),
    (0.4, 0.1, 0.28, 0.3),
]

Rejection = Callable[[Floats], Floats]


def roc_figure(separations: Sequence[Separation], other: str) -> Figure:
    def rejection(efficiency: Floats) -> Floats:
        return 1 - efficiency

    figure, axes = _overlay(separations, other, rejection, "Background rejection (1 − ε)")
    axes.set_ylim(0, 1.04)
    zoom = axes.inset_axes(min(_INSETS, key=lambda place: _n_hidden(axes, *place)))
    _draw(zoom, separations, rejection)
    # Around the point nearest to the ideal corner, where cuts are usually placed.
    heights = rejection(separations[0].source.background_at(EFFICIENCIES))
    knee = np.hypot(1 - EFFICIENCIES, 1 - heights).argmin()
    x, y = np.clip([EFFICIENCIES[knee], heights[knee]], _ZOOM, 1.005 - _ZOOM)
    zoom.set(xlim=(x - _ZOOM, x + _ZOOM), ylim=(y - _ZOOM, y + _ZOOM))
    zoom.tick_params(labelsize=8)
    zoom.locator_params(nbins=3)
    axes.indicate_inset_zoom(zoom, edgecolor=INK, alpha=0.35)
    return figure


def rejection_figure(separations: Sequence[Separation], other: str) -> Figure:
    def rejection(efficiency: Floats) -> Floats:
        return 1 / np.where(efficiency > 1e-12, efficiency, np.nan)

    figure, axes = _overlay(separations, other, rejection, "Background rejection (1 / ε)")
    highest = np.nanmax([10, *np.concatenate([line.get_ydata() for line in axes.lines])])
    log_y(axes, 1, 2 * highest)
    return figure


def _overlay(
    separations: Sequence[Separation], other: str, rejection: Rejection, label: str
) -> tuple[Figure, Axes]:
    figure, axes, panel = canvas_with_ratio("Signal efficiency", label)
    reach = 0.01
    for index, (source, file) in enumerate(_draw(axes, separations, rejection)):
        ratio = file / np.where(source > 1e-12, source, np.nan)
        panel.plot(EFFICIENCIES, ratio, color=colour(index), linewidth=1.5)
        reach = np.nanmax([reach, *np.abs(ratio - 1)])
    reach = 1.4 * min(reach, 0.7)
    panel.set(xlim=(0, 1), ylim=(1 - reach, 1 + reach))
    panel.yaxis.set_major_locator(MaxNLocator(3))
    legend_above(figure, axes, _keys(separations, other))
    return figure, axes


def _n_hidden(axes: Axes, left: float, bottom: float, width: float, height: float) -> int:
    """Count the curves and stars that an inset with its tick labels would cover."""
    corners = np.array([[left - 0.1, bottom - 0.1], [left + width + 0.03, bottom + height + 0.05]])
    points = (np.asarray(line.get_xydata()) for line in axes.lines)
    return sum(((corners[0] < xy) & (xy < corners[1])).all(axis=1).any() for xy in points)


def _draw(
    axes: Axes, separations: Sequence[Separation], rejection: Rejection
) -> list[tuple[Floats, Floats]]:
    """Draw, and return the heights of the source's and the file's curve of each class."""
    curves = []
    for index, each in enumerate(separations):
        source = rejection(each.source.background_at(EFFICIENCIES))
        file = rejection(each.file.background_at(EFFICIENCIES))
        axes.plot(EFFICIENCIES, source, color=colour(index), **SOURCE)
        axes.plot(EFFICIENCIES, file, color=colour(index) if len(separations) > 1 else INK, **FILE)
        if each.selection:
            kept = each.selection.kept
            height = rejection(np.array([kept.background_efficiency]))
            axes.plot([kept.signal_efficiency], height, color=colour(index), **_STAR)
        curves.append((source, file))
    return curves


def _keys(separations: Sequence[Separation], other: str) -> list[Line2D]:
    first = separations[0]
    if len(separations) == 1:
        keys = [
            key(f"Source, AUC {first.source.auc:.5f}", color=colour(0), **SOURCE),
            key(f"{other}, AUC {first.file.auc:.5f}", color=INK, **FILE),
        ]
    else:
        keys = [key("Source", color=INK, **SOURCE), key(other, color=INK, **FILE)]
        keys += [
            key(f"{each.output.name}, AUC {each.file.auc:.4f}", color=colour(index), linewidth=2)
            for index, each in enumerate(separations)
        ]
    if first.selection:
        keys.append(key("Cut-based selection", color=colour(0), **_STAR))
    return keys
