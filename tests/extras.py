"""Converts one model with an extra, and does what the extra is for. installation.sh runs it.

extras.py         lists the extras that users install
extras.py EXTRA   uses one of them
"""

import sys
from importlib.metadata import metadata
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

import koza
from koza.data import read_events, write_events
from koza.demo import generated_jets

FOR_DEVELOPERS = {"all", "bench", "docs", "test"}
NAMES = ["pt", "eta"]
JETS, IS_B = generated_jets(300)
X = (JETS[:, :2] / [100, 1]).astype(np.float32)
EVENTS = {"pt": X[:, 0], "eta": X[:, 1], "is_b": IS_B}


def convert(model, path="model.h", **options):
    assert koza.convert(model, path, NAMES, **options).checks[0].comparison.passed
    return path


def network_file(path="network.xml"):
    return convert(koza.train(EVENTS, "is_b ~ *", [4], verbose=False), path)


def require_scored(events, **options):
    output = Path(mkdtemp(dir="."), "scores.root")
    koza.score(model := network_file(), events, output, **options)
    assert np.array_equal(read_events(output)["score"], koza.load(model).predict(X)[:, 0])


def use_sklearn():
    from sklearn.ensemble import GradientBoostingClassifier

    convert(GradientBoostingClassifier(n_estimators=5).fit(X, IS_B))


def use_xgboost():
    import xgboost

    convert(xgboost.train({}, xgboost.DMatrix(X, IS_B), 5), missing=np.nan)


def use_lightgbm():
    import lightgbm

    convert(lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, IS_B), 5))


def use_catboost():
    import catboost

    convert(catboost.CatBoostClassifier(iterations=5, silent=True).fit(X, IS_B))


def use_keras():
    import keras

    keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, "sigmoid")]).save("model.keras")
    convert("model.keras")


def use_torch():
    import torch

    convert(torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Sigmoid()).eval())


def use_tensorflow():
    import tensorflow as tf

    module = tf.Module()
    module.score = tf.function(lambda x: tf.sigmoid(x @ tf.constant([[1.0], [2.0]])))
    signature = module.score.get_concrete_function(tf.TensorSpec([None, 2]))
    tf.saved_model.save(module, "saved_model", signatures=signature)
    convert("saved_model")


def use_onnx():
    convert(network_file("network.onnx"))


def use_tables():
    for path in ("events.csv", "events.parquet"):
        write_events(path, EVENTS)
        require_scored(path)


def use_hdf5():
    import h5py

    with h5py.File("events.h5", "w") as file:
        file["jets"] = np.rec.fromarrays(EVENTS.values(), names=list(EVENTS))
    require_scored("events.h5:jets")


def use_report():
    koza.report(network_file(), EVENTS, "is_b").save("note.html")


def use_dask():
    write_events("events.root:jets", EVENTS)
    require_scored("events.root", jobs=2)


def use_remote():
    import fsspec

    network_file()
    assert all(map(fsspec.get_filesystem_class, ("root", "https")))


def use_conda():
    from koza.scorers import conda

    network_file()
    assert "KOZA_CACHE" in conda.activated(conda.install("zlib", ["zlib"]))


if __name__ == "__main__":  # Dask's workers import this file
    if len(sys.argv) > 1:
        globals()[f"use_{sys.argv[1]}"]()
    else:
        print(*sorted(set(metadata("koza-hep").get_all("Provides-Extra")) - FOR_DEVELOPERS))
