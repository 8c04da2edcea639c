"""These plots show a model's inputs: their distributions, their correlations and their ranking."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from koza.metrics.inputs import bin_edges, histogram
from koza.model.arrays import Floats
from koza.reporting.plots.canvas import (
    BLUE,
    GREY,
    INK,
    canvas,
    capitalised,
    colour,
    legend_inside,
    shortened,
)
from koza.reporting.study import RankedInput, Study

_N_LABELLED_CELLS = 36  # along a side; smaller cells have no room for a number
_LETTER_WIDTH = 0.62 / 72  # in inches, for each point of the font's size


def input_figure(study: Study, ranked: RankedInput) -> Figure:
    figure, axes = canvas(shortened(ranked.name, 34), "Share of the class", size=(4.6, 3.6))
    values = study.values_of(ranked.position, ranked.placeholder)
    edges, weights, keys, highest = bin_edges(values), study.test.sample.weights, [], 0.0
    for index, (name, members) in enumerate(study.classes.items()):
        shares = weights[members] / weights[members].sum()
        heights = histogram(values[members], shares, edges)
        label = shortened(capitalised(name))
        if (is_missing := np.isnan(values[members])).any():
            what = "missing" if ranked.placeholder is None else f"at {ranked.placeholder:g}"
            label += f" ({100 * (shares @ is_missing):.3g}% {what})"
        if len(study.classes) <= 2:
            axes.stairs(heights, edges, fill=True, color=colour(index), alpha=0.25)
        keys.append(axes.stairs(heights, edges, color=colour(index), linewidth=1.4, label=label))
        highest = max(highest, heights.max())
    axes.set_xlim(edges[0], edges[-1])
    axes.locator_params(nbins=5)
    legend_inside(axes, keys, highest, columns=1 + (len(keys) > 3))
    return figure


def correlations_figure(matrix: Floats, names: Sequence[str], of: str) -> Figure:
    count, labels = len(names), [shortened(name) for name in names]
    side = max(4.2, 0.2 * count)
    size = min(10, 0.62 * 72 * side / count)
    margin = _room_for(labels, size)
    figure, axes = canvas(
        "", "", (margin + side + 1, margin + side + 0.4), (margin, margin, 1, 0.4)
    )
    cells = axes.pcolormesh(100 * matrix, cmap="RdBu_r", vmin=-100, vmax=100)
    axes.set_xticks(np.arange(count) + 0.5, labels, fontsize=size, rotation=90)
    axes.set_yticks(np.arange(count) + 0.5, labels, fontsize=size)
    axes.set_facecolor("#c4c7cc")  # shows where there is no coefficient
    axes.invert_yaxis()
    axes.minorticks_off()
    axes.tick_params(length=0)
    for (row, column), value in np.ndenumerate(matrix if count <= _N_LABELLED_CELLS else []):
        if row != column and abs(value) >= (0 if count <= 12 else 0.195):
            ink = "white" if abs(value) > 0.6 else INK
            place = column + 0.5, row + 0.5
            text = str(round(100 * value))
            axes.text(
                *place,
                text,
                ha="center",
                va="center",
                fontsize=(1 if count <= 12 else 0.75) * size,
                color=ink,
            )
    bar = axes.inset_axes((1 + 0.1 / side, 0, 0.15 / side, 1))
    figure.colorbar(cells, bar, label=f"Correlation in % ({shortened(of)})")
    return figure


def ranking_figure(study: Study) -> Figure:
    ranking = study.ranking[: study.max_inputs]
    labels = [shortened(each.name) for each in ranking]
    margin, height = _room_for(labels, 9), max(0.19 * len(ranking), 1.6)
    figure, axes = canvas(study.loss_name, "", (margin + 4.6, height + 1), (margin, 0.6, 0.3, 0.4))
    values, errors = np.transpose([each.importance for each in ranking])
    places = np.arange(len(ranking))
    axes.barh(places, values, xerr=errors, color=BLUE, error_kw={"linewidth": 1, "ecolor": INK})
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_yticks(places, labels, fontsize=9)
    axes.set_ylim(len(ranking) - 0.3, -0.7)
    axes.margins(x=0.04)
    axes.tick_params(axis="y", which="both", length=0)
    axes.locator_params(axis="x", nbins=5)
    return figure


def _room_for(labels: Sequence[str], font_size: float) -> float:
    return 0.25 + max(map(len, labels)) * font_size * _LETTER_WIDTH
