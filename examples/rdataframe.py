"""Apply a BDT inside ROOT's RDataFrame, with no Python and no compiled library.

This writes tagger.h, events.root and apply.C, runs `root apply.C`, and compares the new column with
scikit-learn's own predictions. It needs ROOT on PATH, or `koza install-root`.
"""

import subprocess
from pathlib import Path

import numpy as np
import uproot
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza.scorers.root import root_environment

VARIABLES = ["pt", "eta", "isolation", "d0"]

MACRO = """\
#include <ROOT/RDataFrame.hxx>

#include "tagger.h"

double tagger_score(float pt, float eta, float isolation, float d0) {
  const float inputs[tagger::n_inputs] = {pt, eta, isolation, d0};
  double score;
  tagger::predict(inputs, &score);
  return score;
}

void apply() {
  if (!tagger::self_test()) throw std::runtime_error("this build of tagger.h gives wrong scores");
  ROOT::RDataFrame("events", "events.root")
      .Define("score", "tagger_score(pt, eta, isolation, d0)")
      .Snapshot("events", "scored.root");
}
"""

events, labels = make_classification(2000, len(VARIABLES), random_state=0)
events = events.astype(np.float32)
bdt = GradientBoostingClassifier(random_state=0).fit(events, labels)
print(koza.convert(bdt, "tagger.h", VARIABLES))

with uproot.recreate("events.root") as file:
    tree = file.mktree("events", dict.fromkeys(VARIABLES, np.float32))
    tree.extend(dict(zip(VARIABLES, events.T, strict=True)))
Path("apply.C").write_text(MACRO)
subprocess.run(["root", "-l", "-b", "-q", "apply.C"], env=root_environment(), check=True)

with uproot.open("scored.root") as file:
    scores = file["events"]["score"].array(library="np")
difference = np.abs(scores - bdt.predict_proba(events)[:, 1]).max()
print(f"RDataFrame against scikit-learn on {len(scores):,} events: they differ by {difference:.2g}")
assert difference < 1e-6
