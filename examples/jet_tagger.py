"""Score every jet of a NanoAOD-like file: into a friend tree, on Awkward arrays, in RDataFrame.

This writes nano.root, trains a quark-gluon tagger on its jets, and compares each of the three with
scikit-learn's own predictions. It needs ROOT on PATH, or `koza install-root`.
"""

import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza.data import read_matrix
from koza.scorers.root import root_environment

# The last is the event's, and is repeated for each of its jets.
VARIABLES = ["log(Jet_pt)", "abs(Jet_eta)", "Jet_mass/Jet_pt", "Jet_nConstituents", "PV_npvs"]

MACRO = """\
#include <ROOT/RDataFrame.hxx>

#include "tagger.h"

void apply() {
  ROOT::RDataFrame("Events", "nano.root")
      .Define("Jet_quark", tagger::expression)
      .Snapshot("Events", "snapshot.root", {"Jet_quark"});
}
"""


def write_nano(path: str, n_events: int) -> None:
    """Gluon jets are heavier and have more constituents. Pile-up adds some to all jets."""
    random = np.random.default_rng(0)
    n_jets, n_vertices = random.poisson(3, n_events), random.poisson(30, n_events)
    is_gluon = random.random(n_jets.sum()) < 0.5
    pt = 20 + random.exponential(60, len(is_gluon))
    constituents = (2.5 + 1.5 * is_gluon) * np.log(pt) + np.repeat(n_vertices, n_jets) / 10
    jets = {
        "pt": np.float32(pt),
        "eta": np.float32(random.normal(0, 1.8, len(pt))),
        "mass": np.float32(pt * random.gamma(4 + 2 * is_gluon, 0.025)),
        "nConstituents": np.uint8(random.poisson(constituents)),
        "partonFlavour": np.int16(np.where(is_gluon, 21, 1)),
    }
    with uproot.recreate(path) as file:
        file.mktree(
            "Events", {"Jet": ak.unflatten(ak.zip(jets), n_jets), "PV_npvs": np.uint8(n_vertices)}
        )


write_nano("nano.root", 2000)
table = read_matrix("nano.root", [*VARIABLES, "Jet_partonFlavour != 21"], per_object=True)
jets, is_quark = table[:, :-1], table[:, -1]
bdt = GradientBoostingClassifier(random_state=0).fit(jets, is_quark)
tagger = koza.load(bdt, variables=VARIABLES)
scores = {}

print(koza.score(tagger, "nano.root:Events", "friend.root", outputs=["Jet_quark"]))
with uproot.open("friend.root:scores") as tree:
    scores["the friend tree"] = tree["Jet_quark"].array()

with uproot.open("nano.root:Events") as tree:
    events = tree.arrays()
scores["Awkward arrays"] = tagger.predict_map(events)["score"]

print(koza.convert(tagger, "tagger.h"))
Path("apply.C").write_text(MACRO)
subprocess.run(["root", "-l", "-b", "-q", "apply.C"], env=root_environment(), check=True)
with uproot.open("snapshot.root:Events") as tree:
    scores["RDataFrame"] = tree["Jet_quark"].array()

expected = bdt.predict_proba(jets)[:, 1]
for way, found in scores.items():
    assert ak.all(ak.num(found) == events["nJet"])
    difference = np.abs(ak.to_numpy(ak.flatten(found)) - expected).max()
    print(f"{way} against scikit-learn on {len(jets):,} jets: they differ by {difference:.2g}")
    assert difference < 1e-6
