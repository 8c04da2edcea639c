"""Train a Keras network of tanh layers, write it for AGILEPack, and validate the file.

AGILEPack has no tanh, so koza rewrites each one exactly as a sigmoid. With KOZA_AGILEPACK set to a
build of AGILEPack, the validation scores the file with the real library.
"""

import keras
from events import from_command_line
from sklearn.model_selection import train_test_split

import koza

sample = from_command_line(__doc__)
X_train, X_test, y_train, y_test = train_test_split(sample.events, sample.is_signal, random_state=0)

keras.utils.set_random_seed(0)
scaling = keras.layers.Normalization()
scaling.adapt(X_train)
width, n_epochs = (16, 2) if sample.is_small else (300, 10)
network = keras.Sequential(
    [
        keras.Input(X_train.shape[1:]),
        scaling,
        *(keras.layers.Dense(width, activation="tanh") for _ in range(4)),
        keras.layers.Dense(1, activation="sigmoid"),
    ]
)
network.compile("adam", "binary_crossentropy")
network.fit(X_train, y_train, batch_size=128, epochs=n_epochs, verbose=2)

names = {"variables": sample.variables, "outputs": ["signal"]}
summary = koza.convert(network, "network.yaml", **names)
report = koza.validate(network, summary.path, X_test, y_test, **names)
print(summary, report, sep="\n\n")
raise SystemExit(0 if report.passed else 1)
