"""koza's trainer beside Keras, PyTorch, scikit-learn and AGILEPack, on the HIGGS events.

Every AUC is on 5,000 events that no trainer has seen, and is the mean over the seeds.

Keras     All start from the same weights, on the same scaled events, with the same batch size,
PyTorch   optimiser and epochs, and hold nothing out. They take turns, and the best time counts.
          koza's time is the whole `koza.train` call, and the first also loads its code. Keras's
          is `fit` alone, after a first one has traced it, with `steps_per_execution`; of plain and
          XLA, the faster counts. PyTorch's is an eager loop over tensors, with its fused optimiser.
          The large samples repeat 15,000 events with 2% of noise.
sklearn   koza's defaults against `MLPClassifier` with scaled inputs and early stopping.
AGILEPack Only where KOZA_AGILEPACK names a build, which should be optimised. It trains the small
          network on 8 inputs, an event at a time, at several learning rates. The AUC to reach is
          0.005 below its best, and its quickest run to there counts. koza gets the epochs it needs.
Memory    The growth of the peak resident size, in a process that reads a ROOT file and trains.
"""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.data import write_events
from koza.formats.agile.native import AGILEPACK
from koza.scorers.process import compiler
from koza.training import SGD, Adam, Dense, Normal, Output, Trainer

SMALL = [17, 12, 5, 3]
SEEDS = range(2)


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def events(self) -> dict[str, np.ndarray]:
        """Each column is an array of its own, as a file gives it."""
        return {**{f"x{i}": column.copy() for i, column in enumerate(self.X.T)}, "y": self.y}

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


class Job(NamedTuple):
    task: Task
    layers: list[Any]
    optimiser: SGD | Adam
    batch_size: int
    epochs: int

    @property
    def optimiser_name(self) -> str:
        return type(self.optimiser).__name__

    @property
    def momentum(self) -> dict[str, float]:
        return {"momentum": self.optimiser.momentum} if isinstance(self.optimiser, SGD) else {}

    def trainer(self, events: dict[str, np.ndarray], seed: int) -> Trainer:
        settings = {name: getattr(self, name) for name in ("optimiser", "batch_size", "epochs")}
        return Trainer(
            events, "y ~ *", self.layers, seed=seed, held_out=0, verbose=False, **settings
        )

    def initial_layers(self, seed: int) -> tuple[Any, ...]:
        return self.trainer(self.task.events, seed).network().layers


Fit = Callable[[int], tuple[float, float]]  # from a seed to the seconds and the AUC


def koza_fit(job: Job) -> Fit:
    events = job.task.events

    def fit(seed: int) -> tuple[float, float]:
        seconds, network = timed(lambda: job.trainer(events, seed).run())
        return seconds, job.task.auc(network.predict)

    return fit


def keras_fit(job: Job) -> Fit:
    import keras

    X, y, batch_size = job.task.X, job.task.y, job.batch_size
    layers = job.initial_layers(0)

    def compiled(with_xla: bool) -> tuple[float, Any]:
        dense = [keras.layers.Dense(each.n_outputs, str(each.activation)) for each in layers]
        model = keras.Sequential([keras.Input(X.shape[1:]), *dense])
        optimiser = getattr(keras.optimizers, job.optimiser_name)
        model.compile(
            optimiser(job.optimiser.learning_rate, **job.momentum),
            "binary_crossentropy",
            steps_per_execution=len(X) // batch_size,
            jit_compile=with_xla,
        )
        # A few batches and the last, shorter one are enough to trace it and to compare the two.
        few = slice(min(len(X) // batch_size // 4, 300) * batch_size + len(X) % batch_size)
        trial = partial(model.fit, X[few], y[few], batch_size, verbose=0)
        return best_times({"": trial}, repeats=1)[""], model

    _, model = min(map(compiled, (False, True)), key=lambda pair: pair[0])

    def fit(seed: int) -> tuple[float, float]:
        start = job.initial_layers(seed)
        model.set_weights([part for each in start for part in (each.weights.T, each.bias)])
        for variable in model.optimizer.variables:
            if variable.name != "learning_rate":
                variable.assign(np.zeros(variable.shape))
        # Keras shuffles alike in every fit, and the luck of one order is worth 0.005 of AUC.
        order = np.random.default_rng(seed).permutation(len(X))
        seconds, _ = timed(partial(model.fit, X[order], y[order], batch_size, job.epochs, 0))
        return seconds, job.task.auc(model)

    return fit


def torch_fit(job: Job) -> Fit:
    import torch

    X, y = torch.from_numpy(job.task.X), torch.from_numpy(job.task.y)

    def fit(seed: int) -> tuple[float, float]:
        torch.manual_seed(seed)
        modules = []
        for layer in job.initial_layers(seed):
            linear = torch.nn.Linear(layer.n_inputs, layer.n_outputs)
            linear.load_state_dict(
                {"weight": torch.tensor(layer.weights), "bias": torch.tensor(layer.bias)}
            )
            modules += [linear, torch.nn.Tanh()]
        model = torch.nn.Sequential(*modules[:-1])
        optimiser = getattr(torch.optim, job.optimiser_name)(
            model.parameters(), job.optimiser.learning_rate, fused=True, **job.momentum
        )
        loss = torch.nn.BCEWithLogitsLoss()
        start = time.perf_counter()
        for _ in range(job.epochs):
            for rows in torch.randperm(len(X)).split(job.batch_size):
                optimiser.zero_grad()
                loss(model(X[rows])[:, 0], y[rows]).backward()
                optimiser.step()
        seconds = time.perf_counter() - start
        return seconds, job.task.auc(lambda X: model(torch.from_numpy(X)).detach().numpy())

    return fit


def beside_frameworks(job: Job, peers: dict[str, Callable[[Job], Fit]], goal: float) -> None:
    fits = {"koza": koza_fit(job), **{name: make(job) for name, make in peers.items()}}
    runs = np.array([[fit(seed) for fit in fits.values()] for seed in SEEDS])
    rate, *rates = job.epochs * len(job.task.X) / runs[..., 0].min(axis=0)
    auc, *aucs = runs[..., 1].mean(axis=0)
    shape = "-".join(str(each.units) for each in job.layers if not isinstance(each, Output))
    name = f"28-{shape}-1, {job.epochs} × {len(job.task.X):,} events, batch {job.batch_size}"
    for peer, peer_rate, peer_auc in zip(peers, rates, aucs, strict=True):
        ours = f"{rate:,.0f} events/s, AUC {auc:.3f}"
        theirs, ratio = f"{peer}: {peer_rate:,.0f}, AUC {peer_auc:.3f}", rate / peer_rate
        cells = f"{name}, {job.optimiser_name}", ours, theirs, f"{ratio:.1f}×", f"{goal}×"
        row(*cells, met=ratio >= goal)


def beside_sklearn(task: Task) -> None:
    from sklearn.neural_network import MLPClassifier

    ours, theirs, scaled = [], [], task.scaled()
    for seed in SEEDS:
        network = koza.train(task.events, "y ~ *", SMALL, seed=seed, verbose=False)
        ours.append(task.auc(network.predict))
        peer = MLPClassifier(SMALL, early_stopping=True, random_state=seed).fit(scaled.X, scaled.y)
        theirs.append(scaled.auc(lambda X, peer=peer: peer.predict_proba(X)[:, 1]))
    auc, peer_auc = np.mean(ours), np.mean(theirs)
    cells = f"{auc:.4f}", f"MLPClassifier: {peer_auc:.4f}", f"{auc - peer_auc:+.4f}", "≥ 0"
    row("AUC at the defaults", *cells, met=auc >= peer_auc)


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
    """Count bytes, after a run on few events has loaded all the code, numba's too."""
    train = partial(koza.train, path, "y ~ *", SMALL, epochs=1, pretrain_epochs=1, verbose=False)
    train(count=20_000, epochs=50, patience=None)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    train()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) << 10


def memory(task: Task, folder: Path, count: int = 1_000_000) -> None:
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
    large = full.scaled().enlarged(200_000)
    for plan in ((Adam(0.002), 32, 3), (SGD(0.02), 256, 16), (SGD(0.02), 1024, 16)):
        beside_frameworks(Job(large, small, *plan), {"Keras": keras_fit}, 8)
    for batch_size in (100, 256, 1024):
        job = Job(full.scaled().enlarged(50_000), deep, SGD(0.05), batch_size, 3)
        beside_frameworks(job, {"Keras": keras_fit, "PyTorch": torch_fit}, 1)
    beside_sklearn(full)
    with TemporaryDirectory() as folder:
        if os.environ.get(AGILEPACK.variable):
            beside_agilepack(few, Path(folder))
        memory(full, Path(folder))


if __name__ == "__main__":
    main()
