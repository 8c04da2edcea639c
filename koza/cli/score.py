"""`koza score` applies a model to files of events."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import koza
from koza.cli.model_options import option_value, split_names, with_model_options
from koza.errors import KozaError, listing, refuse_unknown
from koza.spec.options import MODEL_OPTIONS


@with_model_options
def score(
    paths: Annotated[
        list[str],
        Argument(
            metavar="MODEL DATA...",
            help="A saved model, or one per fold; then x.csv, x.parquet or x.root:tree.",
        ),
    ],
    out: Annotated[
        str, Option("--out", "-o", help="The file to write, or a folder for one file per input.")
    ],
    keep: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Columns to copy to the output.")
    ] = None,
    fold_by: Annotated[str | None, Option(help="The event number that picks the fold.")] = None,
    set: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=1,2,...", help="Scan a parameter: one score for each value."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME:COLUMN=EXPRESSION,...",
            help="Add the score under a systematic variation, as in JESup:pt=pt_JESup.",
        ),
    ] = None,
    also: Annotated[
        list[str] | None,
        Option(metavar="NAME=MODEL,...", help="Add another model's score. Commas part its folds."),
    ] = None,
    also_option: Annotated[
        list[str] | None,
        Option(metavar="NAME:OPTION=VALUE", help="Give it an option, as in NAME:missing=none."),
    ] = None,
    friend: Annotated[
        list[str] | None,
        Option(metavar="DATA", help="A file with more columns for the same events."),
    ] = None,
    jobs: Annotated[int | None, Option(help="Share the work among so many processes.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the work on this Dask cluster.")
    ] = None,
    **options: Any,
) -> None:
    """Apply a model to files of events: one score per event, or per object if inputs are jagged."""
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
            set=_scans(set),
            vary=_variations(vary or []),
            also=_other_models(also, also_option or [], fold_by, options["allow_pickle"]),
            friend=friend,
            jobs=jobs,
            scheduler=scheduler,
            **options,
        )
    )


def _pairs(option: str, texts: Iterable[str] | None, example: str) -> Iterable[tuple[str, str]]:
    """Split each NAME=VALUE."""
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise KozaError(f"{option} cannot take {text!r}; write it as in {example}")
        if name in pairs:
            raise KozaError(f"{option} has {name!r} twice; give it once")
        pairs[name] = value
    return pairs.items()


def _grouped(option: str, texts: list[str], example: str) -> dict[str, list[str]]:
    """Collect the rest of each NAME:REST under its name."""
    groups: dict[str, list[str]] = {}
    for text in texts:
        name, colon, rest = text.partition(":")
        if not colon or "=" in name:
            raise KozaError(f"{option} cannot take {text!r}; write it as in {example}")
        groups.setdefault(name.strip(), []).append(rest)
    return groups


def _scans(texts: list[str] | None) -> dict[str, Any]:
    """Leave the numbers as text, for `koza.score` to check."""
    return {name: text.split(",") for name, text in _pairs("--set", texts, "mass=300,400")}


def _variations(texts: list[str]) -> dict[str, dict[str, str]]:
    example = "JESup:pt=pt_JESup"
    return {
        name: dict(_pairs(f"--vary {name}", split_names(",".join(group)), example))
        for name, group in _grouped("--vary", texts, example).items()
    }


def _other_models(
    texts: list[str] | None, option_texts: list[str], fold_by: str | None, allow_pickle: bool
) -> dict[str, Any]:
    """Load each model of --also, with the options that are its own."""
    from koza.scoring.models import as_other_model

    example = "NAME:missing=none"
    given = dict(_pairs("--also", texts, "name=model.xml"))
    groups = _grouped("--also-option", option_texts, example)
    refuse_unknown("model of --also", groups, given)
    models = {}
    for name, text in given.items():
        options: dict[str, Any] = {
            key.replace("-", "_"): option_value(key, value)
            for key, value in _pairs("--also-option", groups.get(name), example)
        }
        refuse_unknown("option", options, MODEL_OPTIONS.keys() - {"outputs", "allow_pickle"})
        source: str | list[str] = text
        if "," in text and not Path(text).exists():
            source, options["fold_by"] = text.split(","), fold_by
        with as_other_model(name):
            models[name] = koza.load(source, allow_pickle=allow_pickle, **options)
    return models


def _count_models(paths: list[str]) -> int:
    """Models lead, up to the first file of events. The suffix tells, unless it is ROOT's."""
    from koza import formats
    from koza.data.addresses import is_url
    from koza.data.location import Location
    from koza.spec.plugins import Candidate

    def is_model(path: Path) -> bool:
        claims = (each.recognises(Candidate(path)) for each in formats.table() if each.recognises)
        return path.is_file() and any(claims)

    for index, path in enumerate(paths[:-1]):
        if is_url(path):
            return index
        if (location := Location.find(path)) is None:
            continue
        # In the first place, reading a ROOT file as a model says best what is wrong with it.
        if not location.is_root or location.tree or (index and not is_model(Path(path))):
            return index
    return len(paths) - 1
