"""`koza train` trains a network, and writes it."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import koza
from koza.common.files import refuse_foreign, refuse_to_overwrite, rehearsed
from koza.errors import KozaError

Data = list[str] | None


def train(
    context: Context,
    formula: Annotated[str, Option(help="Targets ~ inputs | weight, as in 'bottom ~ * - eta'.")],
    layers: Annotated[str, Option(metavar="A,B,...", help="The hidden layers' widths.")],
    out: Annotated[Path, Option("--out", "-o", help="The file to write.")],
    data: Annotated[
        Data, Argument(metavar="DATA...", help="Events: x.csv, x.parquet or x.root:tree.")
    ] = None,
    signal_events: Annotated[
        Data, Option(metavar="DATA...", help="In place of DATA; the target is 1 for these.")
    ] = None,
    background_events: Annotated[Data, Option(metavar="DATA...", help="And 0 for these.")] = None,
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    first: Annotated[int | None, Option(help="The first event to read, from 0.")] = None,
    count: Annotated[int | None, Option(help="The most events to read.")] = None,
    signal: Annotated[str | None, Option(help="The class that counts as signal.")] = None,
    task: Annotated[str | None, Option(help="classification or regression.")] = None,
    scaling: Annotated[str | None, Option(help="standard or minmax.")] = None,
    undefined: Annotated[
        list[float] | None, Option(metavar="NUMBER", help="Marks undefined inputs, like -999.")
    ] = None,
    activation: Annotated[str | None, Option(help="tanh, sigmoid, relu or leaky-relu.")] = None,
    noise: Annotated[float | None, Option(help="What the autoencoders learn to remove.")] = None,
    dropout: Annotated[float | None, Option(help="The share of units dropped.")] = None,
    l2: Annotated[float | None, Option(help="The hidden layers' L2 penalty.")] = None,
    optimiser: Annotated[str | None, Option(help="adam, sgd or lbfgs.")] = None,
    learning_rate: Annotated[float | None, Option(help="In the first epoch.")] = None,
    learning_rate_decay: Annotated[float | None, Option(help="Its fall in each epoch.")] = None,
    weight_decay: Annotated[float | None, Option(help="The pull of weights towards 0.")] = None,
    momentum: Annotated[float | None, Option(help="Of sgd.")] = None,
    batch_size: Annotated[int | None, Option(help="Events in each step.")] = None,
    pretrain_epochs: Annotated[int | None, Option(help="For each autoencoder.")] = None,
    epochs: Annotated[int | None, Option(help="The most epochs of fine-tuning.")] = None,
    held_out: Annotated[float | None, Option(help="The share that picks the best epoch.")] = None,
    patience: Annotated[int | None, Option(help="Epochs to wait for a better one.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same network.")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="Save each epoch here, and resume from here.")
    ] = None,
    learning_curve: Annotated[Path | None, Option(help="Plot to this PNG, PDF or SVG.")] = None,
) -> None:
    """Train a stacked autoencoder, and write it in a format that C++ can apply."""
    from koza import formats
    from koza.training import Settings, Trainer
    from koza.training.history import plot_path

    formats.for_path(out, format)
    outputs = [
        path for path in (out, checkpoint, learning_curve and plot_path(learning_curve)) if path
    ]
    _require_writable(outputs, [*(data or ()), *(signal_events or ()), *(background_events or ())])
    if learning_curve:
        refuse_foreign(learning_curve)
    # The options that are settings go on by name. Their defaults have one home, in `Settings`.
    given = {each.name: context.params.get(each.name) for each in fields(Settings)}
    settings = {name: value for name, value in given.items() if value not in (None, (), [])}
    events = _events(data, signal_events, background_events, formula)
    trainer = Trainer(events, formula, _widths(layers), **settings)
    with rehearsed(out) as scratch:
        koza.convert(trainer.network(), scratch, format=format, check=False)
        refuse_foreign(out, scratch)
    network = trainer.run()
    print(koza.convert(network, out, format=format))
    if learning_curve:
        network.history.plot(learning_curve)


def _widths(text: str) -> list[int]:
    try:
        return [int(width) for width in text.split(",")]
    except ValueError:
        raise KozaError(f"--layers takes widths such as 17,12,5,3, not {text!r}") from None


def _events(data: Data, signal: Data, background: Data, formula: str) -> Any:
    from koza.data import Labelled
    from koza.training.formula import Formula, unquoted

    if data and not (signal or background):
        return data
    if data or not (signal and background):
        raise KozaError("give either DATA, or both --signal-events and --background-events")
    if len(targets := Formula.parse(formula).targets) != 1:
        raise KozaError("with --signal-events, the formula names one new target, as in 'y ~ *'")
    return Labelled(signal, background, label=unquoted(targets[0]))


def _require_writable(outputs: list[Path], inputs: list[str]) -> None:
    from koza.data.location import Location

    events = [Location.parse(name).path for name in inputs]
    for path in outputs:
        refuse_to_overwrite(events, [path])
        if [each.resolve() for each in outputs].count(path.resolve()) > 1:
            raise KozaError(f"{path}: is named for two purposes; write to another path")
        with rehearsed(path):
            pass
