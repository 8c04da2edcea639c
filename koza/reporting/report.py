"""Every report can be printed, and saved as a page, as plots and as JSON."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from koza.common.files import AnyPath, as_path, make_folder, refuse_foreign, rehearsed, staged
from koza.common.optional import require
from koza.common.text import labelled_lines
from koza.errors import KozaError
from koza.reporting.plot import Plot
from koza.version import VERSION

Row = tuple[str, str]
"""This is a line of a summary: a label and its text."""


class Report(ABC):
    """A report prints as a short summary."""

    _template: ClassVar[str]

    def to_json(self) -> str:
        """Give the figures, for a pipeline. A number that is not finite becomes null."""
        return json.dumps(_plain({"koza": VERSION, **self._figures()}), indent=2, allow_nan=False)

    def save(self, path: AnyPath) -> None:
        """Write one HTML file that needs nothing else. Without matplotlib it has no plots.

        Args:
            path: A name that ends in `.html`. Only an earlier page of koza's is replaced.
        """
        from koza.reporting.page import render

        check_page_path(path)
        plots = self._plots if find_spec("matplotlib") else []
        _write(Path(path), render(self._template, self, plots).encode())

    def save_plots(self, folder: AnyPath) -> list[Path]:
        """Write each plot as PDF and as PNG.

        Args:
            folder: It is made if it does not exist.

        Returns:
            The files that were written.
        """
        require("matplotlib", "report")
        make_folder(folder)
        files = {
            Path(folder, f"{plot.name}.{kind}"): content
            for plot in self._plots
            for kind, content in plot.files.items()
        }
        for path in files:
            refuse_foreign(path)
        for path, content in files.items():
            _write(path, content)
        return list(files)

    def __repr__(self) -> str:
        return labelled_lines(list(self._summary()))

    @cached_property
    def _plots(self) -> list[Plot]:
        return self._draw()

    @abstractmethod
    def _draw(self) -> list[Plot]: ...

    @abstractmethod
    def _figures(self) -> dict[str, Any]: ...

    @abstractmethod
    def _summary(self) -> Iterable[Row]: ...


def check_page_path(path: AnyPath) -> None:
    """Refuse a path that `save` cannot write, which is best known before the work."""
    if as_path(path).suffix.lower() not in (".html", ".htm"):
        raise KozaError(f"{path}: the report is an HTML file, so its name must end in .html")
    refuse_foreign(Path(path))
    with rehearsed(Path(path)):
        pass


def _write(path: Path, content: bytes) -> None:
    with staged(path) as scratch:
        scratch.write_bytes(content)


def _plain(value: Any) -> Any:
    """Make objects of named tuples, and null of the numbers that JSON cannot hold."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value
