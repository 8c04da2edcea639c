"""Scores events with ONNX Runtime, as a program with the arguments that `driver.hpp` describes."""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime

from koza.formats.onnx.spec import VARIABLES_KEY

_EVENTS_PER_CALL = 4096


def main(model: str, *files: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # as experiments run it
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    metadata = session.get_modelmeta().custom_metadata_map
    if VARIABLES_KEY not in metadata:
        raise ValueError(f"the file's metadata has no {VARIABLES_KEY!r}, so it is not from koza")
    variables = json.loads(metadata[VARIABLES_KEY])
    if not files:
        print(*(f"input {name.encode().hex()}" for name in variables), sep="\n")
        return
    events = np.fromfile(files[0], np.float32).reshape(-1, len(variables))
    name = session.get_inputs()[0].name
    with Path(files[1]).open("wb") as file:
        for first in range(0, len(events), _EVENTS_PER_CALL):
            [scores] = session.run(None, {name: events[first : first + _EVENTS_PER_CALL]})
            scores.astype(np.float64).tofile(file)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise SystemExit(str(error)) from None
