"""These functions turn whatever a user calls a model into a source, with the options applied."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from koza import formats, frameworks
from koza.errors import KozaError, naming
from koza.formats import Format
from koza.model import Model, Source
from koza.model.rewrites.composition import simplify
from koza.sources.adjusting import apply_options
from koza.spec.options import SOURCE_OPTIONS, Options
from koza.spec.plugins import Candidate
from koza.spec.root_files import is_root_file, refuse_contents

_PICKLE_NAME = r"\.(pkl|pickle|joblib)(\.(gz|bz2|xz|z))?$"
_PICKLE_OPENING = rb"^(\x80[\x02-\x05]|x[\x01\x5e\x9c\xda])"  # plain, or packed by joblib


def read_source(model: Any, options: Options, *, has_labels: bool = False) -> Source:
    if not isinstance(model, str | PathLike):
        return _adjusted(read_object(model, options), options, has_labels)
    with naming(Path(model)):
        return _adjusted(_read_file(Candidate(Path(model)), options), options, has_labels)


def read_object(model: Any, options: Options) -> Source:
    if isinstance(model, Model):
        _refuse_unused(options, (), "a loaded model")
        return Source(model, has_chosen_signal=True)
    if (framework := frameworks.for_object(model)) is None or framework.read is None:
        known = ", ".join(each.description or each.name for each in frameworks.table() if each.read)
        raise KozaError(
            f"a {type(model).__name__} is not a model that koza supports: it takes fitted models "
            f"of {known}, and paths to saved ones"
        )
    followed = set(framework.options)

    def read_inner(inner: Any, options: Options) -> Source:
        followed.update(SOURCE_OPTIONS)  # the inner model answers for them
        return read_object(inner, options)

    source = framework.read(model, options, read_inner)
    _refuse_unused(options, followed, f"a {type(model).__name__}")
    return replace(source, live=True)


def _adjusted(source: Source, options: Options, has_labels: bool) -> Source:
    if (scaler := options.scaler) is not None:
        if isinstance(scaler, str | PathLike):
            with naming(scaler):
                scaler = _unpickle(Path(scaler), options)
        if (framework := frameworks.for_object(scaler)) is None or framework.prepend is None:
            raise KozaError(
                f"scaler= takes a fitted scikit-learn transformer, not a {type(scaler).__name__}"
            )
        source = framework.prepend(scaler, source, options)
    source = replace(
        source, model=simplify(source.model), unreduced=source.unreduced or source.model
    )
    return apply_options(source, options, has_labels=has_labels)


def _read_file(file: Candidate, options: Options) -> Source:
    """Try all who claim the file, since one of them may be mistaken."""
    if not file.opening and not file.path.is_dir():
        raise KozaError("the file is empty")
    readers: dict[str, tuple[Callable[[Path, Options], Source], Collection[str]]] = {}
    for each in frameworks.table():
        if each.read_file and each.recognises and each.recognises(file):
            readers[each.description or each.name] = each.read_file, each.options
    for format in formats.table():
        if format.claims(file):
            readers[format.name] = partial(_read_format, format), format.options
    is_named_a_pickle = re.search(_PICKLE_NAME, file.path.name.lower())
    if not readers and (is_named_a_pickle or file.shows(_PICKLE_OPENING)):
        return read_object(_unpickle(file.path, options), options)

    refusals = {}
    for name, (read, followed) in readers.items():
        try:
            source = read(file.path, options)
        except KozaError as refusal:
            if len(readers) == 1:
                raise
            refusals[name] = (
                str(refusal).removeprefix(f"{file.path}: ").removeprefix(f"read as {name}: ")
            )
        else:
            _refuse_unused(options, followed, f"this {name} file")
            return source
    if refusals:
        raise KozaError("; ".join(f"read as {name}: {why}" for name, why in refusals.items()))
    if is_root_file(file):
        refuse_contents(file.path)
    known = [each.description or each.name for each in frameworks.table() if each.read_file]
    known += [format.name for format in formats.table() if format.read or format.read_source]
    raise KozaError(
        f"holds no model that koza recognises, or is damaged; koza reads {', '.join(known)} and "
        "pickles"
    )


def _read_format(format: Format, path: Path, options: Options) -> Source:
    if format.read_source:
        return format.read_source(path, options)
    if format.read is None:
        raise KozaError(f"koza writes {format.name} files, but does not read them")
    native = format.native and partial(format.native, path)
    return Source(format.read(path), native, has_chosen_signal=True)


def _refuse_unused(options: Options, followed: Collection[str], subject: str) -> None:
    for name in SOURCE_OPTIONS:
        if getattr(options, name) is not None and name not in followed:
            raise KozaError(f"{name}= means nothing for {subject}; leave it out")


def _unpickle(path: Path, options: Options) -> Any:
    if not options.allow_pickle:
        raise KozaError(
            "a pickle runs code when it is loaded; if you trust this one, pass allow_pickle=True "
            "(--allow-pickle)"
        )
    import joblib  # reads plain pickles too

    try:
        return joblib.load(path)
    except Exception as error:  # a pickle can raise anything
        raise KozaError(f"the pickle cannot be loaded: {error!r}") from error
