"""`koza score` beside what an analyst would write, from file to file and on one core.

The model has 800 trees of depth 3, trained by XGBoost on HIGGS events, and every rival's scores are
compared with koza's. ROOT files are compressed with zlib.

- Jets: ten HIGGS variables stand for a jet's, and two for its event's. The peer is
  scoring_by_hand.py. Both are whole processes, and memory is the peak resident size.
- Flat ROOT files: the peer is a compiled TMVA::Reader loop. It is timed on its first events and
  scaled to the rest; its start-up is added once.
- CSV and Parquet: `koza.score` and pandas with XGBoost, both in a process that is running already.
"""

import os
import shlex
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import awkward as ak
import numba
import numpy as np
import pandas as pd
import pyarrow
import uproot
import xgboost
from processes import Cost, python
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.data import read_matrix, write_events
from koza.model.evaluator.forest import NUMPY_BUDGET
from koza.scorers.process import run
from koza.scorers.root import root_environment

SMALL, MEDIUM, LARGE = 10_000, 500_000, 1_000_000
BASKET = 100_000  # events; ROOT closes its baskets every 30 MB or so
TIMED_IN_TMVA = 20_000
MEMORY_GOAL_MB = 500
N_JET_VARIABLES, JETS_PER_EVENT = 10, 5
HERE = Path(__file__).resolve().parent

events, labels, names = higgs(cases_folder(__doc__))


def trained(variables: list[str]) -> xgboost.Booster:
    table = pd.DataFrame(events[:, : len(variables)], columns=variables)
    return xgboost.XGBClassifier(n_estimators=800, max_depth=3).fit(table, labels).get_booster()


def save_tree(path: str, columns: dict[str, ak.Array]) -> None:
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:  # ROOT's default
        tree = file.mktree("Events", {name: each.type.content for name, each in columns.items()})
        for start in range(0, LARGE, BASKET):
            tree.extend({name: each[start : start + BASKET] for name, each in columns.items()})


def command(*arguments: str) -> Cost:
    return python("-m", "koza", "score", *arguments)


def memory_row(job: str, cost: Cost) -> None:
    is_met = cost.megabytes < MEMORY_GOAL_MB
    row(f"{job}: memory", f"{cost.megabytes:.0f} MB", goal=f"{MEMORY_GOAL_MB} MB", met=is_met)


def time_jets() -> None:
    counts = np.random.default_rng(0).poisson(JETS_PER_EVENT, LARGE)
    jets = varied(events[:, :N_JET_VARIABLES], counts.sum())
    fields = dict(zip(["pt", *(f"x{i}" for i in range(1, N_JET_VARIABLES))], jets.T, strict=True))
    met, rho = varied(events[:, N_JET_VARIABLES : N_JET_VARIABLES + 2], LARGE).T
    collection = ak.unflatten(ak.zip(fields), counts)
    save_tree("jets.root", {"Jet": collection, "MET": ak.Array(met), "rho": ak.Array(rho)})
    trained([*(f"Jet_{field}" for field in fields), "MET", "rho"]).save_model("jets.ubj")

    ours = "jets.ubj", "jets.root", "--missing", "none", "-o", "ours.root"
    # These load the kernels and fill numba's and Python's caches, as an earlier job would have.
    NUMPY_BUDGET.covers(np.inf)
    koza.load("jets.ubj", missing="none").predict(varied(events[:, : jets.shape[1] + 2], BASKET))
    python("-m", "compileall", "-q", *koza.__path__)
    cost = command(*ours)
    peer = python(HERE / "scoring_by_hand.py", "jets.ubj", "jets.root", "theirs.root")
    scores = [uproot.open(f"{file}.root:scores")["score"].array() for file in ("ours", "theirs")]
    assert ak.all(abs(scores[0] - scores[1]) < 1e-5)
    job = f"{LARGE:,} events of {JETS_PER_EVENT} jets"
    compare(job, cost.seconds, "uproot, Awkward and XGBoost", peer.seconds, goal=3)
    memory_row(job, cost)

    variations = [f"--vary=v{i}:Jet_pt=Jet_pt*{1 + (i + 1) / 100}" for i in range(10)]
    one, ten = command(*ours, variations[0]), command(*ours, *variations)
    ratio = ten.seconds / one.seconds
    cells = duration(ten.seconds), f"one: {duration(one.seconds)}", f"{ratio:.1f} of its time"
    row("with ten variations", *cells, goal="under 5", met=ratio < 5)
    memory_row("with ten variations", ten)


def time_flat_root() -> None:
    root = root_environment()
    cxx, *flags = shlex.split(run(["root-config", "--cxx", "--cflags", "--libs"], "ROOT", root))
    run([cxx, "-O2", HERE / "scoring_tmva.cpp", *flags, "-lTMVA", "-o", "reader"], "c++", root)
    columns = map(ak.Array, varied(events, LARGE).T)
    save_tree("flat.root", dict(zip(names, columns, strict=True)))
    cost = command("bdt.xml", "flat.root", "-o", "scores.root")

    start = time.perf_counter()
    arguments = "bdt.xml", "flat.root", "tmva.root", str(TIMED_IN_TMVA), *names
    loop = float(run(["./reader", *arguments], "TMVA", root).split()[-1])
    peer = time.perf_counter() - start + loop * (LARGE / TIMED_IN_TMVA - 1)
    assert_same("scores.root", "tmva.root", tolerance=1e-6, count=TIMED_IN_TMVA)
    compare(f"{LARGE:,} flat events, ROOT", cost.seconds, "TMVA::Reader", peer, goal=10)
    memory_row(f"{LARGE:,} flat events, ROOT", cost)


def time_table(booster: xgboost.Booster, kind: str, count: int, goal: float) -> None:
    source, ours, theirs = (f"{stem}.{kind.lower()}" for stem in ("events", "ours", "theirs"))
    write_events(source, dict(zip(names, varied(events, count).T, strict=True)))

    def by_hand() -> None:
        table = pd.read_csv(source) if kind == "CSV" else pd.read_parquet(source)
        scores = pd.DataFrame({"score": booster.inplace_predict(table.to_numpy(np.float32))})
        (scores.to_csv if kind == "CSV" else scores.to_parquet)(theirs, index=False)

    def with_koza() -> None:
        os.utime(source)  # so that koza remembers nothing about it
        koza.score(model, source, ours)

    model = koza.load(booster, missing="none")  # each rival has its model loaded already
    rivals = {"koza": with_koza, "peer": by_hand}
    is_small = count == SMALL  # which also warms up for the large one
    times = best_times(rivals) if is_small else {n: timeit(r, number=1) for n, r in rivals.items()}
    assert_same(ours, theirs, tolerance=1e-5)
    compare(f"{count:,} events, {kind}", times["koza"], "pandas and XGBoost", times["peer"], goal)


def assert_same(*paths: str, tolerance: float, count: int | None = None) -> None:
    scores = [read_matrix(path, ["score"], dtype=float, count=count) for path in paths]
    np.testing.assert_allclose(*scores, rtol=0, atol=tolerance)


with TemporaryDirectory() as folder:
    os.chdir(folder)
    heading("scoring files")
    time_jets()
    booster = trained(names)
    koza.convert(booster, "bdt.xml", missing="none")
    time_flat_root()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    booster.set_param({"nthread": 1})
    numba.config.NUMBA_NUM_THREADS = 1
    pyarrow.set_cpu_count(1)
    for count, goal in (SMALL, 1), (MEDIUM, 2):
        time_table(booster, "CSV", count, goal)
        time_table(booster, "Parquet", count, goal)
