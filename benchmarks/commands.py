"""Each conversion from Python and from the command line, on a small model and on a large one.

A command is timed as a whole process. Its peer is the least that any Python converter must do with
the same file: start, import the framework and load the model.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import xgboost
from timing import best_times, cases_folder, compare, duration, heading, higgs, row

import koza

events, labels, names = higgs(cases_folder(__doc__))


def process(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def time_conversion(title: str, saved: Path, written: Path) -> None:
    loading = "import sys, xgboost; xgboost.Booster(model_file=sys.argv[1])"
    arguments = "convert", saved, written, "--variables", ",".join(names), "--missing", "none"
    times = best_times(
        {
            "call": lambda: koza.convert(saved, written, names, missing="none"),
            "unchecked": lambda: koza.convert(saved, written, names, missing="none", check=False),
            "command": lambda: process("-m", "koza", *arguments),
            "peer": lambda: process("-c", loading, saved),
        },
        repeats=2,
    )
    row(
        f"`koza.convert`, {title} to {written.suffix}",
        f"{duration(times['call'])}; {duration(times['unchecked'])} unchecked",
    )
    job = f"`koza convert`, {title} to {written.suffix}"
    compare(job, times["command"], "loading it in XGBoost", times["peer"])


heading("commands")
times = best_times({"help": lambda: process("-m", "koza", "--help")})
row("`koza --help`", duration(times["help"]))
with TemporaryDirectory() as folder:
    for n_trees, depth in ((20, 3), (2000, 8)):
        title, saved = f"{n_trees} × depth {depth}", Path(folder, "model.ubj")
        model = xgboost.XGBClassifier(n_estimators=n_trees, max_depth=depth, learning_rate=0.03)
        model.fit(events, labels).save_model(saved)
        for suffix in (".xml", ".h", ".onnx"):
            time_conversion(title, saved, Path(folder, f"converted{suffix}"))
        times = best_times({"inspect": partial(process, "-m", "koza", "inspect", saved)}, 2)
        row(f"`koza inspect`, {title}", duration(times["inspect"]))
