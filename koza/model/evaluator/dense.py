"""A dense layer works on flat float32 blocks, which have a row of `length` events for each unit."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.arrays import Floats32
from koza.model.evaluator.compiling import arrays_of, compiled, repeated, vector_at

# The sums of a tile fill 12 of AVX2's 16 registers.
TILE_UNITS, _TILE_VECTORS = 4, 3
TILE_EVENTS = 16 * _TILE_VECTORS  # with the widest vectors


def as_panels(weights: Floats32, bias: Floats32) -> Floats32:
    """Arrange a layer as (panels, 1 + inputs, units of a tile), with the bias first."""
    terms = np.pad(np.column_stack([bias, weights]), [(0, -len(bias) % TILE_UNITS), (0, 0)])
    return terms.reshape(-1, TILE_UNITS, terms.shape[1]).transpose(0, 2, 1).copy()


@compiled
def multiply(panels: Floats32, floor: float, x: Floats32, z: Floats32, length: int) -> None:
    """Compute `z = max(bias + weights @ x, floor)`, for whole tiles of events and of units."""
    event = n_events = 0
    while event < length:
        for panel in range(len(panels)):
            sums = z[panel * TILE_UNITS * length + event :]
            n_events = _multiply_tile(panels[panel], x[event:], sums, length, np.float32(floor))
        event += n_events


@intrinsic
def _multiply_tile(_: Any, panel: Any, x: Any, z: Any, length: Any, floor: Any) -> tuple[Any, Any]:
    """Compute one tile, and count its events. numba alone would not keep its sums in registers."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> Any:
        width = 16 if "+avx512f" in context.codegen().magic_tuple()[-1] else 8
        number = cgutils.intp_t
        panel, x, z = arrays_of(context, code, signature, given[:3])
        length, floor = given[3:]

        def weight(term: Any, unit: int) -> Any:
            place = code.add(code.mul(term, number(TILE_UNITS)), number(unit))
            return repeated(code, code.load(code.gep(panel.data, [place])), width)

        def addresses(block: Any, row: Any) -> list[Any]:
            start = code.mul(row, length)
            places = (code.add(start, number(i * width)) for i in range(_TILE_VECTORS))
            return [vector_at(code, block, place, width) for place in places]

        sums = [
            [cgutils.alloca_once_value(code, weight(number(0), unit)) for _ in range(_TILE_VECTORS)]
            for unit in range(TILE_UNITS)
        ]
        with cgutils.for_range(code, code.sub(code.extract_value(panel.shape, 0), number(1))) as at:
            inputs = [code.load(each, align=4) for each in addresses(x, at.index)]
            for unit, totals in enumerate(sums):
                factor = weight(code.add(at.index, number(1)), unit)
                for total, values in zip(totals, inputs, strict=True):
                    product = code.fmul(factor, values, flags=["contract"])
                    code.store(code.fadd(code.load(total), product, flags=["contract"]), total)
        least = repeated(code, floor, width)
        for unit, totals in enumerate(sums):
            for total, address in zip(
                map(code.load, totals), addresses(z, number(unit)), strict=True
            ):
                is_below = code.fcmp_ordered("<", total, least)
                code.store(code.select(is_below, least, total), address, align=4)
        return number(_TILE_VECTORS * width)

    return types.intp(panel, x, z, length, floor), generate
