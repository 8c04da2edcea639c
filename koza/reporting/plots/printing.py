"""Figures are drawn in koza's style or an experiment's, and become the bytes of files."""

import warnings
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from koza.common.files import SIGNATURE
from koza.common.optional import require
from koza.reporting.plot import EXPERIMENTS, ExperimentLabel, Plot

Drawing = tuple[str, str, str, Figure]
"""This is a `Plot` whose figure is not yet printed."""

_DPI = 160
_STYLE: dict[str, Any] = {
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "xaxis.labellocation": "right",
    "yaxis.labellocation": "top",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.direction": "in",
    "ytick.direction": "in",
}
# Experiments' styles are made for larger figures, and the layouts here rest on these sizes.
_IN_EVERY_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a $ in a user's name is a dollar
    "axes.formatter.use_mathtext": False,
    "axes.formatter.limits": (-3, 6),
    "axes.autolimit_mode": "data",
    "axes.labelpad": 4,
    "axes.labelsize": 12,
    "axes.linewidth": 0.9,
    "axes.titley": 1,  # spares matplotlib a slow search for room
    "errorbar.capsize": 0,
    "font.size": 11,
    "legend.borderaxespad": 0.8,
    "legend.borderpad": 0.3,
    "legend.fontsize": 10,
    "legend.title_fontsize": 10,
    "lines.linewidth": 1.5,
    "lines.markeredgewidth": 1,
    "savefig.bbox": "standard",
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {
            "labelsize": 11,
            "major.pad": 5,
            "major.size": 6,
            "major.width": 0.8,
            "minor.size": 3,
            "minor.width": 0.6,
        }.items()
    },
}


def printed(drawings: Iterable[Drawing], label: ExperimentLabel | None = None) -> list[Plot]:
    """Print figures that are drawn as they are asked for, since only then does the style apply."""
    # From the defaults, since a user's own settings may turn TeX on.
    styles: list[Any] = ["default", _STYLE, _style_of(label), _IN_EVERY_STYLE]
    with style.context(styles), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        return [
            Plot(name, section, caption, _files(figure, label))
            for name, section, caption, figure in drawings
        ]


def _style_of(label: ExperimentLabel | None) -> dict[str, Any]:
    if label is None:
        return {}
    own = getattr(require("mplhep", "report").style, EXPERIMENTS[label.experiment])
    # Their fonts lack the raised digits of 10⁻³.
    return {**own, "font.family": [own.get("font.family", "sans-serif"), "DejaVu Sans"]}


def _files(figure: Figure, label: ExperimentLabel | None) -> dict[str, bytes]:
    if label:
        size = min(2 * figure.get_figwidth() + 0.5, 12)
        getattr(require("mplhep", "report"), label.experiment.lower()).label(
            ax=figure.axes[0],
            llabel=label.status,
            rlabel=label.conditions,
            loc=0,  # above the frame, where it hides nothing
            fontsize=(1.25 * size, size, 0.9 * size, size),
            scilocator_adjust=False,
        )
    pdf, png = BytesIO(), BytesIO()
    figure.savefig(
        pdf, format="pdf", dpi=_DPI, metadata={"CreationDate": None, "Creator": SIGNATURE}
    )
    figure.savefig(png, format="png", dpi=_DPI, metadata={"Creator": SIGNATURE})
    return {"pdf": pdf.getvalue(), "png": png.getvalue()}
