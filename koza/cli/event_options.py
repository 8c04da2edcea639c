"""`koza validate` and `koza report` get their flags about events from here."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from koza.cli.model_options import split_names
from koza.errors import KozaError


def _data(meaning: str) -> Any:
    return Option(metavar="DATA...", help=meaning)


Data = list[str] | None


def _keywords(
    *,
    events: Annotated[Data, _data("Your events: x.csv, x.parquet or x.root:tree.")] = None,
    label: Annotated[str | None, Option(help="The column of the class, or the targets.")] = None,
    weight: Annotated[str | None, Option(help="The column of the event weight.")] = None,
    signal_events: Annotated[Data, _data("In place of --events and --label.")] = None,
    background_events: Annotated[Data, _data("Goes with --signal-events.")] = None,
    friend: Annotated[Data, Option(metavar="DATA", help="More columns for --events.")] = None,
    first: Annotated[int, Option(help="The first stored event to take, from 0.")] = 0,
    count: Annotated[int | None, Option(help="How many stored events to take.")] = None,
    selection: Annotated[str | None, Option(help='Take only what passes, as in "pt > 25".')] = None,
    train_events: Annotated[Data, _data("Training events, to check for overtraining.")] = None,
    train_signal_events: Annotated[Data, _data("In place of --train-events.")] = None,
    train_background_events: Annotated[Data, _data("Goes with --train-signal-events.")] = None,
    train_friend: Annotated[Data, Option(metavar="DATA", help="Goes with --train-events.")] = None,
    efficiencies: Annotated[
        str, Option(metavar="A,B,...", help="The working points' signal efficiencies.")
    ] = "0.5,0.7,0.9",
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
) -> dict[str, Any]:
    """Turn the flags into the keywords of the Python call."""
    if label and signal_events:
        raise KozaError("--signal-events and --background-events take the place of --label")
    training = train_events, train_signal_events, train_background_events, train_friend
    return {
        "X": _sample("--", events, signal_events, background_events, friend),
        "labels": split_names(label) if label else None,
        "weights": weight,
        "first": first,
        "count": count,
        "selection": selection,
        "train_events": _sample("--train-", *training),
        "efficiencies": numbers("--efficiencies", efficiencies, "0.5,0.7"),
        "fold_by": fold_by,
    }


def with_event_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets them among its `**options`."""
    signature, added = inspect.signature(command), inspect.signature(_keywords).parameters
    *own, rest = signature.parameters.values()

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        keywords = _keywords(**{name: arguments.pop(name) for name in added})
        command(**arguments, **keywords)

    arguments = [each for each in own if each.kind is not each.KEYWORD_ONLY]
    flags = [*added.values(), *own[len(arguments) :], rest]
    wrapper.__signature__ = signature.replace(parameters=arguments + flags)  # type: ignore[attr-defined]
    return wrapper


def numbers(flag: str, text: str, example: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise KozaError(f"{flag} takes numbers such as {example}, not {text!r}") from None


def _sample(prefix: str, events: Data, signal: Data, background: Data, friends: Data) -> Any:
    from koza import data

    if friends and not events:
        raise KozaError(f"{prefix}friend adds columns to {prefix}events; give those too")
    if not signal and not background:
        return data.WithFriends(events, friends) if friends else events or None
    if events or not (signal and background):
        raise KozaError(
            f"give either {prefix}events, or both {prefix}signal-events and "
            f"{prefix}background-events"
        )
    return data.Labelled(signal, background, label="is among the signal events")
