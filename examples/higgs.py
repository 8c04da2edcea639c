"""The deep HIGGS network, trained by koza and by Keras, written for AGILEPack and compared.

The network and its settings follow Baldi, Sadowski and Whiteson, Nature Communications 5, 4308
(2014), whose UCI HIGGS data set it is made for. Their AUC of 0.87 took 11 million events; this
prints what it reaches on the events that it is given. Without any, it runs on generated toys.
"""

import argparse

import keras
import numpy as np
from matplotlib.figure import Figure

import koza
from koza.data import Labelled, read_matrix
from koza.training import SGD, Dense, Normal, Output

NAMES = [
    *("lepton_pT", "lepton_eta", "lepton_phi", "missing_energy_magnitude", "missing_energy_phi"),
    *(f"jet{n}_{part}" for n in range(1, 5) for part in ("pt", "eta", "phi", "btag")),
    *("m_jj", "m_jjj", "m_lv", "m_jlv", "m_bb", "m_wbb", "m_wwbb"),
]
FIRST_SD, LATER_SD = 0.1, 0.05
BATCH, RATE, RATE_DECAY, MOMENTUM, WEIGHT_DECAY = 100, 0.05, 0.02, 0.9, 1e-5
HELD_OUT, PATIENCE = 0.1, 10


def read_table(path: str | None, count: int | None) -> np.ndarray:
    """The label and the 28 inputs of each event, as the UCI file has them."""
    if path is None:
        table = np.random.default_rng(0).gamma(4, 0.25, (count or 20_000, 29)).astype(np.float32)
        table[:, 0] = np.arange(len(table)) % 2
        table[:, -7:] += 0.2 * table[:, :1]
        table[:, [1 + i for i, name in enumerate(NAMES) if name.endswith(("eta", "phi"))]] -= 1
    elif path.endswith(".root"):
        trees = Labelled(f"{path}:sig_tree", f"{path}:bkg_tree")
        table = read_matrix(trees, ["label", *NAMES])
    else:
        table = np.loadtxt(path, np.float32, delimiter=",", max_rows=count)
    np.random.default_rng(1).shuffle(table)
    return table[:count]


def with_koza(table: np.ndarray, epochs: int) -> koza.Network:
    is_positive = table[:, 1:].min(axis=0) >= 0
    return koza.train(
        dict(zip(["signal", *NAMES], table.T, strict=True)),
        "signal ~ *",
        [
            Dense(300, "tanh", inputs=28, init=Normal(FIRST_SD)),
            *[Dense(300, "tanh", init=Normal(LATER_SD))] * 3,
            Output(1, init=Normal(LATER_SD)),
        ],
        scaling=dict(zip(NAMES, np.where(is_positive, "minmax", "standard"), strict=True)),
        optimiser=SGD(
            RATE, momentum=MOMENTUM, learning_rate_decay=RATE_DECAY, weight_decay=WEIGHT_DECAY
        ),
        batch_size=BATCH,
        epochs=epochs,
        held_out=HELD_OUT,
        patience=PATIENCE,
    )


def with_keras(table: np.ndarray, epochs: int, scaled_like: koza.Network) -> keras.Model:
    def dense(units: int, activation: str, sd: float) -> keras.Layer:
        return keras.layers.Dense(
            units,
            activation,
            kernel_initializer=keras.initializers.RandomNormal(stddev=sd),
            kernel_regularizer=keras.regularizers.L2(WEIGHT_DECAY / 2),
        )

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((28,)),
            keras.layers.Normalization(mean=scaled_like.shift, variance=scaled_like.scale**-2),
            *(dense(300, "tanh", sd) for sd in (FIRST_SD, LATER_SD, LATER_SD, LATER_SD)),
            dense(1, "sigmoid", LATER_SD),
        ]
    )
    model.compile(keras.optimizers.SGD(RATE, MOMENTUM), "binary_crossentropy")
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: RATE * (1 - RATE_DECAY) ** epoch),
        keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True),
    ]
    X, y = table[:, 1:], table[:, 0]
    model.fit(X, y, BATCH, epochs, verbose=2, callbacks=callbacks, validation_split=HELD_OUT)
    return model


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "events", nargs="?", help="UCI's HIGGS.csv(.gz), or a ROOT file with sig_tree and bkg_tree"
)
parser.add_argument("--small", action="store_true", help="few events and epochs, for a quick run")
given = parser.parse_args()
epochs = 3 if given.small else 200

table = read_table(given.events, 4000 if given.small else None)
test, training = np.split(table, [min(len(table) // 4, 500_000)])
network = with_koza(training, epochs)
models = {"koza": network, "keras": with_keras(training, epochs, network)}

figure = Figure(layout="constrained")
axes = figure.add_subplot(xlabel="signal efficiency", ylabel="background rejection")
passed = True
for name, model in models.items():
    summary = koza.convert(model, f"higgs_{name}.yaml", NAMES, outputs=["signal"])
    report = koza.validate(model, summary.path, test[:20_000, 1:], variables=NAMES)
    roc = koza.roc_curve(test[:, 0], koza.load(summary.path).predict(test[:, 1:]))
    axes.plot(roc.signal_efficiency, 1 - roc.background_efficiency, label=f"{name}: {roc.auc:.4f}")
    print(f"\n{report}\n\n{name}: AUC {roc.auc:.4f} on {len(test):,} unseen events")
    passed &= report.passed
axes.legend(title="AUC")
figure.savefig("higgs_roc.png", dpi=150)
raise SystemExit(0 if passed else 1)
