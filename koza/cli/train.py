"""`koza train` trains a network, and writes it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.flags import with_flags
from koza.common.files import refuse_foreign, refuse_to_overwrite, rehearsed
from koza.errors import KozaError
from koza.spec.training import TRAINING_SETTINGS

Data = list[str] | None

_FLAG_TYPES: dict[str, Any] = {
    **dict.fromkeys(("task", "signal", "scaling", "optimiser", "pretrain_optimiser"), str),
    "undefined": list[float],
    "checkpoint": Path,
}


@with_flags(TRAINING_SETTINGS, _FLAG_TYPES, negatable=("balance", "verbose"))
def train(
    formula: Annotated[
        str, Option(help="Targets ~ inputs | weight, as in 'bottom ~ log(pt) + DER_* | weight'.")
    ],
    layers: Annotated[str, Option(metavar="A,B,...", help="The hidden layers' widths.")],
    out: Annotated[Path, Option("--out", "-o", help="The file to write.")],
    data: Annotated[
        Data, Argument(metavar="DATA...", help="Events: x.csv, x.parquet or x.root:tree.")
    ] = None,
    signal_events: Annotated[
        Data, Option(metavar="DATA...", help="In place of DATA; the target is 1 for these.")
    ] = None,
    background_events: Annotated[Data, Option(metavar="DATA...", help="And 0 for these.")] = None,
    friend: Annotated[
        Data, Option(metavar="DATA", help="More columns for the same events; one for each input.")
    ] = None,
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    learning_curve: Annotated[Path | None, Option(help="Plot to this PNG, PDF or SVG.")] = None,
    **settings: Any,
) -> None:
    """Train a stacked autoencoder, or one per fold, and write it in a format that C++ can apply."""
    from koza import formats
    from koza.data import WithFriends
    from koza.sources.folds import as_folds, fold_paths
    from koza.training import Settings, Trainer
    from koza.training.history import plot_path

    target, n_folds = formats.for_path(out, format), Settings(**settings).folds
    models = fold_paths(out, n_folds) if n_folds and not target.write_folds else [out]
    curves = [plot_path(learning_curve)] if learning_curve else []
    if learning_curve and n_folds:
        curves = fold_paths(learning_curve, n_folds)
    events = WithFriends(_events(data, signal_events, background_events, formula), friend)
    _require_writable([*models, *curves, *filter(None, [settings["checkpoint"]])], events)
    for path in curves:
        refuse_foreign(path)

    trainer = Trainer(events, formula, _widths(layers), **settings)
    _rehearse(trainer.network(), out, format)
    trained = trainer.run()
    print(koza.convert(trained, out, format=format))
    for network, path in zip(as_folds(trained, None)[0], curves, strict=False):
        network.history.plot(path)


def _rehearse(model: Any, out: Path, format: str | None) -> None:
    """Learn before training whether the format takes the model, and may replace what is there."""
    with TemporaryDirectory() as folder:
        try:
            written = koza.convert(model, Path(folder, out.name), format=format, check=False)
        except KozaError as error:
            raise KozaError(str(error).replace(str(Path(folder, out.name)), str(out))) from error
        for path in written.paths:
            refuse_foreign(out.with_name(path.name), path)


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


def _require_writable(outputs: list[Path], data: Any) -> None:
    from koza.data.sources import open_tables

    events = [path for table in open_tables(data) for path in table.files]
    for path in outputs:
        refuse_to_overwrite(events, [path])
        if [each.resolve() for each in outputs].count(path.resolve()) > 1:
            raise KozaError(f"{path}: is named for two purposes; write to another path")
        with rehearsed(path):
            pass
