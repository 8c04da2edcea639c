"""Time `validate` and its page, from Python and from the command line, and `koza report`.

The model is 100 boosted trees of depth 3 on the HIGGS events, converted for TMVA. A million events
are made by varying those. `validate` cannot be faster than the source's own `predict_proba`, which
stands beside it. Python times are the best of a few calls in a warm process; the command is a
fresh process that reads a ROOT file and writes the report. The ROC is timed with weights, beside
scikit-learn's `roc_curve` and `auc`.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from sklearn import metrics
from sklearn.ensemble import GradientBoostingClassifier
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.data import write_events


def time_roc(count: int) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(2, size=count)
    scores, weights = random.normal(labels), random.uniform(0.5, 1.5, count)

    def theirs() -> float:
        return metrics.auc(*metrics.roc_curve(labels, scores, sample_weight=weights)[:2])

    times = best_times(
        {"ours": lambda: koza.roc_curve(labels, scores, weights).auc, "theirs": theirs}, 3
    )
    compare(f"ROC and AUC, {count:,} events", times["ours"], "scikit-learn", times["theirs"], 1)


def time_validation(folder: Path, names: list[str], events: np.ndarray, repeats: int) -> None:
    bdt = joblib.load(folder / "bdt.pkl")
    stored = bdt.predict_proba(events)[:, 1].astype(np.float32)
    labels = np.random.default_rng(0).random(len(events)) < stored
    write_events(folder / "events.root", dict(zip(names, events.T, strict=True), label=labels))
    reports = {}

    def validate(scorer: str) -> None:
        reports[scorer] = koza.validate(bdt, folder / "bdt.xml", events, labels, scorer=scorer)
        assert reports[scorer].passed

    command = "validate bdt.pkl bdt.xml --allow-pickle --events events.root --label label"
    command += " --scorer builtin --report report.html"
    times = best_times(
        {
            "source": lambda: bdt.predict_proba(events),
            "koza's read-back": lambda: validate("builtin"),
            "TMVA::Reader": lambda: validate("native"),
            "stored scores": lambda: koza.validate(bdt, X=events, labels=labels, against=stored),
            # A copy has drawn no plots yet.
            "report": lambda: replace(reports["builtin"]).save(folder / "report.html"),
            "command": lambda: subprocess.check_output(
                [sys.executable, "-m", "koza", *command.split()], cwd=folder
            ),
        },
        repeats,
    )
    size = f"{len(events):,} events"
    for scorer in ("koza's read-back", "TMVA::Reader", "stored scores"):
        floor = f"predict_proba alone: {duration(times['source'])}"
        row(f"validate with {scorer}, {size}", duration(times[scorer]), floor)
    megabytes = (folder / "report.html").stat().st_size / 1e6
    row(f"report.save, {size} ({megabytes:.1f} MB)", duration(times["report"]))
    row(f"koza validate --report with koza's read-back, {size}", duration(times["command"]))


def time_report(folder: Path, n_events: int) -> None:
    command = "report bdt.pkl --allow-pickle --events events.root --label label --variables"
    arguments = [*command.split(), ",".join(koza.load(folder / "bdt.xml").variables)]
    for job, more in ("figures alone", ["--json"]), ("the page", ["-o", "note.html"]):
        start = time.perf_counter()
        subprocess.check_output([sys.executable, "-m", "koza", *arguments, *more], cwd=folder)
        row(f"koza report, {job}, {n_events:,} events", duration(time.perf_counter() - start))


def main() -> None:
    events, labels, names = higgs(cases_folder(__doc__))
    bdt = GradientBoostingClassifier(random_state=0).fit(events[:3000], labels[:3000])
    heading("Validation")
    with TemporaryDirectory() as name:
        folder = Path(name)
        joblib.dump(bdt, folder / "bdt.pkl")
        koza.convert(bdt, folder / "bdt.xml", names)
        for count, repeats in ((1000, 2), (1_000_000, 1)):
            time_roc(count)
            time_validation(folder, names, varied(events, count), repeats)
        time_report(folder, count)


if __name__ == "__main__":
    main()
