"""A b-tagger from two ROOT files of generated jets: pretrain, fine-tune, write YAML, validate."""

import argparse

import numpy as np

import koza
from koza.data import write_events


def generated_jets(count: int, seed: int) -> dict[str, np.ndarray]:
    """Toy jets. Those from b quarks have displaced tracks and a heavy secondary vertex."""
    random = np.random.default_rng(seed)
    bottom = random.integers(2, size=count, dtype=np.int32)
    pt = 20 + random.exponential(40 + 10 * bottom)
    flight = bottom * random.exponential(0.3 * np.log(pt))
    return {
        "bottom": bottom,
        "pt": pt,
        "eta": random.normal(0, 1.3, count),
        "nTracks": random.poisson(1 + 0.6 * np.log(pt) + bottom).astype(np.int32),
        "nVertices": random.binomial(2, 0.15 + 0.3 * bottom).astype(np.int32),
        "mass": random.gamma(2 + bottom, 0.6).astype(np.float32),
        "energy_fraction": random.beta(2 + bottom, 3).astype(np.float32),
        "flight_significance": random.exponential(1 + flight).astype(np.float32),
        "ip_significance": random.normal(flight).astype(np.float32),
        "delta_r": random.rayleigh(0.1 - 0.02 * bottom).astype(np.float32),
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--small", action="store_true", help="fewer jets, for a quick run")
count = 2000 if parser.parse_args().small else 100_000

files = ["jets_1.root:physics", "jets_2.root:nominal"]
for seed, path in enumerate(files):
    write_events(path, generated_jets(count, seed))

network = koza.train(
    files, "bottom ~ * - eta", [17, 12, 5, 3], activation="sigmoid", pretrain_epochs=10, epochs=10
)
network.history.plot("btagger.png")
summary = koza.convert(network, "btagger.yaml")

unseen = generated_jets(count, seed=2)
report = koza.validate(network, summary.path, unseen, labels="bottom")
print(summary, report, sep="\n\n")
print(network.predict_map({name: values[0] for name, values in unseen.items()}))
raise SystemExit(0 if report.passed else 1)
