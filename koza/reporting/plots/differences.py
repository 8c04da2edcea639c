"""These plots show the difference between the two sides, event by event."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from koza.reporting.plots.canvas import BLUE, GREY, ORANGE, RED, canvas, key, log_y, power_of_ten
from koza.validation.comparison import Comparison

_LOWEST = -17  # the decade of a double's last bit
_N_POINTS_DRAWN = 2500
_COLOURS = {"your events": BLUE, "probe events": ORANGE}


def differences_figure(comparisons: Mapping[str, Comparison], label: str) -> Figure:
    """Draw on a logarithmic axis, with a bin at the left for 0 and at the right for no score."""
    figure, axes = canvas(f"|{label}|", "Events")
    sizes = [found.differences[np.isfinite(found.differences)] for found in comparisons.values()]
    allowed = [found.allowed for found in comparisons.values()]
    highest = int(np.log10(max(1, *allowed, *(each.max(initial=0) for each in sizes)))) + 1
    zero, no_score = _LOWEST - 1.5, highest + 2
    edges = np.arange(zero - 1, no_score + 2, 0.5)
    most = 1
    for (name, found), limit in zip(comparisons.items(), allowed, strict=True):
        with np.errstate(divide="ignore"):
            decades = np.log10(found.differences)
        places = np.where(
            np.isinf(decades), np.where(decades < 0, zero, no_score), decades.clip(_LOWEST)
        )
        counts = np.histogram(places, len(edges) - 1, (edges[0], edges[-1]))[0]
        label = f"{name.capitalize()} ({len(places):,})"
        axes.stairs(counts, edges, fill=True, color=_COLOURS[name], alpha=0.3)
        axes.stairs(counts, edges, color=_COLOURS[name], linewidth=1.5, label=label)
        axes.axvline(np.log10(limit), color=RED, linewidth=1, linestyle="--")
        most = max(most, int(counts.max()))
    ticks = range(-15, highest, 3 * (1 + highest // 9))
    axes.set_xticks([zero + 0.25, *ticks, no_score + 0.25], ["0", *map(power_of_ten, ticks), "NaN"])
    axes.set_xlim(edges[0], edges[-1])
    log_y(axes, 0.6, max(most, 10) ** 1.35)
    handles = [*axes.get_legend_handles_labels()[0], key("Tolerance", color=RED, linestyle="--")]
    axes.legend(handles=handles, loc="upper left")
    return figure


def scatter_figure(comparisons: Mapping[str, Comparison], label: str) -> Figure:
    """Draw each event's worst output, or of many events a sample that favours the wrong ones."""
    figure, axes = canvas("Expected score", label)
    allowed = min(found.allowed for found in comparisons.values())
    band = axes.axhspan(-allowed, allowed, color=GREY, alpha=0.12, linewidth=0, label="Tolerance")
    keys: list[Artist] = [band]
    reach = allowed
    for name, found in reversed(list(comparisons.items())):
        is_finite = np.isfinite(found.expected + found.actual).all(axis=1)
        parts = [np.flatnonzero(is_finite & each) for each in (~found.is_wrong, found.is_wrong)]
        rows = np.concatenate([part[:: len(part) // _N_POINTS_DRAWN + 1] for part in parts])
        gaps = found.actual[rows] - found.expected[rows]
        output = np.abs(gaps).argmax(axis=1)
        gaps = gaps[np.arange(len(rows)), output]
        style: dict[str, Any] = {"marker": "o", "ls": "", "color": _COLOURS[name], "mew": 0}
        for is_drawn, size in ((~found.is_wrong[rows], 2.5), (found.is_wrong[rows], 4)):
            x = found.expected[rows, output][is_drawn]
            axes.plot(x, gaps[is_drawn], **style, markersize=size, rasterized=True)
        keys.insert(0, key(name.capitalize(), **style))
        reach = max(reach, np.abs(gaps).max(initial=0))
    axes.set_ylim(-1.2 * reach, 1.5 * reach)
    axes.legend(handles=keys, loc="upper center", ncols=3, columnspacing=1)
    return figure
