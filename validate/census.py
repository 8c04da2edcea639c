"""Hold koza to the answers of each model file's own runtime, for every case in or below a folder.

A case is a folder with the model, case.json (its `file`, and the `options` to load it with),
inputs.npy and expected.npy. Only QKeras and TMVA's Likelihood may be refused, and only by name.
"""

import json
from pathlib import Path

import numpy as np
from answers import hold_to_answers
from common import Table, folder_argument

import koza
from koza.model.description import FLOAT_TOLERANCE

MAY_BE_REFUSED = ("QKeras", "Likelihood")


def check_case(folder: Path, table: Table) -> None:
    case, title = json.loads((folder / "case.json").read_text()), "/".join(folder.parts[-2:])
    try:
        model = koza.load(folder / case["file"], **case["options"])
    except koza.KozaError as error:
        cause = str(error).removeprefix(f"{folder / case['file']}: ")
        table.add(title, any(word in cause for word in MAY_BE_REFUSED), f"refused: {cause}")
        return
    events, expected = np.load(folder / "inputs.npy"), np.load(folder / "expected.npy")
    if model.score.is_binary and expected.shape[1] == 2:  # ONNX gives both classes
        expected = expected[:, 1:]
    hold_to_answers(title, model, events, expected.astype(float), FLOAT_TOLERANCE, table)


if __name__ == "__main__":
    root, table = folder_argument(__doc__), Table()
    for case in sorted(root.rglob("case.json")):
        check_case(case.parent, table)
    raise SystemExit(table.close())
