"""The reader imports what PyTorch's exporter makes of a module, and scores with the module."""

from dataclasses import replace
from textwrap import shorten
from typing import Any

import numpy as np
import torch

from koza.common.optional import require
from koza.errors import KozaError
from koza.formats.onnx.reader import read_proto
from koza.frameworks.torch.export import FlatModule, to_onnx
from koza.frameworks.torch.inputs import call_of_module, call_of_program
from koza.frameworks.torch.modules import copy_for_scoring, evaluating, unwrapped
from koza.frameworks.torch.outputs import by_name, choose_heads
from koza.model import Origin, Scorer, Source
from koza.model.arrays import Events, Scores
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    original = unwrapped(model)
    with evaluating(original):
        module = copy_for_scoring(original)
        is_program = isinstance(model, torch.export.ExportedProgram)
        call = call_of_program(model, options) if is_program else call_of_module(module, options)
        try:
            outputs = by_name(call.run(module, call.examples()))
        except Exception as error:  # forward() is the user's code
            raise _failure(error) from error
        flat = FlatModule(module, call, choose_heads(outputs, options.heads))
        proto = to_onnx(flat)
    graph = read_proto(proto, Options(heads=[head.name for head in proto.graph.output]))
    kind = getattr(original, "original_name", type(model if is_program else original).__name__)
    origin = Origin("PyTorch", str(torch.__version__), kind)
    scorer = _scorer(original, flat)
    return Source(replace(graph, origin=origin, metadata=()), lambda: scorer, live=True)


def _scorer(original: Any, flat: FlatModule) -> Scorer:
    require("onnxruntime", "torch")
    from koza.formats.onnx.driver import Runner

    def run(heads: list[str], feeds: dict[str, Any]) -> list[Any]:
        count = len(next(iter(feeds.values())))
        # squeeze() would drop the axis of a lone event, so that one is given twice.
        rows = [0, 0] if count == 1 and flat.call.batch is None else slice(None)
        results = flat(*(torch.from_numpy(values[rows]) for values in feeds.values()))
        return [x.numpy()[:1] if isinstance(rows, list) else x.numpy() for x in results]

    def score(events: Events) -> Scores:
        runner = Runner(run, flat.call.inputs, list(flat.heads), flat.call.batch, [])
        try:
            with evaluating(original):
                return runner.score_all(events.astype(np.float64))
        except Exception as error:  # as above
            raise _failure(error) from error

    return Scorer(f"PyTorch {torch.__version__}", score)


def _failure(error: Exception) -> KozaError:
    return KozaError(f"the module fails: {shorten(str(error), 300)}")
