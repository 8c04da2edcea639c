"""A graph becomes the body of a C++ function, which computes a block of events in double.

A node is computed inside the loop of its only user where that costs nothing. A rearrangement of
one value only changes the indices with which its users read. All other nodes get a buffer.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from koza.formats.cpp.functions import parameters
from koza.formats.cpp.loops import Index, Loop, find_loops, nested, offset, repeats
from koza.formats.cpp.memory import Buffer, place
from koza.formats.cpp.source import PANEL, Tables, keys_of
from koza.formats.cpp.spelling import Access, Scalars
from koza.formats.cpp.tree_rows import float_rows, is_copied_whole, type_of_join
from koza.model.operators import (
    Apply,
    Bin,
    Constant,
    Dense,
    Input,
    Lookup,
    Node,
    Rearrange,
    Reduce,
    SumTrees,
)
from koza.model.precision import decisive_nodes
from koza.model.switch import Switch

_DEEPEST_EXPRESSION = 12
_REDUCTIONS = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_NEUTRAL = {"sum": 0.0, "prod": 1.0}
_CONDITIONS = {"less", "less_equal", "equal", "isnan", "isinf"}
_CONDITIONS |= {"logical_not", "logical_and", "logical_or"}
_EXACT = {*_CONDITIONS, "minimum", "maximum", "relu", "abs", "where", "fill", "mask", "float32"}
_ELEMENTWISE = Apply, Bin, Lookup


class Program:
    """`structs` names the template arguments of each node that has a kernel."""

    is_by_event = True

    def __init__(self, nodes: Sequence[Node], structs: dict[Node, str], tables: Tables) -> None:
        self.nodes, self.structs, self.tables = nodes, structs, tables
        self.scalars = Scalars(tables)
        self.functions: set[str] = set()
        self.decisive = decisive_nodes(nodes)
        self.users: dict[Node, list[Node]] = defaultdict(list)
        for node in nodes:
            for operand in node.operands:
                self.users[operand].append(node)
        self.steps: list[list[str]] = []
        self.buffers: list[Buffer] = []
        self.stored: dict[Node, Buffer] = {}
        self.depth: dict[Node, int] = {}  # of the expression that computes each node

        for node in nodes:
            self.visit(node)
        index = np.arange(nodes[-1].size)
        self.assign(Buffer("y", "double", len(index)), index, nodes[-1], index, self.scalars)
        self.room = {
            type: place(each for each in self.buffers if each.type == type)
            for type in ("double", "float", "Number")
        }

    @property
    def bytes_per_event(self) -> int:
        return 8 * (self.room["double"] + self.room["Number"]) + 4 * self.room["float"]

    @property
    def lines(self) -> list[str]:
        sizes = ", ".join(f"{size} * block" for size in self.room.values())
        number = "Number" if self.room["Number"] else "char"  # so that both types share a room
        return [
            *([f"Scratch<Memory<{sizes}, {number}>, nesting> memory;"] if self.buffers else []),
            *(
                f"auto* const {each.name} = memory->{each.type.lower()}s + {each.start} * block;"
                for each in self.buffers
            ),
            *(line for step in self.steps for line in step),
        ]

    def round_rooms(self) -> None:
        """Let the folds of a model share their static storage, which goes by its sizes."""
        self.room = {type: 1 << n.bit_length() if n else 0 for type, n in self.room.items()}

    def visit(self, node: Node) -> None:
        depth = 1 + max((self.depth[each] for each in node.operands), default=0)
        if isinstance(node, Input):
            self.stored[node] = Buffer("x", "Number", node.size, self.is_by_event)
        elif self.needs_buffer(node) or depth > _DEEPEST_EXPRESSION:
            self.buffer_of(node)
        self.depth[node] = 0 if node in self.stored else depth

    def needs_buffer(self, node: Node) -> bool:
        if isinstance(node, Constant) or is_view(node):
            return False
        if not isinstance(node, _ELEMENTWISE):
            return True
        users = self.users[node]
        return len(users) > 1 or not all(self.is_computed_within(node, each) for each in users)

    def is_computed_within(self, node: Node, user: Node) -> bool:
        is_read_once = isinstance(user, _ELEMENTWISE) and user.size == node.size
        is_row = is_copied_whole(node, user, type_of_join(user, self.users[user]))
        return is_read_once or is_row or isinstance(user, Reduce | SumTrees)

    # Nodes

    def buffer_of(self, node: Node) -> Buffer:
        """Give the buffer that holds the node, and compute it first if there is none."""
        if node not in self.stored:
            match node:
                case Dense():
                    self.stored[node] = self.dense(node)
                case SumTrees():
                    self.stored[node] = self.trees(node)
                case Switch():
                    self.stored[node] = self.switch(node)
                case Reduce():
                    self.stored[node] = self.reduce(node)
                case Rearrange() if not is_view(node):
                    self.stored[node] = self.join(node)
                case _:
                    self.stored[node] = self.fill(self.new_buffer(node), node)
        return self.stored[node]

    def rows_of(self, node: Node) -> Buffer:
        """Give a buffer with the node's elements in their order."""
        if isinstance(node, Rearrange) and is_view(node) and node.keeps_order:
            [node] = node.operands
        return self.buffer_of(node)

    def dense(self, node: Dense) -> Buffer:
        n_rows = node.size // node.shape[-1]
        rows = self.rows_of(node.operands[0])
        target = self.call(f"dense<{self.structs[node]}>", [rows], node, f"n * {n_rows}")
        target.room += PANEL // 2  # the kernel writes whole vectors
        return target

    def trees(self, node: SumTrees) -> Buffer:
        [x] = node.operands
        if x in self.stored or node.trees.double_cut is not None:
            rows = self.rows_of(x)
        else:
            rows = self.fill(self.new_buffer(x, "float"), x)
        return self.call(f"sum_trees<{self.structs[node]}>", [rows], node)

    def switch(self, node: Switch) -> Buffer:
        operands = [self.rows_of(each) for each in node.operands]
        return self.call(f"choose_branch<{self.structs[node]}>", operands, node)

    def call(self, kernel: str, operands: list[Buffer], node: Node, count: str = "n") -> Buffer:
        target = self.new_buffer(node)
        names = ", ".join(self.use(each).name for each in [*operands, target])
        self.steps.append([f"{kernel}({names}, {count});"])
        return target

    def join(self, node: Rearrange) -> Buffer:
        target = self.new_buffer(node, type_of_join(node, self.users[node]))
        index, start = node.index.ravel(), 0
        for operand in node.operands:
            places = np.flatnonzero((index >= start) & (index < start + operand.size))
            if isinstance(operand, Lookup) and is_copied_whole(operand, node, target.type):
                self.copy_row(target, start, operand)
            elif len(places):
                # Vectors would spill into the places of the other operands.
                self.assign(target, places, operand, index[places] - start, self.scalars)
            start += operand.size
        return target

    def copy_row(self, target: Buffer, start: int, node: Lookup) -> None:
        reads: list[Access] = []
        row = self.value(node.operands[0], np.zeros(1, int), reads, self.scalars)
        arguments = (
            self.tables.add("std::uint32_t", float_rows(node)),
            row.format(*self.spelled(reads, [], [], None)),
            f"&{self.use(target).element(str(start))}",
        )
        heads, _ = self.scalars.heads([], target)
        self.steps.append(nested(heads, [f"copy_row<{node.size}>({', '.join(arguments)});"]))

    def reduce(self, node: Reduce) -> Buffer:
        [x], spelling = node.operands, self.spelling_of(node)
        length = x.shape[node.axis]
        index = np.moveaxis(np.arange(x.size).reshape(x.shape), node.axis, -1).ravel()
        reads: list[Access] = []
        term = self.value(x, index, reads, spelling)
        if not all(repeats(each.index[None], length) for each in reads):
            self.buffer_of(x)
            term = self.value(x, index, reads := [], spelling)
        target = self.new_buffer(node)
        write = spelling.written(self.use(target), np.arange(node.size))
        outer = find_loops([each.index[::length] for each in reads] + [write.index], "i")
        inner = find_loops([each.index[:length] for each in reads] or [index[:length]], "j")
        heads, runs = spelling.heads(outer, target)
        first = self.spelled(reads, outer, [], runs)
        *_, result = self.spelled([*reads, write], outer, [], runs)
        start, step, total = self.accumulation(
            node, term.format(*first), term.format(*self.spelled(reads, outer, inner, runs))
        )
        body = [
            start,
            *nested([loop.head() for loop in reversed(inner)], [step]),
            result.format(total),
        ]
        self.steps.append(nested(heads, body))
        return target

    def accumulation(self, node: Reduce, first: str, term: str) -> tuple[str, str, str]:
        """Spell how a reduction starts, how it takes each term, and its result."""
        start = (
            self.scalars.number(_NEUTRAL[node.reduction]) if node.reduction in _NEUTRAL else first
        )
        step = self.applied(_REDUCTIONS[node.reduction], ["total", term], node)
        return f"auto total = {start};", f"total = {step};", "total"

    def fill(self, target: Buffer, node: Node) -> Buffer:
        index = np.arange(node.size)
        self.assign(target, index, node, index, self.spelling_of(node))
        return target

    def spelling_of(self, node: Node) -> Scalars:
        return self.scalars

    def assign(
        self, target: Buffer, places: Index, node: Node, index: Index, spelling: Scalars
    ) -> None:
        """Write the node's elements at `index` to these places of the target."""
        reads: list[Access] = []
        value = self.value(node, index, reads, spelling)
        accesses = [*reads, spelling.written(self.use(target), places)]
        loops = find_loops([each.index for each in accesses], "i")
        heads, runs = spelling.heads(loops, target)
        *operands, result = self.spelled(accesses, loops, [], runs)
        self.steps.append(nested(heads, [result.format(value.format(*operands))]))

    # Expressions

    def value(self, node: Node, index: Index, reads: list[Access], spelling: Scalars) -> str:
        """Spell the node's elements at `index`, with a field to format for each of the `reads`."""
        if node in self.stored:
            return field_for(reads, spelling.read(self.use(self.stored[node]), index))
        match node:
            case Constant():
                values = node.values.ravel()
                if len(np.unique(values[index].view(np.uint64))) == 1:
                    return spelling.number(values[index[0]])
                return field_for(reads, spelling.constants(values, index))
            case Rearrange():
                return self.value(node.operands[0], node.index.ravel()[index], reads, spelling)
            case Apply():
                operands = [
                    self.value(each, _broadcast(each, node, index), reads, spelling)
                    for each in node.operands[: len(parameters(node.function))]
                ]
                return self.applied(node.function, operands, node)
            case Bin():
                x = self.value(node.operands[0], index, reads, spelling)
                return f"bin_of({self.tables.add('Key64', keys_of(node.edges))}, {x})"
        assert isinstance(node, Lookup)
        row, column = np.divmod(index, node.table[0].size)
        x = self.value(node.operands[0], row, reads, spelling)
        place = field_for(reads, Access(column, lambda offset, _: offset))
        table = self.tables.doubles(node.table)
        return f"table_entry<{node.table[0].size}>({table}, {x}, {place})"

    def applied(self, function: str, operands: list[str], node: Node) -> str:
        self.functions.add(function)
        # Conditions are counted exactly in any order.
        if function in _EXACT or (node.kind == "sum" and node.operands[0].kind in _CONDITIONS):
            return f"scalar::{function}({', '.join(operands)})"
        if node in self.decisive:
            operands = [
                each if each.startswith("opaque(") else f"opaque({each})" for each in operands
            ]
        call = f"scalar::{function}({', '.join(operands)})"
        return f"opaque({call})" if node in self.decisive or self.is_summed(node) else call

    def is_summed(self, node: Node) -> bool:
        """A compiler may fuse a product into a sum, and do so for a block but not for one event."""
        is_added = any(user.kind in ("add", "subtract", "sum") for user in self.readers(node))
        return is_added and node.kind not in ("add", "subtract", "sum", "divide", "relu")

    def readers(self, node: Node) -> list[Node]:
        """List the nodes that use this one, as it is or rearranged."""
        return [
            reader
            for user in self.users[node]
            for reader in (self.readers(user) if isinstance(user, Rearrange) else [user])
        ]

    # Loops and buffers

    def spelled(
        self, accesses: list[Access], outer: list[Loop], inner: list[Loop], runs: Loop | None
    ) -> list[str]:
        return [
            access.spell(
                offset(access.index[0], [*inner, *outer], array, self.tables),
                runs is not None and runs.stride(array) == 1,
            )
            for array, access in enumerate(accesses)
        ]

    def new_buffer(self, node: Node, type: str = "double") -> Buffer:
        name = f"v{len(self.buffers)}"
        buffer = Buffer(name, type, node.size, self.is_by_event, node.size, len(self.steps))
        self.buffers.append(buffer)
        return buffer

    def use(self, buffer: Buffer) -> Buffer:
        """Keep the buffer until the step that is being written."""
        buffer.last_use = len(self.steps)
        return buffer


def is_view(node: Node) -> bool:
    return isinstance(node, Rearrange) and len(node.operands) == 1


def field_for(reads: list[Access], access: Access) -> str:
    reads.append(access)
    return f"{{{len(reads) - 1}}}"


def _broadcast(operand: Node, node: Node, index: Index) -> Index:
    """Find the operand's elements that these elements of the node take."""
    if operand.size == node.size:
        return index
    numbers = np.arange(operand.size).reshape(operand.shape)
    return np.broadcast_to(numbers, node.shape).ravel()[index]
