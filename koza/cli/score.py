"""`koza score` applies a model to files of events."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.model_options import split_names, with_model_options
from koza.errors import KozaError, listing


@with_model_options
def score(
    paths: Annotated[
        list[str],
        Argument(
            metavar="MODEL DATA...",
            help="A saved model, or one a fold; then x.csv, x.parquet or x.root:tree.",
        ),
    ],
    out: Annotated[
        str, Option("--out", "-o", help="The file to write, or a folder for one file an input.")
    ],
    keep: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Columns to copy to the output.")
    ] = None,
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
    jobs: Annotated[int | None, Option(help="Share the work among so many processes.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the work on this Dask cluster.")
    ] = None,
    **options: Any,
) -> None:
    """Apply a model to files of events."""
    if not (n_models := _count_models(paths)):
        raise KozaError("give the model first, and then the events: koza score MODEL DATA...")
    models, data = paths[:n_models], paths[n_models:]
    if n_models > 1 and fold_by is None:
        raise KozaError(
            f"{listing(models)} are no files of events that koza knows, so they count as models; "
            "several models need --fold-by"
        )
    print(
        koza.score(
            models if len(models) > 1 else models[0],
            data,
            out,
            keep=[name for names in keep or () if names for name in split_names(names)],
            fold_by=fold_by,
            jobs=jobs,
            scheduler=scheduler,
            **options,
        )
    )


def _count_models(paths: list[str]) -> int:
    """Models lead, up to the first file of events. The suffix tells, unless it is ROOT's."""
    from koza import formats
    from koza.data.location import Location
    from koza.spec.plugins import Candidate

    def is_model(path: Path) -> bool:
        claims = (each.recognises(Candidate(path)) for each in formats.table() if each.recognises)
        return path.is_file() and any(claims)

    for index, path in enumerate(paths[:-1]):
        if (location := Location.find(path)) is None:
            continue
        # In the first place, reading a ROOT file as a model says best what is wrong with it.
        if not location.is_root or location.tree or (index and not is_model(Path(path))):
            return index
    return len(paths) - 1
