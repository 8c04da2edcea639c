"""Apply a BDT inside ROOT's RDataFrame, with no Python and no compiled library.

The header finds its branches, whatever their types, and computes variables such as log(pt) itself.
This writes tagger.h, events.root and apply.C, runs `root apply.C`, and compares the new column with
scikit-learn's own predictions. It needs ROOT on PATH, or `koza install-root`.
"""

import subprocess
from pathlib import Path

import numpy as np
import uproot
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza.scorers.root import root_environment

VARIABLES = ["log(pt)", "abs(eta)", "isolation / pt", "nHits"]

MACRO = """\
#include <ROOT/RDataFrame.hxx>

#include "tagger.h"

void apply() {
  if (!tagger::self_test()) throw std::runtime_error("this build of tagger.h gives wrong scores");
  ROOT::RDataFrame("events", "events.root")
      .Define("score", tagger::expression)
      .Snapshot("events", "scored.root");
}
"""

random = np.random.default_rng(0)
is_prompt = random.random(2000) < 0.5
pt = np.float32(10 + random.exponential(15 + 20 * is_prompt))
eta = random.normal(0, 1.5, len(pt))
isolation = np.float32(random.exponential(8 - 6 * is_prompt))
n_hits = np.uint8(random.poisson(9 + 2 * is_prompt))

events = np.column_stack([np.log(pt), abs(eta), isolation / pt, n_hits])
bdt = GradientBoostingClassifier(random_state=0).fit(events, is_prompt)
print(koza.convert(bdt, "tagger.h", VARIABLES))

with uproot.recreate("events.root") as file:
    file.mktree("events", {"pt": pt, "eta": eta, "isolation": isolation, "nHits": n_hits})
Path("apply.C").write_text(MACRO)
subprocess.run(["root", "-l", "-b", "-q", "apply.C"], env=root_environment(), check=True)

with uproot.open("scored.root") as file:
    scores = file["events"]["score"].array(library="np")
difference = np.abs(scores - bdt.predict_proba(events)[:, 1]).max()
print(f"RDataFrame against scikit-learn on {len(scores):,} events: they differ by {difference:.2g}")
assert difference < 1e-6
