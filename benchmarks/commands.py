"""How soon commands finish: on a small model and a few thousand events, and on a large model.

Each is timed as a whole process on one core. On the small model, the peer is a process that only
reads the events with uproot. On the large one, it is the least that any Python converter must do:
start, import XGBoost and load the model.
"""

import os
from tempfile import TemporaryDirectory

import xgboost
from processes import least_costs
from timing import cases_folder, compare, duration, heading, higgs, row

import koza
from koza.data import write_events

N_EVENTS = 5_000
MOST_RATIO = 1.5
READ = "import uproot; uproot.open('events.root:events').arrays(library='np')"
LOAD = "import xgboost; xgboost.Booster(model_file='large.ubj')"

events, labels, names = higgs(cases_folder(__doc__))
OPTIONS = ["--variables", ",".join(names), "--missing", "none"]


def command(*arguments: str) -> list[object]:
    return ["-m", "koza", *arguments]


def time_small() -> None:
    model = xgboost.XGBClassifier(n_estimators=20, max_depth=3).fit(events, labels)
    model.save_model("small.ubj")
    koza.convert(model, "small.xml", names, missing="none")
    write_events("events.root", dict(zip(names, events[:N_EVENTS].T, strict=True)))
    scoring = "events.root", "-o", "scores.root"
    rivals = {
        "`koza --help`": command("--help"),
        "`koza inspect`, XGBoost": command("inspect", "small.ubj"),
        "`koza inspect`, TMVA": command("inspect", "small.xml"),
        "`koza convert`, XGBoost to TMVA": command("convert", "small.ubj", "out.xml", *OPTIONS),
        "`koza score`, XGBoost": command("score", "small.ubj", *scoring, *OPTIONS),
        "`koza score`, TMVA": command("score", "small.xml", *scoring),
    }
    costs = least_costs(rivals | {"peer": ["-c", READ]}, repeats=5)
    peer = costs.pop("peer").seconds
    heading(f"commands on 20 trees of depth 3 and {N_EVENTS:,} events")
    for job, cost in costs.items():
        ratio = cost.seconds / peer
        cells = job, duration(cost.seconds), f"uproot: {duration(peer)}", f"{ratio:.2f} of its time"
        row(*cells, goal=f"at most {MOST_RATIO}", met=ratio <= MOST_RATIO)


def time_large() -> None:
    model = xgboost.XGBClassifier(n_estimators=1000, max_depth=8, learning_rate=0.03)
    model.fit(events, labels).save_model("large.ubj")
    rivals = {"`koza inspect`": command("inspect", "large.ubj")} | {
        f"`koza convert` to {suffix}": command("convert", "large.ubj", f"out{suffix}", *OPTIONS)
        for suffix in (".xml", ".h", ".onnx")
    }
    costs = least_costs(rivals | {"peer": ["-c", LOAD]}, repeats=2)
    peer = costs.pop("peer").seconds
    heading("commands on 1,000 trees of depth 8")
    for job, cost in costs.items():
        compare(job, cost.seconds, "loading it in XGBoost", peer)


with TemporaryDirectory() as folder:
    os.chdir(folder)
    time_small()
    time_large()
