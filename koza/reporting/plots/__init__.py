"""These functions give a report's plots, as the bytes of PDF and PNG files."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from koza.common.files import SIGNATURE
from koza.reporting.findings import Findings
from koza.reporting.plots.canvas import STYLE
from koza.reporting.plots.curves import rejection_figure, roc_figure
from koza.reporting.plots.differences import differences_figure, scatter_figure
from koza.reporting.plots.distributions import residuals_figure, scores_figure

_N_OUTPUTS_DRAWN = 10  # the tables have them all
_DPI = 160


class Plot(NamedTuple):
    name: str  # of its files
    section: str
    caption: str
    files: dict[str, bytes]  # by suffix


def draw_plots(report: Findings) -> list[Plot]:
    # From the defaults, since a user's own settings may turn TeX on.
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        return list(_plots(report))


def _plots(report: Findings) -> Iterator[Plot]:
    is_single = report.model.n_outputs == 1
    suffixes = [""] if is_single else [f"_{index}" for index in range(_N_OUTPUTS_DRAWN)]
    if separations := report.assessment.separations[:_N_OUTPUTS_DRAWN]:
        caption = "With a zoom; ε is the background efficiency"
        yield Plot("roc", "roc", caption, _files(roc_figure(separations)))
        caption = "The same, as a rejection factor"
        yield Plot("rejection", "roc", caption, _files(rejection_figure(separations)))
    rest = "background" if is_single else "other classes"
    for suffix, each in zip(suffixes, separations, strict=False):
        caption = f"Scores of {each.output.name} and {rest}"
        yield Plot(f"scores{suffix}", "scores", caption, _files(scores_figure(each, rest)))
    for suffix, errors in zip(suffixes, report.assessment.residuals, strict=False):
        caption = f"Residuals of {errors.output.name}"
        yield Plot(f"residuals{suffix}", "residuals", caption, _files(residuals_figure(errors)))
    caption = "The difference of each event"
    yield Plot("differences", "events", caption, _files(differences_figure(report.comparisons)))
    caption = "The difference against the score"
    yield Plot("scatter", "events", caption, _files(scatter_figure(report.comparisons)))


def _files(figure: Figure) -> dict[str, bytes]:
    pdf, png = BytesIO(), BytesIO()
    figure.savefig(
        pdf, format="pdf", dpi=_DPI, metadata={"CreationDate": None, "Creator": SIGNATURE}
    )
    figure.savefig(png, format="png", dpi=_DPI, metadata={"Creator": SIGNATURE})
    return {"pdf": pdf.getvalue(), "png": png.getvalue()}
