"""Writes this release's files into tests/released, once, with their sources' scores."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import koza
from koza.model import Activation, Missing, ScoreKind, building
from koza.model.operators import apply
from tests.graphs import graph_of
from tests.support import random_forest, random_network, toy_events


def graph():
    """Trees and a network side by side, behind a step that mixes the inputs."""
    row = building.input_row(4)
    mixed = apply("float32", apply("tanh", row) + building.take(row, [1, 2, 3, 0]))
    return graph_of(
        building.concatenate([random_forest().build(mixed), random_network().build(row)])
    )


def main():
    folder = Path(__file__).with_name("released") / koza.__version__
    folder.mkdir()  # fails for a release that has its files
    labelled = {"classes": ("b", "s")}
    forest, network = random_forest(**labelled), random_network(**labelled)
    with_sentinel = replace(forest, missing=Missing.routed(4, learned=True, sentinel=-999))
    regression = random_forest(link=Activation.LINEAR, score=ScoreKind.REGRESSION)
    models = {
        "graph.onnx": graph(),
        "graph.h": graph(),
        "forest.onnx": with_sentinel,
        "forest.xml": with_sentinel,
        "forest.mvautils.root": forest,
        "regression.gbrforest.root": regression,
        "network.xml": network,
        "network.json": network,
        "network.yaml": network,
    }
    events = toy_events(8)[0]
    events[0, 1] = -999
    answers = {}
    for name, model in models.items():
        format = name.split(".")[1] if name.endswith(".root") else None
        koza.convert(model, folder / name, format=format)
        convention = koza.formats.for_path(folder / name, format).convention(model)
        scores = convention.from_score(model.predict(events))
        answers[name] = {"signal": model.signal, "scores": scores.tolist()}
    # Most of a header is a copy of the kernels, which would turn up in every search.
    (folder / "graph.h.gz").write_bytes(gzip.compress((folder / "graph.h").read_bytes(), mtime=0))
    (folder / "graph.h").unlink()
    answers["graph.h.gz"] = answers.pop("graph.h")
    (folder / "answers.json").write_text(json.dumps({"events": events.tolist(), "files": answers}))


if __name__ == "__main__":
    main()
