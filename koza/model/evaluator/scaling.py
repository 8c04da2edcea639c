"""A network's inputs are scaled in double, and laid out in float32 with a row for each input."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.arrays import Events, Floats, Floats32
from koza.model.evaluator.compiling import arrays_of, compiled, repeated, vector_at

_TOGETHER = 8  # events


@compiled
def scale_inputs(
    events: Events, steps: Floats, limits: Floats32, x: Floats32, length: int, distance: Floats32
) -> None:
    """Also find each event's square distance from the centre of the safe range, in its radii.

    Each input has a shift and a scale in `steps`, and a centre and 1 / radius in `limits`. Rows
    are padded to `length` with the last event.
    """
    # The last vector of a row may spill into the next row, so it must be written first.
    n_whole = length - length % _TOGETHER
    if n_whole < length:
        _scale_vector(events, steps, limits, x, distance, length, n_whole)
    for first in range(0, n_whole, _TOGETHER):
        _scale_vector(events, steps, limits, x, distance, length, first)


@intrinsic
def _scale_vector(
    _: Any, events: Any, steps: Any, limits: Any, x: Any, distance: Any, length: Any, first: Any
) -> tuple[Any, Any]:
    """Take one vector of events. numba alone would transpose them through memory, one by one."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        events, steps, limits, x, distance = arrays_of(context, code, signature, given[:5])
        (length, first), number = given[5:], cgutils.intp_t
        n_events, n_inputs = cgutils.unpack_tuple(code, events.shape)
        floats, doubles = (ir.VectorType(t(), _TOGETHER) for t in (ir.FloatType, ir.DoubleType))

        def row(step: int) -> Any:
            event, last = code.add(first, number(step)), code.sub(n_events, number(1))
            event = code.select(code.icmp_signed("<", event, last), event, last)
            return code.gep(events.data, [code.mul(event, n_inputs)])

        def standardised(values: Any, table: Any, index: Any) -> Any:
            places = (code.add(code.add(index, index), number(i)) for i in range(2))
            shift, scale = (code.load(code.gep(table.data, [place])) for place in places)
            shifted = code.fsub(values, repeated(code, shift, _TOGETHER))
            return code.fmul(shifted, repeated(code, scale, _TOGETHER))

        def store(values: Any, array: Any, place: Any) -> None:
            code.store(values, vector_at(code, array, place, _TOGETHER), align=4)

        rows, total = (
            list(map(row, range(_TOGETHER))),
            cgutils.alloca_once_value(code, floats(None)),
        )
        with cgutils.for_range(code, n_inputs) as at:
            numbers = [code.load(code.gep(each, [at.index])) for each in rows]
            values = ir.VectorType(numbers[0].type, _TOGETHER)(None)
            for step, each in enumerate(numbers):
                values = code.insert_element(values, each, number(step))
            values = values if values.type == doubles else code.fpext(values, doubles)
            values = code.fptrunc(standardised(values, steps, at.index), floats)
            store(values, x, code.add(code.mul(at.index, length), first))
            offset = standardised(values, limits, at.index)
            code.store(code.fadd(code.load(total), code.fmul(offset, offset)), total)
        store(code.load(total), distance, first)

    return types.none(events, steps, limits, x, distance, length, first), generate
