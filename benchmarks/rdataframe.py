"""The header's `expression` beside RBDT, in RDataFrame as ROOT's interpreter runs it.

XGBoost is trained on the HIGGS events. Both rivals are strings given to `Define`, on one thread. A
third string only reads the same columns, and its time, that of the event loop, is taken off. The
three take turns, and the least of 7 CPU times counts. The sums of their scores must agree.
"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import numpy as np
import uproot
from timing import cases_folder, compare, duration, heading, higgs, row, varied
from xgboost import XGBClassifier

import koza
from koza.scorers.process import run
from koza.scorers.root import root_environment

N_ROWS = 20_000
FORESTS = [(800, 3), (500, 6), (100, 4)]

MACRO = """\
#include <ROOT/RDataFrame.hxx>
#include <TMVA/RBDT.hxx>
#include <ctime>

#include "tagger.h"

TMVA::Experimental::RBDT rbdt;

template <class Score>
void race(const char* tree, std::vector<std::string> expressions) {{
  std::vector<ROOT::RDF::RNode> frames;
  for (const auto& expression : expressions) {{
    frames.push_back(ROOT::RDataFrame(tree, "events.root").Define("s", expression));
  }}
  for (int turn = 0; turn < 7; ++turn) {{
    for (auto& frame : frames) {{
      double sum = 0;
      const auto start = std::clock();
      frame.Foreach([&](const Score& s) {{ sum += Sum(ROOT::RVecD{{s}}); }}, {{"s"}});
      std::printf("%.9g %.9g\\n", double(std::clock() - start) / CLOCKS_PER_SEC, sum);
    }}
  }}
}}

void timed() {{
  std::vector<std::string> features = {{{features}}};
  rbdt = TMVA::Experimental::RBDT::LoadText("dump.txt", features, 1, true, 0);
  race<double>("events", {{"double({total})", tagger::expression,
                          "double(rbdt.Compute(ROOT::RVecF{{{event}}})[0])"}});
  race<ROOT::RVecD>("jets", {{"ROOT::RVecD(std::max({{{sizes}}}))", tagger::expression, R"(
    ROOT::RVecD s(x0.size());
    for (std::size_t i = 0; i < s.size(); ++i) s[i] = rbdt.Compute(ROOT::RVecF{{{jet}}})[0];
    return s;)"}});
}}
"""


def write_events(rows: np.ndarray, names: list[str]) -> None:
    """Store the same rows once as events, and once as about five jets an event."""
    ends = np.sort(np.random.default_rng(0).integers(len(rows), size=len(rows) // 5))
    counts = np.diff([0, *ends, len(rows)])
    events = dict(zip(names, np.ascontiguousarray(rows.T), strict=True))
    jets = {name: ak.unflatten(values, counts) for name, values in events.items()}
    with uproot.recreate("events.root", compression=None) as file:
        file.mktree("events", dict.fromkeys(names, "float32")).extend(events)
        file.mktree("jets", dict.fromkeys(names, "var * float32"), counter_name=lambda _: "n")
        file["jets"].extend(jets)


def race(bdt: XGBClassifier, names: list[str]) -> np.ndarray:
    """Give the least seconds a row: for events and for jets, of the loop, koza and RBDT."""
    koza.convert(bdt, "tagger.h", names, check=False)
    bdt.get_booster().dump_model("dump.txt")
    macro = MACRO.format(
        features=", ".join(f'"f{index}"' for index in range(len(names))),
        total=" + ".join(names),
        sizes=", ".join(f"{name}.size()" for name in names),
        event=", ".join(names),
        jet=", ".join(f"{name}[i]" for name in names),
    )
    Path("timed.C").write_text(macro)
    printed = run(["root", "-l", "-b", "-q", "timed.C"], "ROOT", root_environment())
    seconds, sums = np.array(printed.split()[-84:], float).reshape(2, 7, 3, 2).transpose(3, 0, 1, 2)
    np.testing.assert_allclose(sums[..., 1], sums[..., 2], rtol=1e-5)
    return seconds.min(axis=1) / N_ROWS


def main() -> None:
    events, labels, _ = higgs(cases_folder(__doc__))
    names = [f"x{index}" for index in range(events.shape[1])]
    heading("RDataFrame: time a score, event loop apart")
    with TemporaryDirectory() as folder, chdir(folder):
        write_events(varied(events, N_ROWS), names)
        for n_trees, depth in FORESTS:
            settings = {"max_depth": depth, "learning_rate": 0.05, "base_score": 0.5, "n_jobs": 1}
            bdt = XGBClassifier(n_estimators=n_trees, **settings).fit(events, labels)
            times = race(bdt, names)
            for rows, (loop, ours, theirs) in zip(("events", "jets"), times, strict=True):
                job = f"{n_trees} trees of depth {depth}, {rows}"
                compare(job, ours - loop, "RBDT", theirs - loop, goal=5)
        row(f"the loop over events, reading {len(names)} branches", duration(times[0, 0]))


if __name__ == "__main__":
    main()
