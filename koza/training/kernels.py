"""Matrix products and tanh take the form that is quickest for their size and the processor."""

from collections.abc import Callable, Set
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from koza.model import Activation
from koza.training.functions import (
    FUNCTIONS,
    Array,
    Program,
    Tanh,
    assign,
    buffer,
    in_place,
    numpy_tanh,
    run,
)

# On these processors, OpenBLAS spares a small product the repacking of its operands.
_SMALL_MATRIX_CORES = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_MOST_EVENTS = 128  # in a larger batch, the repacking pays
_MOST_COMPILED_WEIGHTS = 2000  # of a layer; BLAS is quicker at the gradient of a larger one
_MOST_TILED_TERMS = 2048  # a panel of more would outgrow the second cache


class Kernels(NamedTuple):
    """These choices change the speed of a step, and the last bits of its result."""

    in_strips: bool = False
    compiles_activations: bool = False
    compiles_gradients: bool = False
    compiles_all: bool = False  # whole steps, the gathering of events and their evaluation
    tiles_large_products: bool = False

    @classmethod
    def best(
        cls, blas_cores: Set[str], threads: int, batch_size: int, is_long: bool, compiles_all: bool
    ) -> "Kernels":
        has_small_kernels = bool(blas_cores & _SMALL_MATRIX_CORES)
        in_strips = has_small_kernels and threads == 1 and batch_size <= _MOST_EVENTS
        compiles_gradients = compiles_all or (is_long and not has_small_kernels)
        # Only OpenBLAS names its cores. Another may have a unit for matrices, as Apple's does.
        tiles_large_products = threads == 1 and any(blas_cores)
        return cls(in_strips, is_long, compiles_gradients, compiles_all, tiles_large_products)

    def loop(
        self, program: Program, current: Array, random: np.random.Generator
    ) -> Callable[[Array], None]:
        """Give the call that copies each of some batches to `current`, and runs the program."""
        if self.compiles_all:
            return load_translation().CompiledLoop(program, current, random)

        def run_on_each(batches: Array) -> None:
            for batch in batches:
                current[...] = batch
                run(program)

        return run_on_each

    def gather(self, matrix: Array, events: Array) -> Array:
        """Give these rows of a matrix as columns."""
        fits = self.compiles_all and matrix.flags.c_contiguous and matrix.shape[1] >= 4
        if not fits or len(events) < compiled_kernels().GATHERED_AT_ONCE:
            return matrix.take(events, axis=0).T
        columns = np.empty((matrix.shape[1], len(events)), matrix.dtype)
        compiled_kernels().gather(matrix, events, columns)
        return columns

    @property
    def tanh_of_evaluation(self) -> Tanh:
        return compiled_kernels().tanh if self.compiles_all else numpy_tanh

    def product(self, left: Array, right: Array, out: Array) -> Program:
        is_tiled = self.tiles_large_products or left.size <= _MOST_COMPILED_WEIGHTS
        fits = len(right) <= _MOST_TILED_TERMS and (right.flags.c_contiguous or len(right) >= 4)
        if self.compiles_all and is_tiled and fits and out.shape[1] >= _products().LANES:
            return _products().in_tiles(left, right, out)  # type: ignore[no-any-return]
        return (product_in_strips if self.in_strips else product)(left, right, out)

    def gradient(self, deltas: Array, inputs: Array, out: Array) -> Program:
        """Bind `out = deltas @ inputs.T`."""
        if self.compiles_gradients and out.size <= _MOST_COMPILED_WEIGHTS:
            return [partial(_products().row_products, deltas, inputs, out)]
        return self.product(deltas, inputs.T, out)

    def activate(self, function: Activation, z: Array) -> Program:
        return FUNCTIONS[function].apply(
            z, compiled_kernels().tanh if self.compiles_activations else numpy_tanh
        )

    def times_derivative(
        self, function: Activation, deltas: Array, outputs: Array, scratch: Array
    ) -> Program:
        """Bind the chain rule through an activation, which changes `deltas` in place."""
        if function is Activation.LINEAR:
            return []
        if function is Activation.TANH and self.compiles_activations:
            return [partial(compiled_kernels().times_tanh_derivative, deltas, outputs)]
        derivative = FUNCTIONS[function].derivative(outputs, scratch)
        return [*derivative, in_place(np.multiply, deltas, scratch)]


def compiled_kernels() -> ModuleType:
    return import_module("koza.training.compiled_kernels")  # numba is slow to import


def _products() -> ModuleType:
    return import_module("koza.training.products")


def load_translation() -> ModuleType:
    """Load all that compiled steps need, which includes SciPy's BLAS."""
    return import_module("koza.training.translation")


def product(left: Array, right: Array, out: Array) -> Program:
    """Bind `out = left @ right`."""
    # `dot` is quicker to call and at outer products, but spends a pass on clearing `out`.
    if out.size < 8192 or len(right) <= 1:
        return [partial(left.dot, right, out)]
    return [partial(np.matmul, left, right, out)]


def product_in_strips(left: Array, right: Array, out: Array) -> Program:
    """Do as `product` does, from as few rows of `left` at a time as make a small product."""
    height = _SMALL // max(right.size, 1) // _KERNEL_ROWS * _KERNEL_ROWS
    if not 2 * _KERNEL_ROWS <= height < len(left):
        return product(left, right, out)
    program = []
    if not right.flags.c_contiguous:
        given, right = right, buffer(right.shape, right.dtype)
        program.append(assign(right, given))
    end = len(left) // height * height
    strips, outs = (each[:end].reshape(-1, height, each.shape[1]) for each in (left, out))
    program.append(partial(np.matmul, strips, right, outs))
    if end < len(left):
        program.append(partial(np.matmul, left[end:], right, out[end:]))
    return program
