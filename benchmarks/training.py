"""koza's trainer beside Keras, scikit-learn and AGILEPack, on the HIGGS events.

Every AUC is on 5,000 events that no trainer has seen, and is the mean over the seeds.

Keras     Both start from the same weights, on the same scaled events, with the same batch size,
          optimiser and epochs, and hold nothing out. They take turns, and the best time counts.
          koza's time is the whole `koza.train` call. Keras's is `fit` alone, after a first one has
          traced it, with `steps_per_execution`; of plain and XLA, the faster counts.
          The small network takes 8 of the inputs. Above 15,000, events repeat with 2% of noise.
Products  The wide network's matrix products, at the best rate of one core times the cores.
sklearn   koza's defaults against `MLPClassifier` with scaled inputs and early stopping.
AGILEPack Only where KOZA_AGILEPACK names a build, which should be optimised. It trains the small
          network an event at a time, at several learning rates. The AUC to reach is 0.005 below
          its best, and its quickest run to there counts. koza gets as many epochs as it needs.
Memory    The growth of the peak resident size, in a process that reads a ROOT file and trains.
"""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.data import write_events
from koza.formats.agile.native import AGILEPACK
from koza.scorers.process import compiler
from koza.training import SGD, Adam, Dense, Normal, Output, Trainer

SMALL = [17, 12, 5, 3]
SEEDS = range(8)


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def events(self) -> dict[str, np.ndarray]:
        return {**{f"x{i}": column for i, column in enumerate(self.X.T)}, "y": self.y}

    def auc(self, predict: Callable[[np.ndarray], Any]) -> float:
        return koza.roc_curve(self.y_test, predict(self.X_test)).auc

    def enlarged(self, count: int) -> "Task":
        table = varied(np.column_stack([self.X, self.y]), count)
        return self._replace(X=table[:, :-1], y=table[:, -1].round())

    def scaled(self) -> "Task":
        mean, sd = self.X.mean(axis=0), self.X.std(axis=0)
        return self._replace(X=(self.X - mean) / sd, X_test=(self.X_test - mean) / sd)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def keras_twin(network: koza.Network, optimiser: SGD | Adam, steps: int, with_xla: bool) -> Any:
    import keras

    layers = [keras.layers.Dense(each.n_outputs, str(each.activation)) for each in network.layers]
    model = keras.Sequential([keras.Input((network.n_inputs,)), *layers])
    momentum = {"momentum": optimiser.momentum} if isinstance(optimiser, SGD) else {}
    twin = getattr(keras.optimizers, type(optimiser).__name__)(optimiser.learning_rate, **momentum)
    model.compile(twin, "binary_crossentropy", steps_per_execution=steps, jit_compile=with_xla)
    return model


def restart(model: Any, network: koza.Network) -> None:
    model.set_weights([part for each in network.layers for part in (each.weights.T, each.bias)])
    for variable in model.optimizer.variables:
        if variable.name != "learning_rate":
            variable.assign(np.zeros(variable.shape))


def beside_keras(
    job: str, task: Task, layers: Any, optimiser: SGD | Adam, batch: int, epochs: int, goal: float
) -> None:
    task = task.scaled()
    arguments = task.events, "y ~ *", layers
    settings = {"optimiser": optimiser, "batch_size": batch, "held_out": 0, "verbose": False}
    starts = [Trainer(*arguments, seed=seed, **settings).network() for seed in SEEDS]
    steps = len(task.X) // batch
    twins = [keras_twin(starts[0], optimiser, steps, with_xla) for with_xla in (False, True)]
    fits = {i: partial(m.fit, task.X, task.y, batch, verbose=0) for i, m in enumerate(twins)}
    trial = best_times(fits, repeats=3)
    model = twins[faster := min(trial, key=trial.get)]
    ours, theirs = [], []
    for seed, start in zip(SEEDS, starts, strict=True):
        seconds, network = timed(
            partial(koza.train, *arguments, seed=seed, epochs=epochs, **settings)
        )
        ours.append((seconds, task.auc(network.predict)))
        restart(model, start)
        # Keras shuffles alike in every fit, and the luck of one order is worth 0.005 of AUC.
        order = np.random.default_rng(seed).permutation(len(task.X))
        fit = partial(model.fit, task.X[order], task.y[order], batch, epochs, verbose=0)
        theirs.append((timed(fit)[0], task.auc(model)))
    rate, peer_rate = (epochs * len(task.X) / min(runs)[0] for runs in (ours, theirs))
    peer, ratio = "Keras with XLA" if faster else "Keras", rate / peer_rate
    job = f"{job}, batch {batch}, {type(optimiser).__name__}"
    cells = f"{rate:,.0f} events/s", f"{peer}: {peer_rate:,.0f}", f"{ratio:.1f}×", f"{goal}×"
    row(job, *cells, met=ratio >= goal)
    auc_row("its AUC", np.mean(ours, axis=0)[1], peer, np.mean(theirs, axis=0)[1], slack=0.005)


def products_alone(layers: list[Dense], task: Task) -> None:
    """A bound on any trainer that multiplies in float32."""
    widths = [task.X.shape[1], *(layer.units for layer in layers[:-1]), 1]
    weights = [below * above for below, above in pairwise(widths)]
    square = np.ones((1920, 1920), np.float32)
    with threadpool_limits(1):
        seconds = best_times({"": lambda: square @ square})[""]
    rate = len(os.sched_getaffinity(0)) * len(square) ** 3 / seconds
    row("its matrix products alone", f"{rate / (3 * sum(weights) - weights[0]):,.0f} events/s")


def auc_row(job: str, ours: float, peer: str, theirs: float, slack: float) -> None:
    cells = f"{ours:.4f}", f"{peer}: {theirs:.4f}", f"{ours - theirs:+.4f}", f"≥ {0 - slack:g}"
    row(job, *cells, met=ours >= theirs - slack)


def beside_sklearn(task: Task) -> None:
    from sklearn.neural_network import MLPClassifier

    ours, theirs, scaled = [], [], task.scaled()
    for seed in SEEDS:
        network = koza.train(task.events, "y ~ *", SMALL, seed=seed, verbose=False)
        ours.append(task.auc(network.predict))
        peer = MLPClassifier(SMALL, early_stopping=True, random_state=seed).fit(scaled.X, scaled.y)
        theirs.append(scaled.auc(lambda X, peer=peer: peer.predict_proba(X)[:, 1]))
    auc_row("AUC at the defaults", np.mean(ours), "MLPClassifier", np.mean(theirs), slack=0)


def agilepack_epochs(task: Task, folder: Path) -> list[tuple[float, float, float]]:
    """For each epoch of each run: the seconds up to it, its AUC, and its events a second."""
    program, events = folder / "train", folder / "events.csv"
    source = Path(__file__).with_name("agilepack_training.cpp")
    subprocess.run([*compiler(), source, *AGILEPACK.flags(), "-O2", "-o", program], check=True)
    write_events(events, task.events)
    found = []
    for rate in ("0.003", "0.01", "0.03", "0.1"):
        command = [program, events, rate, "30"]
        lines = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.split()
        for epoch, seconds in enumerate(map(float, lines), 1):
            auc = task.auc(koza.load(folder / f"{epoch}.yaml").predict)
            found.append((seconds, auc, epoch * len(task.X) / seconds))
    return found


def beside_agilepack(task: Task, folder: Path) -> None:
    train = partial(koza.train, task.events, "y ~ *", SMALL, verbose=False)
    alike = {"activation": "sigmoid", "optimiser": SGD(0.03, momentum=0.5), "pretrain_epochs": 0}
    single = partial(train, batch_size=1, epochs=3, held_out=0, **alike)
    rate = 3 * len(task.X) / best_times({"koza": single}, repeats=2)["koza"]
    job = "small network, batch 1, SGD"
    if not os.environ.get(AGILEPACK.variable):
        row(job, f"{rate:,.0f} events/s", f"AGILEPack: set {AGILEPACK.variable}")
        return
    epochs = agilepack_epochs(task, folder)
    _, best_auc, peer_rate = np.max(epochs, axis=0)
    row(job, f"{rate:,.0f} events/s", f"AGILEPack: {peer_rate:,.0f}", f"{rate / peer_rate:.2f}×")
    wanted = best_auc - 0.005
    theirs = min(seconds for seconds, auc, _ in epochs if auc >= wanted)
    job = f"time to an AUC of {wanted:.4f}, at the defaults"
    for count in range(1, 60):
        if task.auc(train(epochs=count).predict) >= wanted:
            compare(job, best_times({"": partial(train, epochs=count)})[""], "AGILEPack", theirs)
            return
    row(job, "not reached", f"AGILEPack: {duration(theirs)}", met=False)


def peak_growth(path: Path) -> int:
    """Bytes. A first, tiny run has loaded all the code."""
    train = partial(koza.train, path, "y ~ *", SMALL, epochs=1, pretrain_epochs=1, verbose=False)
    train(count=5000)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    train()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) << 10


def memory(task: Task, folder: Path, count: int = 2_000_000) -> None:
    events, path = task.enlarged(count).events, folder / "events.root"
    write_events(path, events)
    # A child of a fork server does not inherit this process's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as child:
        growth = child.submit(peak_growth, path).result()
    size = 4 * count * len(events)
    job = f"peak memory, {count:,} events of {len(events)} columns"
    cells = f"{growth / 1e6:.0f} MB", f"as float32: {size / 1e6:.0f} MB", f"{growth / size:.2f}×"
    row(job, *cells, "under 2×", met=growth < 2 * size)


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    X, y, _ = higgs(cases_folder(__doc__))
    full = Task(X[5000:], y[5000:].astype(np.float32), X[:5000], y[:5000])
    few = full._replace(X=full.X[:, -8:], X_test=full.X_test[:, -8:])
    small = [Dense(width) for width in SMALL]
    deep = [Dense(300, init=Normal(sd)) for sd in (0.1, 0.05, 0.05, 0.05)]
    deep.append(Output(init=Normal(0.05)))

    heading("Training")
    for batch, epochs in ((32, 3), (256, 16)):
        # The same rate for each event. A higher one scatters the last step's AUC by about 0.005.
        for optimiser in (SGD(0.02 * batch / 256), Adam(0.002)):
            beside_keras("8-17-12-5-3-1", few.enlarged(256_000), small, optimiser, batch, epochs, 8)
    # Keras loses about 25 ms between epochs, so it does better where they are long.
    for task, epochs in ((full, 10), (full.enlarged(300_000), 2)):
        job = f"28-300-300-300-300-1, {len(task.X):,} events"
        beside_keras(job, task, deep, SGD(0.05), 100, epochs, 2)
    products_alone(deep, full)
    beside_sklearn(full)
    with TemporaryDirectory() as folder:
        beside_agilepack(few, Path(folder))
        memory(few, Path(folder))
        memory(full, Path(folder))


if __name__ == "__main__":
    main()
