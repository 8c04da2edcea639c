"""A report becomes one HTML file, without scripts and without anything to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from math import isfinite

from jinja2 import Environment, PackageLoader, StrictUndefined

from koza.metrics.estimates import Measured
from koza.model.arrays import to_float32
from koza.reporting.findings import difference_text
from koza.reporting.plot import Plot
from koza.version import VERSION


def render(template: str, report: object, plots: Sequence[Plot]) -> str:
    environment = Environment(
        loader=PackageLoader("koza.reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(
        base64=lambda content: b64encode(content).decode(),
        count="{:,}".format,
        difference=difference_text,
        digits=lambda value, n=3: "–" if value is None or not isfinite(value) else f"{value:.{n}g}",
        factor=lambda gain: f"{gain:.3g} ×" if isfinite(gain) else "–",
        number=lambda value: str(
            short if (short := to_float32(value)[()]).item() == value else value
        ),
        percent=lambda share: f"{100 * share:.4g}%",
        times_100=lambda share: Measured(100 * share.value, 100 * share.error),
    )
    return environment.get_template(template).render(report=report, plots=plots, version=VERSION)
