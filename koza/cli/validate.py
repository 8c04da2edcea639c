"""`koza validate` compares a model with its converted file, or with stored scores."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import koza
from koza.cli.event_options import with_event_options
from koza.cli.model_options import split_names, with_model_options
from koza.errors import KozaError


@with_model_options
@with_event_options
def validate(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="MODEL... [FILE]",
            help="A saved model, or one per fold; then the converted file, unless with --against.",
        ),
    ],
    *,
    against: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Stored scores to compare with: a column for each output."),
    ] = None,
    tolerance: Annotated[
        float | None, Option(help="With --against, the difference to allow.")
    ] = None,
    cuts: Annotated[str | None, Option(help='A selection to beat, such as "pt > 25".')] = None,
    scorer: Annotated[str, Option(help="Of the file: auto, native or builtin.")] = "auto",
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write the report.")] = None,
    json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    format: Annotated[str | None, Option(help="The format, if not that of the suffix.")] = None,
    **options: Any,
) -> None:
    """Compare a model with its converted file, or with stored scores, event by event."""
    from koza.reporting.report import check_page_path

    models, file = (paths, None) if against else (paths[:-1], paths[-1])
    if not models:
        raise KozaError("give the converted file after the model, or stored scores with --against")
    if against and len(models) > 1 and not options["fold_by"]:
        raise KozaError("--against takes one model and no converted file, or folds with --fold-by")
    if report:
        check_page_path(report)
    found = koza.validate(
        models if len(models) > 1 else models[0],
        file,
        scorer=scorer,
        against=split_names(against) if against else None,
        tolerance=tolerance,
        format=format,
        cuts=cuts,
        **options,
    )
    print(found.to_json() if json else found)
    if report:
        found.save(report)
    if not found.passed:
        raise Exit(1)
