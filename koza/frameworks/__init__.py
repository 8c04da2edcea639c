"""Each folder here reads one training library's models, and is found as a plug-in would be."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koza.model import Source
from koza.spec import plugins
from koza.spec.options import Options
from koza.spec.plugins import Candidate

ReadInner = Callable[[Any, Options], Source]
"""This reads a model of any framework, for a wrapper that holds one."""


@dataclass(frozen=True)
class Framework:
    """An entry point of the group `koza.frameworks` names one of these.

    Its module is imported at every look-up, so it imports the library only inside its functions.
    """

    packages: tuple[str, ...] = ()  # that define the classes of the objects which `read` takes
    read: Callable[[Any, Options, ReadInner], Source] | None = None
    recognises_object: Callable[[Any], bool] | None = None  # others for `read`, such as a dict
    recognises: Callable[[Candidate], bool] | None = None  # the files that `read_file` takes
    read_file: Callable[[Path, Options], Source] | None = None
    # Puts a fitted transformer of the library in front of a source, for the option `scaler`.
    prepend: Callable[[Any, Source, Options], Source] | None = None
    options: tuple[str, ...] = ()  # those of `SOURCE_OPTIONS` that it follows
    description: str = ""  # its name in messages
    name: str = ""  # set from the entry point


def table() -> list[Framework]:
    return plugins.load_all("koza.frameworks", Framework)


def for_object(thing: object) -> Framework | None:
    """Find the framework of the nearest class among an object's bases."""
    by_package = {package: each for each in table() for package in each.packages}
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    by_class = (by_package[package] for package in packages if package in by_package)
    others = (each for each in table() if each.recognises_object and each.recognises_object(thing))
    return next(by_class, None) or next(others, None)
