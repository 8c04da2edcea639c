"""A dense layer works on flat blocks, which have a row of `length` events for each unit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.arrays import Events, Floats
from koza.model.evaluator.compiling import (
    add_product,
    arrays_of,
    inlined,
    repeated,
    vector_at,
    vector_bits,
)

# The sums of a tile fill 12 of AVX2's 16 registers.
TILE_UNITS, _TILE_VECTORS = 4, 3
MOST_TILE_EVENTS = 16 * _TILE_VECTORS  # in float32, with the widest vectors


def as_panels(weights: Floats, bias: Floats) -> Floats:
    """Flatten a layer as (panels, 1 + inputs, units of a tile), with the bias first."""
    terms = np.pad(np.column_stack([bias, weights]), [(0, -len(bias) % TILE_UNITS), (0, 0)])
    return terms.reshape(-1, TILE_UNITS, terms.shape[1]).transpose(0, 2, 1).ravel()


def _lanes_of(context: Any, array: Any) -> int:
    """Count the numbers of such an array that fill one of the processor's vectors."""
    return int(vector_bits(context) // array.dtype.bitwidth)


@intrinsic
def tile_events(_: Any, x: Any) -> tuple[Any, Any]:
    """Count the events of a tile, for a block of this type."""

    def generate(context: Any, *_: Any) -> Any:
        return cgutils.intp_t(_TILE_VECTORS * _lanes_of(context, x))

    return types.intp(x), generate


@inlined
def multiply(
    panels: Events, n_inputs: int, n_units: int, floor: Any, x: Events, z: Events, length: int
) -> None:
    """Compute `z = max(bias + weights @ x, floor)`, for whole tiles of events and of units."""
    for event in range(0, length, tile_events(x)):
        for unit in range(0, n_units, TILE_UNITS):
            _multiply_tile(panels, x, z, n_inputs, length, unit, event, floor)


@intrinsic
def _multiply_tile(
    _: Any,
    panels: Any,
    x: Any,
    z: Any,
    n_inputs: Any,
    length: Any,
    unit: Any,
    event: Any,
    floor: Any,
) -> tuple[Any, Any]:
    """Compute the tile that starts here. numba alone would not keep its sums in registers."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        width, number = _lanes_of(context, signature.args[1]), cgutils.intp_t
        panels, x, z = arrays_of(context, code, signature, given[:3])
        n_inputs, length, first_unit, event, floor = given[3:]
        panel = code.gep(panels.data, [code.mul(first_unit, code.add(n_inputs, number(1)))])

        def weights(term: Any) -> list[Any]:
            start = code.gep(panel, [code.mul(term, number(TILE_UNITS))])
            return [code.load(code.gep(start, [number(unit)])) for unit in range(TILE_UNITS)]

        def addresses(block: Any, row: Any) -> list[Any]:
            start = code.add(code.mul(row, length), event)
            places = (code.add(start, number(i * width)) for i in range(_TILE_VECTORS))
            return [vector_at(code, block, place, width) for place in places]

        def terms(input: Any) -> tuple[list[Any], list[Any]]:
            inputs = [code.load(each, align=4) for each in addresses(x, input)]
            return weights(code.add(input, number(1))), inputs

        biases = [[repeated(code, each, width)] * _TILE_VECTORS for each in weights(number(0))]
        sums = tile_sums(code, biases, n_inputs, terms)
        least = repeated(code, floor, width)
        for unit, totals in enumerate(sums):
            results = addresses(z, code.add(first_unit, number(unit)))
            for total, address in zip(totals, results, strict=True):
                is_below = code.fcmp_ordered("<", total, least)
                code.store(code.select(is_below, least, total), address, align=4)

    return types.none(panels, x, z, n_inputs, length, unit, event, x.dtype), generate


def tile_sums(
    code: Any, starts: list[list[Any]], n_terms: Any, terms: Callable[[Any], tuple[Any, Any]]
) -> list[list[Any]]:
    """Add up outer products in registers.

    Each term has a number for each row of the tile, and a vector for each of its columns.
    """
    sums = [[cgutils.alloca_once_value(code, each) for each in row] for row in starts]
    with cgutils.for_range(code, n_terms) as term:
        numbers, vectors = terms(term.index)
        for number, totals in zip(numbers, sums, strict=True):
            factor = repeated(code, number, vectors[0].type.count)
            for total, values in zip(totals, vectors, strict=True):
                code.store(add_product(code, code.load(total), factor, values), total)
    return [list(map(code.load, row)) for row in sums]
