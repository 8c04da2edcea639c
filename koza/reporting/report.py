"""A report prints and saves what `validate` found."""

import json
from pathlib import Path

from koza.common.files import AnyPath, as_path, make_folder, refuse_foreign, staged
from koza.common.text import labelled_lines
from koza.errors import KozaError
from koza.reporting import summary
from koza.reporting.findings import Findings


class Report(Findings):
    def to_json(self) -> str:
        """Give the figures, for a pipeline. A number that is not finite becomes null."""
        return json.dumps(summary.figures(self), indent=2, allow_nan=False)

    def save(self, path: AnyPath) -> None:
        """Write one HTML file that needs nothing else."""
        from koza.reporting.page import render  # matplotlib is slow to import

        if as_path(path).suffix.lower() not in (".html", ".htm"):
            raise KozaError(f"{path}: the report is an HTML file, so its name must end in .html")
        refuse_foreign(Path(path))
        _write(Path(path), render(self).encode())

    def save_plots(self, folder: AnyPath) -> list[Path]:
        """Write each plot as PDF and as PNG."""
        from koza.reporting.plots import draw_plots

        make_folder(folder)
        files = {
            Path(folder, f"{plot.name}.{kind}"): content
            for plot in draw_plots(self)
            for kind, content in plot.files.items()
        }
        for path in files:
            refuse_foreign(path)
        for path, content in files.items():
            _write(path, content)
        return list(files)

    def __repr__(self) -> str:
        return labelled_lines(
            [
                ("PASSED" if self.passed else "FAILED", self.verdict),
                *([("likely cause", self.cause)] if self.cause else []),
                *summary.facts(self),
                *summary.performance(self),
                *(("note", note) for note in self.notes),
            ]
        )


def _write(path: Path, content: bytes) -> None:
    with staged(path) as scratch:
        scratch.write_bytes(content)
