"""Each of koza's interfaces runs beside its best peer, on models of shapes that a seed draws.

Models are trained on 10,000 HIGGS events, and score varied events in batches of the drawn size, on
one thread. The rivals take turns, and the least processor time of five counts. `predict` is timed
once it has compiled its kernels, and with precision="float32", which it chooses by itself from
10,000 events a call. Every score is held to koza's, except YDF's, which trains a model of the same
shape. The header is compiled at plain -O2.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numba
import numpy as np
import onnx
from cpp_peers import onnx_runtime
from cpp_peers.header import Header
from sweep_cases import (
    FIXED_CASES,
    SAME_SHAPE_ONLY,
    Binder,
    Bound,
    Case,
    binder,
    drawn_cases,
    sample,
    trained,
)
from threadpoolctl import threadpool_limits
from timing import best_times, duration, higgs, varied

import koza
from koza.model import Forest, Model
from koza.model.evaluator.forest import NUMPY_BUDGET

INTERFACES = "predict", "header", "single", "portable", "onnx"
_FEWEST_EVENTS = 8192  # in a timing; smaller batches are repeated, with other events
_WARMING_EVENTS = 100_000  # after which a forest is compiled


class Ratio(NamedTuple):
    """A ratio is the peer's time over koza's."""

    job: str
    goal: float | None
    value: float
    case: Case


def interfaces(model: Model, wanted: list[str], folder: Path) -> dict[str, Binder]:
    def header(kernel: str | None) -> Header:
        (own := folder / str(kernel)).mkdir()
        koza.convert(model, own / "tagger.h", check=False)
        return Header(own, model.n_outputs, kernel)

    forms = {
        "header": (None, "batch"),
        "single": (None, "single"),
        "portable": ("portable", "batch"),
    }
    forms = {name: form for name, form in forms.items() if name in wanted}
    kernels = list({kernel for kernel, _ in forms.values()})
    with ThreadPoolExecutor() as pool:
        headers = dict(zip(kernels, pool.map(header, kernels), strict=True))
    found = {name: partial(headers[kernel].call, call) for name, (kernel, call) in forms.items()}
    if "predict" in wanted:
        found["predict"] = binder(partial(model.predict, precision="float32"))
    if "onnx" in wanted:
        path = koza.convert(model, folder / "tagger.onnx", check=False).path
        found["onnx"] = binder(onnx_runtime.scorer(onnx.load(path)))
    return {name: found[name] for name in wanted}


def race(model: Model, rivals: dict[str, Binder], batches: np.ndarray) -> dict[str, float]:
    """Check each rival's scores, and give its seconds an event."""

    def score_all(calls: list[Bound]) -> None:
        for call in calls:
            call()

    expected = model.predict(batches[0], precision="float64")
    bound = {name: list(map(bind, batches)) for name, bind in rivals.items()}
    for name in bound.keys() - {SAME_SHAPE_ONLY}:
        scores = bound[name][0]().reshape(len(expected), -1)[:, -model.n_outputs :]
        share_wrong = np.mean(~(np.abs(scores - expected) <= 1e-5))
        if share_wrong > (0.01 if name == "oneDAL" else 0):  # it misroutes some events on cuts
            raise SystemExit(f"{name} differs from koza in {share_wrong:.2%} of the scores")
    timed = {name: partial(score_all, calls) for name, calls in bound.items()}
    with threadpool_limits(1):
        times = best_times(timed, clock=time.process_time)
    return {name: seconds / batches[..., 0].size for name, seconds in times.items()}


def jobs(model: Model, best: str) -> Iterator[tuple[str, str, str, float | None]]:
    """List the comparisons that count for a model: name, interface, peer and least ratio."""
    if isinstance(model, Forest):
        depth = model.trees.depth.max()
        forests, goals = ("up to depth 7", (2.5, 4)) if depth <= 7 else ("deeper", (1.5, 2))
        yield f"forests, predict, {forests}", "predict", best, goals[0]
        yield f"forests, header, {forests}", "header", best, goals[1]
        if depth <= 8:
            yield "forests, header, one event a call / XGBoost's batches", "single", "XGBoost", 4
        yield "forests, portable header", "portable", best, None
        yield "forests, ONNX file / a float32 one", "onnx", "ONNX Runtime", None
        return
    for peer, goal in ("ONNX Runtime", 0.8), ("scikit-learn", 1), ("PyTorch", 1):
        yield f"networks, predict / {peer}", "predict", peer, goal
    is_small = sum(layer.weights.size for layer in model.layers) < 2000
    networks, goal = ("under 2,000 weights", 1.5) if is_small else ("larger", 1)
    yield f"networks, header, {networks}", "header", best, goal
    yield "networks, header, one event a call / batches", "single", best, None
    yield "networks, portable header", "portable", best, 0.2
    yield "networks, ONNX file / a float32 one", "onnx", "ONNX Runtime", None


def run(case: Case, X: np.ndarray, y: np.ndarray, wanted: list[str]) -> list[Ratio]:
    model, peers = trained(case, X, y)
    model.predict(varied(X, _WARMING_EVENTS))
    batches = varied(X, max(case.batch, _FEWEST_EVENTS)).reshape(-1, case.batch, case.n_inputs)
    with TemporaryDirectory() as folder:
        times = race(model, interfaces(model, wanted, Path(folder)) | peers, batches)
    ranked = sorted(peers, key=times.__getitem__)
    others = ", ".join(f"{peer} {duration(times[peer])}" for peer in ranked)
    print(f"| {case} | {' | '.join(duration(times[x]) for x in wanted)} | {others} |", flush=True)
    return [
        Ratio(job, goal, times[peer] / times[interface], case)
        for job, interface, peer, goal in jobs(model, ranked[0])
        if interface in times and peer in times
    ]


def summarise(by_job: dict[str, list[Ratio]]) -> None:
    print("\n| job | cases | geometric mean | worst | goal | worst case |\n" + "|---" * 6 + "|")
    for job, ratios in by_job.items():
        _, goal, worst, case = min(ratios, key=lambda ratio: ratio.value)
        verdict = f"{goal:g}×{' **missed**' * (worst < goal)}" if goal else ""
        mean = geometric_mean(ratio.value for ratio in ratios)
        print(f"| {job} | {len(ratios)} | {mean:.2f}× | {worst:.2f}× | {verdict} | {case} |")


def plot(by_job: dict[str, list[Ratio]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8.5, 1 + 0.3 * len(by_job)), layout="constrained")
    axes = figure.subplots()
    for place, ratios in enumerate(by_job.values()):
        values = [ratio.value for ratio in ratios]
        axes.plot(values, [place] * len(values), "o", color="C0", alpha=0.5)
        axes.plot(geometric_mean(values), place, "|", color="black", markersize=14)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel("speed over that of the best peer, or of the one named")
    axes.set_title("a dot for each model, and a bar at their geometric mean", fontsize="medium")
    axes.set_yticks(range(len(by_job)), list(by_job))
    axes.invert_yaxis()
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a folder that holds events/higgs.root")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=5, help="so many forests, and networks too")
    parser.add_argument("--no-fixed", action="store_true", help="leave out the fixed cases")
    parser.add_argument("--only", nargs="+", help='parts of titles, such as relu or "depth 8"')
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--plot", type=Path, help="a PNG or SVG file to draw the ratios in")
    given = parser.parse_args()

    numba.config.NUMBA_NUM_THREADS = 1
    NUMPY_BUDGET.covers(np.inf)
    events, labels, _ = higgs(given.cases)
    cases = FIXED_CASES * (not given.no_fixed) + drawn_cases(given.seed, given.draws)
    print(f"\n### The sweep, seed {given.seed}: time an event\n")
    print(f"| case | {' | '.join(given.interfaces)} | peers |")
    print("|---" * (len(given.interfaces) + 2) + "|")
    by_job = defaultdict(list)
    for case in cases:
        if not given.only or any(part in str(case) for part in given.only):
            for ratio in run(case, *sample(case, events, labels), given.interfaces):
                by_job[ratio.job].append(ratio)
    summarise(in_order := dict(sorted(by_job.items())))
    if given.plot:
        plot(in_order, given.plot)


if __name__ == "__main__":
    main()
