"""Keras saves an archive, an HDF5 file, or JSON plus weights. Their content tells them apart."""

import zipfile
import zlib
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from koza.common.files import read_bytes
from koza.errors import KozaError, naming
from koza.frameworks.keras import hdf5
from koza.frameworks.keras.architecture import read_architecture, refuse_unsupported
from koza.frameworks.keras.building import require_supported, to_graph
from koza.frameworks.keras.layouts import stored_weights
from koza.frameworks.keras.limits import MAX_CONFIG_BYTES
from koza.frameworks.keras.original import load_in_keras
from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.scoring import keras_scorer
from koza.model import Scorer, Source
from koza.model.rewrites.composition import simplify
from koza.spec import json_values
from koza.spec.fields import Field
from koza.spec.options import Options


class _Saved(NamedTuple):
    model: Field
    version: str
    weights: hdf5.Contents | None
    backend: str = ""


def read_file(path: Path, options: Options) -> Source:
    try:
        return _read(path, options)
    except RecursionError:
        raise KozaError("is nested too deeply to be a model") from None


def _read(path: Path, options: Options) -> Source:
    saved = _open(path)
    weights_file = None if options.weights_file is None else Path(options.weights_file)
    if saved.weights and weights_file:
        raise KozaError("holds its own weights; weights_file= goes with an architecture in JSON")
    release = Release.of(saved.model.value, saved.version, saved.backend == "theano")
    architecture = read_architecture(saved.model, release)
    require_supported(architecture, options)

    with naming(weights_file) if weights_file else nullcontext():
        contents = hdf5.read(read_bytes(weights_file)) if weights_file else saved.weights
        if contents is None:
            raise KozaError("holds no weights; name their file with weights_file= (--weights-file)")
        try:
            stored = stored_weights(contents, architecture)
        except KozaError:
            refuse_unsupported(architecture.walk())  # those of other heads may have weights
            raise
    graph, heads = to_graph(architecture, stored, release, options)

    def original() -> Scorer:
        model, version = load_in_keras(path, weights_file, saved.model, architecture, release)
        return keras_scorer(model, version, architecture, graph, heads)

    return Source(simplify(graph), original)


def _open(path: Path) -> _Saved:
    content = read_bytes(path)
    if content.startswith(b"PK"):
        return _from_archive(content)
    if content.startswith(hdf5.SIGNATURE):
        return _from_hdf5(content)
    if path.suffix.lower() in (".keras", ".h5", ".hdf5"):
        raise KozaError("is neither a Keras archive nor an HDF5 file")
    model = _configuration(content)
    version, backend = (model[k].text() if k in model else "" for k in ("keras_version", "backend"))
    return _Saved(model, version, None, backend)


def _from_archive(content: bytes) -> _Saved:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            metadata = json_values.parse(_member(archive, "metadata.json", MAX_CONFIG_BYTES))
            model = json_values.parse(_member(archive, "config.json", MAX_CONFIG_BYTES))
            weights = _member(archive, "model.weights.h5", hdf5.unpacked_limit(content))
    # The last two are how zipfile reports encryption, unknown features and wild offsets.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise KozaError(f"the archive is damaged or cut short: {error}") from error
    return _Saved(model, metadata["keras_version"].text(), hdf5.read(weights))


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise KozaError(f"the archive has no {name}")
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise KozaError(f"{name} is compressed in a way that Keras does not use")
    if member.file_size > limit:
        raise KozaError(f"{name} unpacks to more than koza's limit of {limit >> 20} MiB")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _from_hdf5(content: bytes) -> _Saved:
    contents = hdf5.read(content)
    if not (config := contents.text("/model_config")):
        raise KozaError(
            "holds no Keras model; if these are weights alone, give the architecture's JSON file "
            "as the model, and this one as weights_file= (--weights-file)"
        )
    version, backend = contents.text("/keras_version"), contents.text("/backend")
    return _Saved(_configuration(config), version, contents, backend)


def _configuration(text: bytes | str) -> Field:
    if len(text) > MAX_CONFIG_BYTES:
        raise KozaError(f"the architecture exceeds koza's limit of {MAX_CONFIG_BYTES >> 20} MiB")
    return json_values.parse(text)
