"""A network's inputs are scaled, and laid out in a block with a row for each input."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.arrays import Events
from koza.model.evaluator.compiling import (
    add_product,
    arrays_of,
    inlined,
    prefetch,
    vector_at,
    vector_bits,
)
from koza.model.evaluator.shuffles import concatenated, transposed

_TOGETHER = 4  # inputs that are transposed at a time
_CACHE_LINE_BITS = 512


@inlined
def scale_inputs(
    events: Events, first: int, steps: Events, x: Events, distance: Events, length: int
) -> None:
    """Also find each event's square distance from the centre of the safe range, in its radii.

    The rows of `steps` are the shift, the scale, -centre / radius and 1 / radius. The scaling is in
    double if they or the events are. The block starts at the `first` event; the last fills it up.
    """
    place = 0
    while place < length:
        place += _scale_vector(events, steps, x, distance, length, first, place)


@intrinsic
def _scale_vector(
    _: Any, events: Any, steps: Any, x: Any, distance: Any, length: Any, first: Any, place: Any
) -> tuple[Any, Any]:
    """Take one vector of events, and count them. numba alone would transpose them one by one."""
    result = x.dtype
    working = max(events.dtype, steps.dtype)
    per_line = _CACHE_LINE_BITS // events.dtype.bitwidth

    def generate(context: Any, code: Any, signature: Any, given: Any) -> Any:
        width = vector_bits(context) // result.bitwidth
        events, steps, x, distance = arrays_of(context, code, signature, given[:4])
        (length, first, place), number = given[4:], cgutils.intp_t
        n_events, n_inputs = cgutils.unpack_tuple(code, events.shape)
        wide, narrow = (ir.VectorType(context.get_value_type(t), width) for t in (working, result))

        def row(lane: int) -> Any:
            event = code.add(code.add(first, place), number(lane))
            last = code.sub(n_events, number(1))
            return code.mul(code.select(code.icmp_signed("<", event, last), event, last), n_inputs)

        def joined(parts: list[Any], kind: Any) -> Any:
            return _as(code, concatenated(code, parts), kind)

        def scaled(input: Any, count: int, totals: list[Any]) -> list[Any]:
            """Give vectors in which each event has so many inputs, and add to their distances."""

            def loaded(array: Any, start: Any) -> Any:
                return code.load(vector_at(code, array, code.add(start, input), count), align=4)

            shift, scale, origin, slope = (
                joined([loaded(steps, code.mul(n_inputs, number(i)))] * (width // count), kind)
                for i, kind in enumerate([wide, wide, narrow, narrow])
            )
            vectors = []
            for k, total in enumerate(totals):
                raw = joined([loaded(events, start) for start in rows[k::count]], wide)
                values = _as(code, code.fmul(code.fsub(raw, shift), scale), narrow)
                vectors.append(values)
                offset = add_product(code, origin, values, slope)
                code.store(add_product(code, code.load(total), offset, offset), total)
            return vectors

        def store(values: Any, array: Any, row: Any) -> None:
            start = code.add(code.mul(row, length), place)
            code.store(values, vector_at(code, array, start, width), align=4)

        rows = list(map(row, range(width)))
        totals = [cgutils.alloca_once_value(code, narrow(None)) for _ in range(_TOGETHER)]
        n_whole = code.and_(n_inputs, number(-_TOGETHER))
        ahead = code.add(rows[0], code.mul(length, n_inputs))
        with cgutils.for_range_slice(code, number(0), n_whole, number(_TOGETHER)) as (input, _):
            # The processor does not foresee the next block, since this one is read across its rows.
            for line in range(0, _TOGETHER * width, per_line):
                at = code.add(code.add(ahead, number(line)), code.mul(input, number(width)))
                prefetch(code, code.gep(events.data, [at]))
            for k, values in enumerate(transposed(code, scaled(input, _TOGETHER, totals))):
                store(values, x, code.add(input, number(k)))
        total = reduce(code.fadd, transposed(code, list(map(code.load, totals))))
        code.store(total, totals[0])
        with cgutils.for_range(code, n_inputs, start=n_whole) as at:
            store(scaled(at.index, 1, totals[:1])[0], x, at.index)
        store(code.load(totals[0]), distance, number(0))
        return number(width)

    return types.intp(events, steps, x, distance, length, first, place), generate


def _as(code: Any, values: Any, kind: Any) -> Any:
    if values.type == kind:
        return values
    return (code.fpext if kind.element == ir.DoubleType() else code.fptrunc)(values, kind)
