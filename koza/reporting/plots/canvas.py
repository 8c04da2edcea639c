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

# Curves are read off at these, so that a plot's size does not grow with the events.
EFFICIENCIES = np.linspace(0, 1, 1001)

_SIZE = 6.4, 4.8
_MARGINS = 0.9, 0.58, 0.26, 0.36  # left, bottom, right and top, in inches
_LEGEND_ROW = 0.21  # inches
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def canvas(
    x_label: str,
    y_label: str,
    size: tuple[float, float] = _SIZE,
    margins: Sequence[float] = _MARGINS,
) -> tuple[Figure, Axes]:
    figure = Figure()
    _resize(figure, size, margins)
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    return figure, axes


def canvas_with_ratio(x_label: str, y_label: str) -> tuple[Figure, Axes, Axes]:
    figure = Figure()
    _resize(figure, _SIZE, _MARGINS)
    layout = {"height_ratios": (4, 1), "hspace": 0.07}
    axes, ratio = figure.subplots(2, sharex=True, gridspec_kw=layout)
    axes.set_ylabel(y_label)
    ratio.set_xlabel(x_label)
    ratio.set_ylabel("Ratio", loc="center", fontsize=10)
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
    more = _LEGEND_ROW * ((len(keys) + 1) // 2 - 1)
    _resize(figure, (_SIZE[0], _SIZE[1] + more), (*_MARGINS[:3], _MARGINS[3] + more))
    axes.legend(handles=keys, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.1)


def legend_inside(
    axes: Axes,
    keys: Sequence[Any],
    highest: float,
    *,
    columns: int = 2,
    lowest_on_log_axis: float | None = None,
) -> None:
    """Draw the legend at the top, and extend the y axis until all that is drawn lies below it."""
    height = axes.bbox.height / axes.figure.dpi
    stretch = 1 / max(1 - (_LEGEND_ROW * -(-len(keys) // columns) + 0.3) / height, 0.3)
    highest = highest if highest > 0 else 1
    if lowest_on_log_axis:
        bottom = min(max(lowest_on_log_axis / 2, highest * 1e-6), highest / 20)
        log_y(axes, bottom, bottom * (highest / bottom) ** stretch)
    else:
        axes.set_ylim(min(axes.dataLim.y0, 0), highest * stretch)
    place: Any = "upper center" if columns > 1 else "upper right"
    axes.legend(handles=keys, ncols=columns, loc=place, columnspacing=1.2)


def capitalised(name: str) -> str:
    """Give koza's own words a capital, but not a user's name such as ttH."""
    is_own = name.partition(" ")[0] in ("signal", "background", "class", "other", "all")
    return name[0].upper() + name[1:] if is_own else name


def shortened(name: str, most: int = 28) -> str:
    """Leave out the middle of a long name. The page's tables have it in full."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2) :]}"


def power_of_ten(exponent: float) -> str:
    power = round(exponent)
    return str(10**power) if power in (0, 1) else "10" + str(power).translate(_SUPERSCRIPT)


def log_y(axes: Axes, bottom: float, top: float) -> None:
    """Label the axis in plain text, since matplotlib's own are mathematics."""
    axes.set(yscale="log", ylim=(bottom, top))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: power_of_ten(np.log10(y))))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _resize(figure: Figure, size: tuple[float, float], margins: Sequence[float]) -> None:
    left, bottom, right, top = np.divide(margins, 2 * size)
    figure.set_size_inches(size)
    figure.subplots_adjust(left, bottom, 1 - right, 1 - top)
