"""Time writing TMVA files beside building their XML element by element, and reading beside ROOT.

The baseline writer walks scikit-learn's trees and adds an ElementTree element for each node, which
is how skTMVA works. The files that are read hold boosted trees trained on HIGGS events; the large
one has 20 MB. Both readers are warm and on one thread. Memory is the rise in the peak resident size
of a new process, so that it needs Linux.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numba
import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied

import koza
from koza.scorers.root import root_environment

MACRO = Path(__file__).with_name("tmva_reader.C")
MEMORY_OF_LOADING = """
import re, sys, koza.api.loading, koza.formats
def peak(): return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
koza.formats.table()
before = peak()
koza.load(sys.argv[1])
print(peak() - before)
"""

events, labels, _ = higgs(cases_folder(__doc__))
names = [f"x{index}" for index in range(events.shape[1])]


def write_element_by_element(bdt: AdaBoostClassifier, path: Path) -> None:
    def add(parent: ElementTree.Element, tree: object, node: int, side: str, depth: int) -> None:
        is_leaf = tree.children_left[node] < 0
        background, signal = tree.value[node][0]
        element = ElementTree.SubElement(
            parent,
            "Node",
            pos=side,
            depth=str(depth),
            IVar=str(-1 if is_leaf else tree.feature[node]),
            Cut=str(tree.threshold[node]),
            cType="1",
            res="0",
            rms="0",
            purity=str(signal / (signal + background)) if is_leaf else "0",
            nType=("1" if signal > background else "-1") if is_leaf else "0",
        )
        if not is_leaf:
            add(element, tree, tree.children_left[node], "l", depth + 1)
            add(element, tree, tree.children_right[node], "r", depth + 1)

    root = ElementTree.Element("MethodSetup", Method="BDT::BDT")
    weights = ElementTree.SubElement(root, "Weights", NTrees=str(len(bdt)), AnalysisType="0")
    for index, estimator in enumerate(bdt.estimators_):
        weight = str(bdt.estimator_weights_[index])
        element = ElementTree.SubElement(
            weights, "BinaryTree", boostWeight=weight, itree=str(index)
        )
        add(element, estimator.tree_, 0, "s", 0)
    ElementTree.ElementTree(root).write(path)


def writing(path: Path) -> None:
    tree = DecisionTreeClassifier(max_depth=3, max_features=0.3)
    bdt = AdaBoostClassifier(tree, n_estimators=800, learning_rate=0.5, random_state=0)
    bdt.fit(events[:4000], 2 * labels[:4000] - 1)
    job = f"AdaBoost, {len(bdt)} × depth 3"
    times = best_times(
        {
            "koza": lambda: koza.convert(bdt, path, names, check=False),
            "peer": lambda: write_element_by_element(bdt, path.with_stem("peer")),
        },
        repeats=15,
    )
    compare(f"{job}, check=False", times["koza"], "element by element", times["peer"], goal=5)
    (checked,) = best_times({"": lambda: koza.convert(bdt, path, names)}, repeats=3).values()
    row(f"{job}, with the check", duration(checked), goal="under 2 s", met=checked < 2)


def reading(path: Path, n_trees: int, depth: int, n_events: int, has_goals: bool) -> None:
    bdt = HistGradientBoostingClassifier(
        max_iter=n_trees,
        max_depth=depth,
        max_leaf_nodes=None,
        min_samples_leaf=5,
        learning_rate=0.02,
        early_stopping=False,
    )
    koza.convert(bdt.fit(events[:10_000], labels[:10_000]), path, names, check=False)
    job = f"{path.stat().st_size / 1e6:.1f} MB, {n_trees:,} × depth {depth}"
    many = varied(events, n_events)
    many.tofile(path.with_name("events.f32"))
    shutil.copy(MACRO, path.parent)
    command = ["root", "-l", "-b", "-q", f"{MACRO.name}({len(names)}, {n_events})"]
    output = subprocess.check_output(command, cwd=path.parent, env=root_environment())
    booking, loop, their_memory = np.array(output.split()[-3:], float)

    model = koza.load(path)
    times = best_times({"load": lambda: koza.load(path), "score": lambda: model.predict(many)}, 3)
    compare(f"load {job}", times["load"], "BookMVA", booking)
    memory = float(subprocess.check_output([sys.executable, "-c", MEMORY_OF_LOADING, path]))
    cells = f"{memory / 1e6:.0f} MB", f"BookMVA: {their_memory / 1e6:.0f} MB"
    row("memory to load it", *cells, f"{their_memory / memory:.1f}×")
    job = f"score {n_events:,} events with it"
    compare(job, times["score"], "Reader's C++ loop", loop, 10 if has_goals else None)


numba.set_num_threads(1)
heading("TMVA files")
with TemporaryDirectory() as folder:
    writing(Path(folder, "model.xml"))
    reading(Path(folder, "model.xml"), 300, 3, 50_000, has_goals=False)
    reading(Path(folder, "model.xml"), 1800, 6, 10_000, has_goals=True)
