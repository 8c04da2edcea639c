"""`koza report` makes the page and the plots that a note gives about a model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.event_options import numbers, with_event_options
from koza.cli.model_options import with_model_options
from koza.errors import KozaError
from koza.reporting.limits import MAX_DRAWN_INPUTS


@with_model_options
@with_event_options
def report(
    models: Annotated[
        list[Path], Argument(metavar="MODEL", help="A saved model, or one per fold.")
    ],
    *,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="OUT.html", help="Write the page.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each plot as PDF and PNG.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    yields: Annotated[
        str | None,
        Option(metavar="S,B", help="The expected events before any cut, if not the weights' sums."),
    ] = None,
    max_inputs: Annotated[int, Option(help="Draw so many of the inputs.")] = MAX_DRAWN_INPUTS,
    experiment: Annotated[
        str | None, Option(help="The plots' style and label: ATLAS, CMS, LHCb, ALICE or DUNE.")
    ] = None,
    status: Annotated[
        str | None, Option(help='The words after its name, such as "Simulation Internal".')
    ] = None,
    conditions: Annotated[
        str | None, Option(help='The words at the top right, such as "13 TeV".')
    ] = None,
    **options: Any,
) -> None:
    """Show how well a model does: inputs, correlations, ranking, ROCs, scores and significance."""
    if options["X"] is None:
        raise KozaError("a report needs labelled events; give --events and --label")
    found = koza.report(
        models if len(models) > 1 else models[0],
        out=out,
        yields=numbers("--yields", yields, "50,1200") if yields else None,
        max_inputs=max_inputs,
        experiment=experiment,
        status=status,
        conditions=conditions,
        **options,
    )
    if plots:
        found.save_plots(plots)
    print(found.to_json() if json else found)
