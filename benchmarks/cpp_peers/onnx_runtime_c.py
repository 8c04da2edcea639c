"""ONNX Runtime is called here from compiled code, through the C library in its Python package.

The session is set up with ctypes, and only the loop over events is compiled. That loop does the
least that a user's program can: its tensors are made once, for the inputs and for the outputs.
"""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime

from koza.scorers.process import compiler, run

_API_VERSION, _FATAL, _CPU_MEMORY = 12, 4, (0, 0)
# These are places in the struct OrtApi, which never change.
_FUNCTIONS = {
    "GetErrorMessage": 2,
    "CreateEnv": 3,
    "CreateSessionFromArray": 8,
    "Run": 9,
    "CreateSessionOptions": 10,
    "SetIntraOpNumThreads": 24,
    "SetInterOpNumThreads": 25,
    "CreateTensorWithDataAsOrtValue": 49,
    "GetTensorMutableData": 51,
    "GetTensorShapeElementCount": 64,
    "GetTensorTypeAndShape": 65,
    "CreateCpuMemoryInfo": 69,
}
_LOOP = """
#include <cstddef>
using Run = void* (*)(void*, void*, char**, void**, std::size_t, char**, std::size_t, void**);
extern "C" void* run_all(Run run, void* session, char** input_names, void** inputs,
                         std::size_t n_inputs, char** output_names, void** outputs,
                         std::size_t n_outputs, std::size_t n_calls) {
  for (std::size_t i = 0; i < n_calls; ++i, inputs += n_inputs, outputs += n_outputs) {
    void* error =
        run(session, nullptr, input_names, inputs, n_inputs, output_names, n_outputs, outputs);
    if (error) return error;
  }
  return nullptr;
}
"""


class Session:
    """The session runs on one thread, with all of ONNX Runtime's optimisations."""

    def __init__(self, model: onnx.ModelProto, outputs: Mapping[str, int]) -> None:
        """`outputs` gives the name of each float tensor to fetch, and its size for one event."""
        options, content = _create("CreateSessionOptions"), model.SerializeToString()
        _call("SetIntraOpNumThreads", options, 1)
        _call("SetInterOpNumThreads", options, 1)
        size = c_size_t(len(content))
        self._session = _create("CreateSessionFromArray", _environment(), content, size, options)
        self._outputs = outputs

    def call(
        self, inputs: Mapping[str, np.ndarray], events_a_call: int
    ) -> tuple[Callable[[], None], np.ndarray]:
        """Give a function that scores all events, and the scores of its first run."""
        n_calls = len(next(iter(inputs.values()))) // events_a_call
        parts = [np.split(each, n_calls) for each in inputs.values()]
        given = [_tensor(part) for call in zip(*parts, strict=True) for part in call]
        results = (c_void_p * (n_calls * len(self._outputs)))()
        arguments = (
            *(c_void_p(_api()[_FUNCTIONS["Run"]]), self._session),
            *(_texts(inputs), (c_void_p * len(given))(*given), c_size_t(len(inputs))),
            *(_texts(self._outputs), results, c_size_t(len(self._outputs)), c_size_t(n_calls)),
        )

        def score(_kept_alive: object = parts) -> None:
            _require_success(_loop()(*arguments))

        score()
        sizes = list(self._outputs.values())
        values = [
            _floats(tensor, (events_a_call, size))
            for tensor, size in zip(results, sizes * n_calls, strict=True)
        ]
        return score, np.hstack([np.vstack(values[i :: len(sizes)]) for i in range(len(sizes))])


def _tensor(values: np.ndarray) -> c_void_p:
    return _create(
        "CreateTensorWithDataAsOrtValue",
        *(_cpu_memory(), values.ctypes, c_size_t(values.nbytes)),
        *((c_int64 * values.ndim)(*values.shape), c_size_t(values.ndim)),
        onnx.helper.np_dtype_to_tensor_dtype(values.dtype),
    )


def _floats(tensor: int, shape: tuple[int, int]) -> np.ndarray:
    layout = _create("GetTensorTypeAndShape", c_void_p(tensor))
    if _create("GetTensorShapeElementCount", layout).value != shape[0] * shape[1]:
        raise RuntimeError(f"an output does not have the shape {shape}")
    data = _create("GetTensorMutableData", c_void_p(tensor))
    return np.ctypeslib.as_array(ctypes.cast(data, ctypes.POINTER(ctypes.c_float)), shape)


def _texts(names: Mapping[str, Any]) -> Any:
    return (c_char_p * len(names))(*(name.encode() for name in names))


def _create(function: str, *arguments: Any) -> c_void_p:
    _call(function, *arguments, byref(made := c_void_p()))
    return made


def _call(function: str, *arguments: Any) -> None:
    _require_success(ctypes.CFUNCTYPE(c_void_p)(_api()[_FUNCTIONS[function]])(*arguments))


def _require_success(status: int | None) -> None:
    if status:
        message = ctypes.CFUNCTYPE(c_char_p, c_void_p)(_api()[_FUNCTIONS["GetErrorMessage"]])
        raise RuntimeError(message(status).decode())


@cache
def _api() -> Any:
    [path] = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*")
    get_base = ctypes.CDLL(str(path)).OrtGetApiBase
    get_base.restype = ctypes.POINTER(ctypes.CFUNCTYPE(ctypes.POINTER(c_void_p), ctypes.c_uint32))
    return get_base()[0](_API_VERSION)


@cache
def _environment() -> c_void_p:
    return _create("CreateEnv", _FATAL, b"koza")


@cache
def _cpu_memory() -> c_void_p:
    return _create("CreateCpuMemoryInfo", *_CPU_MEMORY)


@cache
def _loop() -> Any:
    with TemporaryDirectory() as folder:
        source, library = Path(folder, "loop.cpp"), Path(folder, "loop.so")
        source.write_text(_LOOP)
        run([*compiler(), "-O2", "-shared", "-fPIC", source, "-o", library], "c++")
        function = ctypes.CDLL(str(library)).run_all
    function.restype = c_void_p
    return function
