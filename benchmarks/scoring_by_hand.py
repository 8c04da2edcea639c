"""Score every jet with uproot, Awkward and XGBoost: `scoring_by_hand.py MODEL IN.root OUT.root`.

This is the peer of `koza score` in scoring.py. It reads only the branches that it needs, in steps,
and compresses its output as koza does.
"""

import sys

import awkward as ak
import numpy as np
import uproot
import xgboost

model, source, target = sys.argv[1:]
booster = xgboost.Booster(model_file=model)
names = booster.feature_names
with uproot.recreate(target, compression=uproot.ZSTD(1)) as file:
    tree = file.mktree("scores", {"score": "var * float32"})
    for events in uproot.iterate({source: "Events"}, names, step_size=100_000):
        counts = ak.to_numpy(ak.num(events[names[0]]))
        matrix = np.empty((counts.sum(), len(names)), np.float32)
        for index, name in enumerate(names):
            column = events[name]
            is_jagged = column.ndim > 1
            values = ak.to_numpy(ak.flatten(column) if is_jagged else column)
            matrix[:, index] = values if is_jagged else np.repeat(values, counts)
        tree.extend({"score": ak.unflatten(booster.inplace_predict(matrix), counts)})
