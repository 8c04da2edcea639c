"""`koza score` beside a compiled TMVA::Reader loop, both from a ROOT file to a ROOT file.

Both apply one TMVA file, of 800 trees of depth 3 trained on HIGGS events, to varied events with 28
float32 branches, compressed with zlib. Their scores are compared. The Reader's loop is timed on the
first 50,000 events and scaled to the rest; its start-up is added once. The command is timed as a
whole process, pinned to one core unless the row says otherwise, and its memory is the peak resident
size. The Reader takes no CSV or Parquet, so the peer for those is pandas with XGBoost.
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import uproot
import xgboost
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.data import read_matrix, write_events
from koza.scorers.process import run
from koza.scorers.root import root_environment

SMALL, MEDIUM, LARGE = 10_000, 500_000, 5_000_000
BASKET = 270_000  # events; ROOT closes its baskets every 30 MB
TIMED_IN_TMVA = 50_000
MEMORY_GOAL_MB = 500

# Measured from a small process of its own, since a child's peak starts from its parent's size.
MEASURE = """
import os, resource, subprocess, sys, time
if sys.argv[1] == "one":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "koza", "score", *sys.argv[2:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""

events, labels, names = higgs(cases_folder(__doc__))
ROOT = root_environment()


def save(path: str, count: int) -> str:
    columns = dict(zip(names, varied(events, count).T, strict=True))
    if not path.endswith(".root"):
        write_events(path, columns)
        return path
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:  # ROOT's default
        tree = file.mktree("events", dict.fromkeys(names, np.float32))
        for start in range(0, count, BASKET):
            tree.extend({name: column[start : start + BASKET] for name, column in columns.items()})
    return path


def command(source: str, cores: str = "one") -> tuple[float, float]:
    """Seconds and megabytes."""
    arguments = cores, "bdt.xml", source, "-o", f"scores_{source}"
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *arguments], text=True)
    seconds, size = map(float, printed.splitlines()[-1].split())
    return seconds, size / 1e6


def reader_loop(source: str, count: int) -> float:
    """Seconds for `count` events, once koza has scored the same file."""
    timed = min(count, TIMED_IN_TMVA)
    start = time.perf_counter()
    printed = run(["./reader", "bdt.xml", source, "tmva.root", str(timed), *names], "TMVA", ROOT)
    whole, loop = time.perf_counter() - start, float(printed.split()[-1])
    scores = [
        read_matrix(f, ["score"], dtype=float, count=timed)
        for f in (f"scores_{source}", "tmva.root")
    ]
    np.testing.assert_allclose(*scores, rtol=0, atol=1e-6)
    return whole + loop * (count / timed - 1)


def by_hand(source: str) -> None:
    is_csv = source.endswith(".csv")
    table = pd.read_csv(source) if is_csv else pd.read_parquet(source)
    scores = pd.DataFrame({"score": booster.inplace_predict(table.to_numpy(np.float32))})
    if is_csv:
        scores.to_csv("peer.csv", index=False)
    else:
        scores.to_parquet("peer.parquet")


def from_python(source: str) -> None:
    os.utime(source)  # so that koza remembers nothing about it
    koza.score("bdt.xml", source, f"scores_{source}")


def time_root() -> None:
    source = save("small.root", SMALL)
    seconds = best_times({"call": lambda: from_python(source)}, 3)["call"]
    theirs = reader_loop(source, SMALL)
    compare(f"`koza.score`, {SMALL:,} events, ROOT", seconds, "TMVA::Reader", theirs)
    compare(f"`koza score`, {SMALL:,} events, ROOT", command(source)[0], "TMVA::Reader", theirs)

    source = save("large.root", LARGE)
    job = f"`koza score`, {LARGE:,} events, ROOT"
    seconds, megabytes = command(source)
    theirs = reader_loop(source, LARGE)
    compare(job, seconds, "TMVA::Reader", theirs, goal=10)
    row(
        f"{job}: memory",
        f"{megabytes:.0f} MB",
        goal=f"{MEMORY_GOAL_MB} MB",
        met=megabytes < MEMORY_GOAL_MB,
    )
    cores = len(os.sched_getaffinity(0))
    compare(f"{job}, {cores} cores", command(source, "all")[0], "TMVA::Reader, one core", theirs)


def time_table(kind: str, count: int) -> None:
    source = save(f"events.{kind.lower()}", count)
    times = best_times({"koza": lambda: from_python(source), "peer": lambda: by_hand(source)}, 1)
    compare(
        f"`koza.score`, {count:,} events, {kind}",
        times["koza"],
        "pandas and XGBoost",
        times["peer"],
    )
    seconds, megabytes = command(source)
    row(f"`koza score`, {count:,} events, {kind}", f"{duration(seconds)}, {megabytes:.0f} MB")


program = Path(__file__).resolve().with_name("scoring_tmva.cpp")
with TemporaryDirectory() as folder:
    os.chdir(folder)
    booster = xgboost.XGBClassifier(n_estimators=800, max_depth=3).fit(events, labels).get_booster()
    koza.convert(booster, "bdt.xml", variables=names, missing="none")
    cxx, *flags = shlex.split(run(["root-config", "--cxx", "--cflags", "--libs"], "ROOT", ROOT))
    run([cxx, "-O2", program, *flags, "-lTMVA", "-o", "reader"], "the compiler", ROOT)
    heading("scoring files")
    time_root()
    for count in SMALL, MEDIUM:
        time_table("CSV", count)
        time_table("Parquet", count)
