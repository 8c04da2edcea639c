"""From whatever a user calls a model to a neutral one, with the user's options applied."""

import re
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from koza import formats
from koza.adjusting import apply_options
from koza.errors import KozaError, naming
from koza.files import reading
from koza.model import Model, Source
from koza.options import Options
from koza.validation.check import with_reference

# By the package that defines an object's class. Each module has `read(model, options)`.
_LIVE_READERS = {
    "xgboost": "koza.readers.xgboost",
    "lightgbm": "koza.readers.lightgbm",
    "keras": "koza.readers.keras",
    "tf_keras": "koza.readers.keras",
    "sklearn": "koza.readers.sklearn",
}


class _SavedForm(NamedTuple):
    """Files of a framework, whose module has `read_file(path, options)`."""

    module: str
    suffixes: tuple[str, ...]
    opening: bytes  # a pattern that tells its files from others, whatever their suffix


# JSON, UBJSON, and the old binary form, which the reader refuses by name.
_XGBOOST_OPENING = rb'"learner"\s*:\s*\{|^\{(L\0{7}|[iU])\x07learner|^binf|\0{7}(gbtree|dart)'
_SAVED_FORMS = (
    _SavedForm("koza.readers.xgboost", (".ubj",), _XGBOOST_OPENING),
    _SavedForm("koza.readers.lightgbm", (), rb"^(\xef\xbb\xbf)?\s*tree\s+version="),
    _SavedForm("koza.readers.keras", (".keras", ".h5", ".hdf5"), rb'"class_name"\s*:|^\x89HDF'),
)
_PICKLE_NAME = r"\.(pkl|pickle|joblib)(\.(gz|bz2|xz|z))?$"
_PICKLE_OPENING = rb"\x80[\x02-\x05]|x[\x01\x5e\x9c\xda]"  # plain, or packed by joblib's default
_OPENING_BYTES = 4096


def load(model: Any, **options: Any) -> Model:
    """The `Forest` or `Network` of a fitted object or a saved file.

    `options` are those of `koza.options.Options`. A fitted object is asked for its own scores on a
    few events, and refused if koza's differ.
    """
    source = read_source(model, Options.parse(options))
    return with_reference(source) if source.live else source.model


def read_source(model: Any, options: Options, *, has_labels: bool = False) -> Source:
    if not isinstance(model, str | PathLike):
        return apply_options(read_object(model, options), options, has_labels=has_labels)
    path = Path(model)
    with naming(path):
        return apply_options(_read_file(path, options), options, has_labels=has_labels)


def read_object(model: Any, options: Options) -> Source:
    if isinstance(model, Model):
        return Source(model, is_settled=True)
    packages = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    for package, module in _LIVE_READERS.items():
        if package in packages:
            # Pipelines and searches hold models of any framework, so they read on through here.
            inner = {"read_inner": read_object} if package == "sklearn" else {}
            return replace(import_module(module).read(model, options, **inner), live=True)
    raise KozaError(
        f"a {type(model).__name__} is not a model that koza supports: it takes fitted "
        "scikit-learn, XGBoost, LightGBM and Keras models, and paths to saved ones"
    )


def _read_file(path: Path, options: Options) -> Source:
    if (path / "saved_model.pb").exists():
        raise KozaError(
            "a SavedModel folder holds a program, not layers; load it in the Keras that wrote it, "
            'and save it again with model.save("model.h5") or model.save("model.keras")'
        )
    with reading(path), path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if not opening:
        raise KozaError("the file is empty")
    suffix = path.suffix.lower()
    if re.search(_PICKLE_NAME, path.name.lower()) or re.match(_PICKLE_OPENING, opening):
        return read_object(_unpickle(path, options), options)
    claimants = [form for form in _SAVED_FORMS if suffix in form.suffixes]
    for form in claimants or [form for form in _SAVED_FORMS if re.search(form.opening, opening)]:
        return import_module(form.module).read_file(path, options)
    return _read_format(path)


def _read_format(path: Path) -> Source:
    name = path.name.lower().removesuffix(".gz")
    for format in formats.table():
        if name.endswith(format.suffixes):
            if format.read is None:
                raise KozaError(f"koza writes {format.name} files, but does not read them")
            native = format.native and partial(format.native, path)
            return Source(format.read(path), native, is_settled=True)
    raise KozaError(
        f"unknown suffix {path.suffix!r}, and the content is not that of an XGBoost (JSON or "
        "UBJSON), LightGBM or Keras file"
    )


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
