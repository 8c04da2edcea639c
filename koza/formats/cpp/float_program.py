"""A graph becomes the body of a C++ function that computes its layers in vectors of float.

The function is a template, which serves one event and a block of events alike.
"""

import math
from collections.abc import Sequence

import numpy as np

from koza.formats.cpp.loops import Index, run_length
from koza.formats.cpp.memory import Buffer
from koza.formats.cpp.program import Program, field_for, is_view
from koza.formats.cpp.source import PANEL, Tables
from koza.formats.cpp.spelling import Access, Scalars, Vectors
from koza.model.arrays import Floats, to_float32
from koza.model.operators import Apply, Constant, Dense, Input, Lookup, Node, Rearrange, Reduce
from koza.model.precision import Range, scales_in_float32

_CACHED_EVENT_BYTES, _LARGEST_EVENT_BYTES = 12_000, 160_000  # in a block of floats
_RADIUS = 2**13  # to which `check_range` wants each range scaled
_KEEPING_NAN = "add", "subtract", "multiply", "divide", "float32"


class FloatProgram(Program):
    """It returns early if no event lies in the range where float is accurate enough."""

    is_by_event = False

    def __init__(
        self, nodes: Sequence[Node], structs: dict[Node, str], tables: Tables, accurate: Range
    ) -> None:
        self.in_float, self.ellipsoids = accurate.nodes, accurate.ellipsoids
        self.vectors = Vectors(tables)
        self.rounded: dict[Node, Buffer] = {}  # the values in double that nodes in float take
        self.takes_rows = False  # else the caller gives a row for each input
        super().__init__(nodes, structs, tables)

    @property
    def do_blocks_pay(self) -> bool:
        """A block that overflows the cache pays only where an event uses most weights once."""
        layers = [node for node in self.nodes if isinstance(node, Dense)]
        products = sum(node.size * node.weights.shape[1] for node in layers)
        uses_few_times = products < 4 * sum(node.weights.size for node in layers)
        size = self.bytes_per_event
        return size <= (_LARGEST_EVENT_BYTES if uses_few_times else _CACHED_EVENT_BYTES)

    @property
    def excludes_nan(self) -> bool:
        """Tell whether NaN in any input is sure to reach a value whose range is checked."""
        reaches = {node: np.full(node.size, node in self.ellipsoids) for node in self.nodes}
        for node in reversed(self.nodes):
            if isinstance(node, Rearrange):
                sizes = [each.size for each in node.operands]
                taken = np.bincount(node.index.ravel()[reaches[node]], minlength=sum(sizes)) > 0
                parts = np.split(taken, np.cumsum(sizes)[:-1])
                for each, part in zip(node.operands, parts, strict=True):
                    reaches[each] |= part
            elif node.kind in _KEEPING_NAN and not _may_fold(node):
                for each in node.operands:
                    reaches[each] |= each.size == node.size and reaches[node]
        return all(reaches[node].all() for node in self.nodes if isinstance(node, Input))

    def visit(self, node: Node) -> None:
        super().visit(node)
        if node not in self.ellipsoids:
            return
        self.rounded[node] = buffer = self.new_buffer(node, "float")
        if (steps := self.input_scaling(node)) is None:
            self.fill(buffer, node)
        else:
            self.takes_rows = True
            arguments = f"x, {self.tables.add('float', steps)}, {self.use(buffer).name}"
            self.steps.append([f"take_inputs<block, {node.size}, true>({arguments});"])
        if self.in_float.issuperset(self.users[node]):
            self.stored[node] = buffer
        centre, radius = self.ellipsoids[node]
        period = min(math.lcm(len(centre), PANEL), _whole_panels(node.size))
        scale = to_float32(_RADIUS / radius)
        names = [
            self.tables.add("float", np.resize(each, period)) for each in (scale, -centre * scale)
        ]
        arguments = ", ".join([self.use(buffer).name, *names, "distances"])
        self.steps.append([f"if (!check_range<block, {node.size}>({arguments})) return;"])

    def input_scaling(self, node: Node) -> Floats | None:
        """Give the shifts and scales that make the node of the input, if float can apply them."""
        if not self.in_float.issuperset(self.users[node]):
            return None
        steps = np.repeat([[0.0], [1.0]], node.size, axis=1)
        for row, kind in (1, "multiply"), (0, "subtract"):
            match node.operands:
                case (x, Constant(values=values)) if node.kind == kind and x.shape == node.shape:
                    if self.users[x] != [node] or x.shape != (x.size,):
                        return None
                    node, steps[row] = x, values
        return steps if isinstance(node, Input) and scales_in_float32(*steps) else None

    def needs_buffer(self, node: Node) -> bool:
        if node in self.ellipsoids and isinstance(node, Apply | Lookup):
            return not self.in_float.issuperset(self.users[node])
        is_result = node is self.nodes[-1] and node in self.in_float and not is_view(node)
        return is_result or super().needs_buffer(node)

    def is_computed_within(self, node: Node, user: Node) -> bool:
        is_alike = (node in self.in_float) == (user in self.in_float)
        return is_alike and super().is_computed_within(node, user)

    def dense(self, node: Dense) -> Buffer:
        """The kernel reads each row where it lies, in runs of equal length, and applies a ReLU."""
        [x], n_in = node.operands, node.weights.shape[1]
        base, index = x, np.arange(x.size)
        while isinstance(base, Rearrange) and is_view(base) and not self.holds(base):
            index = base.index.ravel()[index].astype(np.intp)
            [base] = base.operands
        if (np.diff(index) != 1).any() and (x.size == n_in or x.size <= base.size):
            base, index = x, np.arange(x.size)
        source = self.rounded.get(base) or self.buffer_of(base)
        rows = f"Rows<{x.size // n_in}, {n_in}, {index[0]}>"
        if (np.diff(index) != 1).any():
            run = run_length(np.diff(index) == 1, n_in)
            starts = self.tables.add("int", index[::run])
            rows = f"Windows<{x.size // n_in}, {n_in // run}, {starts}>"
        target = self.new_buffer(node)
        if has_relu := [each.kind for each in self.users[node]] == ["relu"]:
            self.stored[self.users[node][0]] = target
        kernel = f"dense32<block, {self.structs[node]}, {rows}, {has_relu:d}>"
        self.steps.append([f"{kernel}({self.use(source).name}, {self.use(target).name});"])
        return target

    def spelling_of(self, node: Node) -> Scalars:
        return self.vectors if node in self.in_float else self.scalars

    def holds(self, node: Node) -> bool:
        return node in self.stored or node in self.rounded

    def accumulation(self, node: Reduce, first: str, term: str) -> tuple[str, str, str]:
        if node in self.in_float and node.reduction == "sum":
            return "Sum total;", f"total.add({term});", "total.rounded()"
        return super().accumulation(node, first, term)

    def value(self, node: Node, index: Index, reads: list[Access], spelling: Scalars) -> str:
        if spelling is self.vectors and node in self.rounded:
            return field_for(reads, spelling.read(self.use(self.rounded[node]), index))
        return super().value(node, index, reads, spelling)

    def applied(self, function: str, operands: list[str], node: Node) -> str:
        if function == "float32" and self.in_float.issuperset(self.users[node] or [node]):
            return operands[0]  # which is rounded on its way there
        if node not in self.in_float:
            return super().applied(function, operands, node)
        call = f"{function}({', '.join(operands)})"
        return f"opaque({call})" if self.is_summed(node) else call

    def new_buffer(self, node: Node, type: str = "double") -> Buffer:
        if node not in self.in_float and type == "double":
            return super().new_buffer(node)
        buffer = super().new_buffer(node, "float")
        buffer.room = _whole_panels(node.size) + PANEL
        self.steps.append([f"clear_padding<block>({buffer.name} + {node.size});"])
        return buffer


def with_softmax_powers(accurate: Range, output: Node) -> Range:
    """Take the powers of a last softmax in float too, given the division that it was lowered to.

    They are at most 1, and their rounding moves a score by less than 1e-7.
    """
    powers = output.operands[0]
    if powers.operands[0] not in accurate.nodes:
        return accurate
    return accurate._replace(nodes=accurate.nodes | {powers})


def _may_fold(node: Node) -> bool:
    """Under -ffast-math, a compiler may take `x * 0`, `0 / x`, `x - x` or `x / x` for a number."""
    constants = [each.values for each in node.operands if isinstance(each, Constant)]
    if node.kind in ("multiply", "divide") and not all(each.all() for each in constants):
        return True
    return node.kind in ("subtract", "divide") and node.operands[0] is node.operands[1]


def _whole_panels(size: int) -> int:
    return size + -size % PANEL
