"""The body of a loop is spelled either for single doubles or for vectors of float."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from koza.formats.cpp.loops import Index, Loop, for_each
from koza.formats.cpp.memory import Buffer
from koza.formats.cpp.source import PANEL, Tables, float_literal
from koza.model.arrays import Floats


@dataclass(frozen=True)
class Access:
    """A loop reads or writes these elements. `spell` gets their offset, and if they are a run."""

    index: Index
    spell: Callable[[str, bool], str]


class Scalars:
    """These loops compute one double at a time, whatever the type of their buffers."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def number(self, value: float) -> str:
        bits = np.float64(value).view(np.uint64)
        return repr(float(value)) if np.isfinite(value) else f"as_double(std::uint64_t({bits:#x}))"

    def constants(self, values: Floats, index: Index) -> Access:
        name = self.tables.doubles(values)
        return Access(index, lambda at, _: f"as_double({name}[{at}])")

    def read(self, buffer: Buffer, index: Index) -> Access:
        convert = "{}" if buffer.type == "double" else "as_double({})"
        return Access(index, lambda at, _: convert.format(buffer.element(at)))

    def written(self, buffer: Buffer, index: Index) -> Access:
        """The statement has a field to format for the value."""
        value = {"double": "{}", "float": "as_float({})"}.get(buffer.type, "narrowed<Number>({})")
        return Access(index, lambda at, _: f"{buffer.element(at)} = {value};")

    def heads(self, loops: list[Loop], target: Buffer) -> tuple[list[str], Loop | None]:
        """Give the heads of the loops, outermost first, and the loop that takes whole vectors."""
        heads = [loop.head() for loop in reversed(loops)]
        if target.is_by_event:
            return [for_each("e", "n"), *heads], None
        return [*heads, for_each("e", "block")], None


class Vectors(Scalars):
    """For one event, a vector holds a run of neighbouring elements.

    For a block, it holds one element of neighbouring events. kernels/in_float.hpp tells them apart.
    """

    def number(self, value: float) -> str:
        return f"splat({float_literal(value)})"

    def constants(self, values: Floats, index: Index) -> Access:
        name = self.tables.add("float", np.pad(values, (0, PANEL)))
        return Access(index, lambda at, is_run: f"entries<block, {is_run:d}>({name} + {at})")

    def read(self, buffer: Buffer, index: Index) -> Access:
        return Access(index, lambda at, is_run: f"read<block, {is_run:d}>(&{buffer.element(at)})")

    def written(self, buffer: Buffer, index: Index) -> Access:
        """A vector that runs past the end of a row is put right by the next row."""
        return Access(index, lambda at, _: f"store(&{buffer.element(at)}, {{}});")

    def heads(self, loops: list[Loop], target: Buffer) -> tuple[list[str], Loop | None]:
        heads, events = [loop.head() for loop in reversed(loops)], for_each("e", "block", "lanes")
        if not loops or any(loops[0].stride(i) not in (0, 1) for i in range(len(loops[0].offsets))):
            return [*heads, events], None
        return [*heads[:-1], loops[0].head("step<block>"), events], loops[0]
