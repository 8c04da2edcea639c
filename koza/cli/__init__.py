"""The `koza` command only parses arguments and prints.

A command imports what does its work inside its function, so that `koza --help` stays instant.
"""

import atexit
import gc
import sys
from collections.abc import Sequence

import typer

from koza.cli import convert, demo, inspect, install_root, report, score, train, validate
from koza.cli.command import Command
from koza.errors import KozaError, ScoresDiffer
from koza.version import VERSION

app = typer.Typer(
    help="Convert trained models for C++ experiment software, with the same score for every event.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    convert.convert,
    validate.validate,
    report.report,
    score.score,
    train.train,
    inspect.inspect,
    inspect.formats,
    demo.demo,
    install_root.install_root,
):
    app.command(cls=Command)(command)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(f"koza {VERSION}")
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 when done, 1 if the scores disagree, 2 for anything else."""
    if arguments is None:
        # Imports make only long-lived objects, and searching them takes a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="koza")
    except SystemExit as end:
        return int(end.code or 0)
    except KozaError as error:
        print(f"koza: {error}", file=sys.stderr)
        return 1 if isinstance(error, ScoresDiffer) else 2
    except Exception as error:  # status 1 must only ever mean that the scores disagree
        print(f"koza: unexpected {type(error).__name__}: {error}", file=sys.stderr)
        return 2
    return 0
