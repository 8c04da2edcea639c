"""The main job on real events: two BDTs in real TMVA, and the all-tanh HIGGS network as AGILE.

The folder holds events/higgs.root, with the trees sig_tree and bkg_tree. Half of the events train
each model; all of them, and the probe events, are compared.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import keras
import numpy as np
from common import Table, folder_argument, higgs_events
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

import koza


def higgs_network(events: np.ndarray, labels: np.ndarray) -> keras.Model:
    keras.utils.set_random_seed(0)
    scaling = keras.layers.Normalization()
    scaling.adapt(events)
    hidden = [keras.layers.Dense(300, "tanh") for _ in range(4)]
    network = keras.Sequential(
        [keras.Input(events.shape[1:]), scaling, *hidden, keras.layers.Dense(1, "sigmoid")]
    )
    network.compile(keras.optimizers.SGD(0.05, momentum=0.9), "binary_crossentropy")
    network.fit(events, labels, batch_size=100, epochs=10, verbose=0)
    return network


events, labels, names = higgs_events(folder_argument(__doc__))
X, y = events[::2], labels[::2]
adaboost = AdaBoostClassifier(
    DecisionTreeClassifier(max_depth=3), n_estimators=800, learning_rate=0.5, random_state=0
)
gradient = GradientBoostingClassifier(n_estimators=200, max_depth=4, random_state=0)
jobs = [
    ("AdaBoost, 800 trees of depth 3", adaboost.fit(X, 2 * y - 1), "adaboost.xml", "native"),
    ("gradient boosting, 200 trees of depth 4", gradient.fit(X, y), "gradient.xml", "native"),
    # Real AGILEPack scores it if KOZA_AGILEPACK names a build.
    ("Keras 28-300-300-300-300-1, tanh", higgs_network(X, y), "network.yaml", "auto"),
]
table = Table()
with TemporaryDirectory() as folder:
    for title, model, file, scorer in jobs:
        path = koza.convert(model, Path(folder, file), names).path
        table.add_report(title, koza.validate(model, path, events, scorer=scorer, variables=names))
raise SystemExit(table.close())
