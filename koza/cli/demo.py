"""`koza demo` shows a conversion from start to end."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit


def demo(folder: Annotated[Path, Argument(help="Where to write.")] = Path("koza-demo")) -> None:
    """Train a tagger on generated jets, convert it for TMVA, and validate the file."""
    from koza.demo import run_demo

    summary, report = run_demo(folder)
    print(summary, report, sep="\n\n")
    print(f"\nThe file:   {summary.path}\nThe report: {folder / 'report.html'}")
    raise Exit(0 if report.passed else 1)
