"""`koza validate` compares a written file with its source."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import koza
from koza.cli.model_options import split_names, with_model_options
from koza.errors import KozaError


def _data(meaning: str) -> Any:
    return Option(metavar="DATA...", help=meaning)


Data = list[str] | None


@with_model_options
def validate(
    models: Annotated[list[Path], Argument(metavar="MODEL", help="A saved model, or one a fold.")],
    file: Annotated[Path, Argument(help="The converted file.")],
    events: Annotated[Data, _data("Your events: x.csv, x.parquet or x.root:tree.")] = None,
    label: Annotated[str | None, Option(help="The column of the class, or the targets.")] = None,
    weight: Annotated[str | None, Option(help="The column of the event weight.")] = None,
    signal_events: Annotated[Data, _data("In place of --events and --label.")] = None,
    background_events: Annotated[Data, _data("Goes with --signal-events.")] = None,
    train_events: Annotated[Data, _data("Training events, to check for overtraining.")] = None,
    train_signal_events: Annotated[Data, _data("In place of --train-events.")] = None,
    train_background_events: Annotated[Data, _data("Goes with --train-signal-events.")] = None,
    cuts: Annotated[str | None, Option(help='A selection to beat, such as "pt > 25".')] = None,
    efficiencies: Annotated[
        str, Option(metavar="A,B,...", help="The working points' signal efficiencies.")
    ] = "0.5,0.7,0.9",
    scorer: Annotated[str, Option(help="Of the file: auto, native or builtin.")] = "auto",
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write the report.")] = None,
    json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
    **options: Any,
) -> None:
    """Compare a converted file with its source, event by event."""
    if label and signal_events:
        raise KozaError("--signal-events and --background-events take the place of --label")
    found = koza.validate(
        models if len(models) > 1 else models[0],
        file,
        _sample("--", events, signal_events, background_events),
        split_names(label) if label else None,
        weight,
        scorer,
        format=format,
        fold_by=fold_by,
        cuts=cuts,
        efficiencies=_numbers(efficiencies),
        train_events=_sample(
            "--train-", train_events, train_signal_events, train_background_events
        ),
        **options,
    )
    print(found.to_json() if json else found)
    if report:
        found.save(report)
    if not found.passed:
        raise Exit(1)


def _sample(prefix: str, events: Data, signal: Data, background: Data) -> Any:
    if not signal and not background:
        return events or None
    if events or not (signal and background):
        raise KozaError(
            f"give either {prefix}events, or both {prefix}signal-events and "
            f"{prefix}background-events"
        )
    from koza.data import Labelled

    return Labelled(signal, background, label="is among the signal events")


def _numbers(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise KozaError(f"--efficiencies takes numbers such as 0.5,0.7, not {text!r}") from None
