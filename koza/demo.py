"""The demo trains a tagger on generated jets, converts it and validates the file."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.api.conversion import Summary, convert
from koza.api.validation import validate
from koza.common.files import make_folder, refuse_foreign
from koza.reporting.validation import ValidationReport

VARIABLES = [("pt", "F"), ("eta", "F"), ("mass", "F"), ("ip_significance", "F"), ("nTracks", "I")]


def generated_jets(count: int, seed: int = 0) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """Draw toy jets in the order of `VARIABLES`, and labels: 1 for b jets and 0 for light ones."""
    random = np.random.default_rng(seed)
    is_b = random.integers(2, size=count)
    pt = 20 + random.exponential(40 + 10 * is_b)
    eta = random.normal(0, 1.4 - 0.2 * is_b)
    mass = random.gamma(2 + 1.2 * is_b, 0.6)
    ip_significance = random.normal(size=count) + is_b * random.exponential(0.3 * np.log(pt))
    n_tracks = random.poisson(1 + 0.6 * np.log(pt) + 1.5 * is_b)
    return np.column_stack([pt, eta, mass, ip_significance, n_tracks]).astype(np.float32), is_b


def run_demo(folder: Path) -> tuple[Summary, ValidationReport]:
    """Leave the XML and report.html in the folder. Without scikit-learn, koza trains a network."""
    name, fit = ("bdt", _bdt) if find_spec("sklearn") else ("network", _network)
    make_folder(folder)
    file, page = folder / f"{name}.xml", folder / "report.html"
    for path in (file, page):
        refuse_foreign(path)
    tagger = fit(*generated_jets(5000))
    summary = convert(tagger, file, VARIABLES)
    events, labels = generated_jets(10_000, seed=1)
    report = validate(tagger, summary.path, events, labels, variables=VARIABLES)
    report.save(page)
    return summary, report


def _bdt(jets: NDArray[Any], is_b: NDArray[Any]) -> Any:
    from sklearn.ensemble import GradientBoostingClassifier

    return GradientBoostingClassifier(random_state=0).fit(jets, is_b)


def _network(jets: NDArray[Any], is_b: NDArray[Any]) -> Any:
    from koza.training import train

    columns = {name: values for (name, _), values in zip(VARIABLES, jets.T, strict=True)}
    return train(columns | {"is_b": is_b}, "is_b ~ *", [16, 8])
