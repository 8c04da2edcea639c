"""All plots share this look."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

# Petroff's sequence (arXiv:2107.02270), which colour-blind readers can tell apart.
_COLOURS = "#3f90da #bd1f01 #ffa90e #832db6 #94a4a2 #a96b59 #e76300 #b9ac70 #717581 #92dadd"
BLUE, RED, ORANGE, *_ = COLOURS = _COLOURS.split()
INK, GREY = "#1c2330", "#717581"

# A broad pale line under a thin dashed one, so that both show where they coincide.
SOURCE: dict[str, Any] = {"linewidth": 5, "alpha": 0.45, "solid_capstyle": "butt"}
FILE: dict[str, Any] = {"linewidth": 1.5, "linestyle": (0, (4, 2))}

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a $ in a user's name is a dollar
    "font.size": 11,
    "axes.labelsize": 12,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 5),
    "legend.frameon": False,
    "legend.fontsize": 10,
    "xaxis.labellocation": "right",
    "yaxis.labellocation": "top",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.direction": "in",
    "ytick.direction": "in",
}
_SIZE = 6.4, 4.8
_MARGINS = {"left": 0.14, "right": 0.96, "bottom": 0.12, "top": 0.95}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def canvas(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(_SIZE)
    figure.subplots_adjust(**_MARGINS)
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    return figure, axes


def canvas_with_ratio(x_label: str, y_label: str) -> tuple[Figure, Axes, Axes]:
    figure = Figure(_SIZE)
    figure.subplots_adjust(**_MARGINS)
    layout = {"height_ratios": (4, 1), "hspace": 0.07}
    axes, ratio = figure.subplots(2, sharex=True, gridspec_kw=layout)
    axes.set_ylabel(y_label)
    ratio.set_xlabel(x_label)
    ratio.set_ylabel("File / source", loc="center", fontsize=10)
    ratio.axhline(1, color=GREY, linewidth=0.6)
    figure.align_ylabels()
    return figure, axes, ratio


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def key(label: str, **style: Any) -> Line2D:
    """Make an entry of a legend."""
    return Line2D([], [], label=label, **style)


def legend_above(figure: Figure, axes: Axes, keys: Sequence[Any]) -> None:
    """Draw the legend in two columns, where it hides nothing; the figure grows to make room."""
    width, height = _SIZE
    taller = height + 0.21 * ((len(keys) + 1) // 2)
    figure.set_size_inches(width, taller)
    figure.subplots_adjust(**{end: _MARGINS[end] * height / taller for end in ("bottom", "top")})
    axes.legend(handles=keys, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.1)


def power_of_ten(exponent: float) -> str:
    power = round(exponent)
    return str(10**power) if power in (0, 1) else "10" + str(power).translate(_SUPERSCRIPT)


def log_y(axes: Axes, bottom: float, top: float) -> None:
    """Label the axis in plain text, since matplotlib's own are mathematics."""
    axes.set(yscale="log", ylim=(bottom, top))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: power_of_ten(np.log10(y))))
    axes.yaxis.set_minor_formatter(NullFormatter())
