"""A report's plots, as the bytes of PDF and PNG files."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from koza.validation.plots.canvas import STYLE
from koza.validation.plots.curves import rejection_figure, roc_figure
from koza.validation.plots.differences import differences_figure, scatter_figure
from koza.validation.plots.distributions import residuals_figure, scores_figure

if TYPE_CHECKING:
    from koza.validation.report import Report

MAX_OUTPUTS = 10  # that are drawn; the tables have them all
_DPI = 160


class Plot(NamedTuple):
    name: str  # of its files
    section: str
    caption: str
    files: dict[str, bytes]  # by suffix


def draw_plots(report: "Report") -> list[Plot]:
    # From the defaults, since a user's own settings may turn TeX on.
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        return [Plot(*about, _files(figure)) for *about, figure in _figures(report)]


def _figures(report: "Report") -> Iterator[tuple[str, str, str, Figure]]:
    def numbered(name: str, index: int) -> str:
        return f"{name}_{index}" if report.model.n_outputs > 1 else name

    if separations := report.assessment.separations[:MAX_OUTPUTS]:
        yield "roc", "roc", "With a zoom; ε is the background efficiency", roc_figure(separations)
        yield "rejection", "roc", "The same, as a rejection factor", rejection_figure(separations)
    for index, each in enumerate(separations):
        rest = "background" if report.model.n_outputs == 1 else "other classes"
        caption = f"Scores of {each.output.name} and {rest}"
        yield numbered("scores", index), "scores", caption, scores_figure(each, rest)
    for index, residuals in enumerate(report.assessment.residuals[:MAX_OUTPUTS]):
        caption = f"Residuals of {residuals.output.name}"
        yield numbered("residuals", index), "residuals", caption, residuals_figure(residuals)
    found = report.comparisons
    yield "differences", "events", "The difference of each event", differences_figure(found)
    yield "scatter", "events", "The difference against the score", scatter_figure(found)


def _files(figure: Figure) -> dict[str, bytes]:
    pdf, png = BytesIO(), BytesIO()
    figure.savefig(pdf, format="pdf", dpi=_DPI, metadata={"CreationDate": None})
    figure.savefig(png, format="png", dpi=_DPI)
    return {"pdf": pdf.getvalue(), "png": png.getvalue()}
