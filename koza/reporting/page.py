"""A report becomes one HTML file, without scripts and without anything to fetch."""

from base64 import b64encode
from math import isfinite

from jinja2 import Environment, PackageLoader

from koza.model.arrays import to_float32
from koza.reporting import summary
from koza.reporting.findings import Findings
from koza.reporting.plots import draw_plots
from koza.version import VERSION


def render(report: Findings) -> str:
    environment = Environment(
        loader=PackageLoader("koza.reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda content: b64encode(content).decode(),
        count="{:,}".format,
        difference=summary.difference_text,
        factor=lambda gain: f"{gain:.3g} ×" if isfinite(gain) else "–",
        number=lambda value: str(
            short if (short := to_float32(value)[()]).item() == value else value
        ),
        percent=lambda share: f"{100 * share:.4g}%",
    )
    return environment.get_template("report.html").render(
        report=report, facts=list(summary.facts(report)), plots=draw_plots(report), version=VERSION
    )
