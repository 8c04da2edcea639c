"""This program answers the calls of process.py. Only it imports TensorFlow and tf2onnx."""

import os
import pickle
from pathlib import Path
from textwrap import shorten
from typing import Any

from koza.common.optional import require
from koza.errors import KozaError
from koza.formats.onnx.interface import Interface
from koza.model.arrays import Events, Scores
from koza.spec.options import Options


def convert(path: Path, options: Options) -> tuple[bytes, str, str]:
    """Give the ONNX graph, the version that wrote the file, and the version that runs here."""
    tf = require("tensorflow", "tensorflow")
    require("tf2onnx", "tensorflow")
    from koza.frameworks.tensorflow.conversion import to_onnx
    from koza.frameworks.tensorflow.loading import load

    loaded = load(path, options)
    with loaded.session:
        return to_onnx(loaded, options).SerializeToString(), loaded.version, tf.__version__


def score(path: Path, options: Options, interface: Interface, events: Events) -> Scores:
    """Run the file's own graph, which neither freezing nor tf2onnx has touched."""
    from koza.formats.onnx.driver import Runner
    from koza.frameworks.tensorflow.loading import load

    loaded = load(path, options)

    def run(heads: list[str], feeds: dict[str, Any]) -> Any:
        tensors = {loaded.inputs[name]: values for name, values in feeds.items()}
        return loaded.session.run(list(loaded.heads.values()), tensors)

    with loaded.session:
        return Runner(run, *interface).score_all(events.astype(float))


def main() -> None:
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that what TensorFlow prints is no part of an answer
    while requests.peek(1):
        function, arguments = pickle.load(requests)
        answer: object
        try:
            answer = (convert if function == "convert" else score)(*arguments)
        except KozaError as refusal:
            answer = refusal
        except Exception as error:  # TensorFlow's and tf2onnx's errors have no common base
            answer = KozaError(
                f"TensorFlow cannot {function} this graph: {shorten(str(error), 300)}"
            )
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
