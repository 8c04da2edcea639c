"""Each model of a header becomes a C++ struct, with its tables and the code that reads them."""

from collections.abc import Sequence

import numpy as np

from koza.errors import KozaError
from koza.formats.cpp.float_program import FloatProgram, with_softmax_powers
from koza.formats.cpp.forest import forest_members
from koza.formats.cpp.layers import layer_members
from koza.formats.cpp.limits import MAX_EVENT_BYTES, MAX_LOOPS, MAX_WEIGHTS, require_at_most
from koza.formats.cpp.lowering import lower
from koza.formats.cpp.program import Program
from koza.formats.cpp.source import Tables, braced, constant, keys_of, struct, table
from koza.model import Model, Network
from koza.model.operators import Dense, Node, Softmax, SumTrees
from koza.model.precision import float32_range
from koza.model.switch import Switch

_TREE_BLOCK = 256
_STACK_BYTES, _CACHE_BYTES = 64_000, 1_500_000  # for a block

_IN_DOUBLE = """\
template <Index block, class Number>
static void compute([[maybe_unused]] const Number* x, double* y, Index count)"""
_IN_FLOAT = """\
template <Index block, class Number>
KOZA_INLINE static void compute(const Number* __restrict x, double* __restrict y, Key* distances)"""
_COUNT = "const Index n = std::clamp<Index>(count, 1, block);"
_DOUBLE_NOTE = "float32 may not be accurate enough here, so the network runs in double, more slowly"


class Models:
    """This collects a header's structs, and what they need. Branches come before their switch."""

    def __init__(self) -> None:
        self.structs: list[str] = []
        self.float_structs: list[str] = []  # each instruction set gets a copy of these
        self.kernels = {"score"}
        self.functions: set[str] = set()
        self.notes: list[str] = []
        self._n_weights = 0

    def add(self, model: Model, with_known_scores: bool = False) -> str:
        """Give the name of the model's struct."""
        model = model.for_float32() if isinstance(model, Network) else model
        nodes, tables = lower(model.nodes), Tables()
        known_scores = _known_scores(model) if with_known_scores else []
        names, layers, forests = self._kernel_arguments(nodes)
        program = Program(nodes, names, tables)
        require_at_most(MAX_LOOPS, len(program.steps), "steps to compute")
        require_at_most(MAX_EVENT_BYTES, program.bytes_per_event, "bytes of values for an event")
        self.functions |= program.functions

        name, block_size = f"Model{len(self.structs)}", _block_size(program)
        if block_size > 1 and block_size * program.bytes_per_event > _STACK_BYTES:
            program.round_rooms()
        members = [
            constant("std::size_t", "n_inputs", model.n_inputs),
            constant("std::size_t", "n_outputs", model.n_outputs),
            constant("int", "nesting", _nesting(model)),
            constant("std::size_t", "block_size", block_size),
            constant("bool", "takes_doubles", model.takes_doubles),
        ]
        if accurate := float32_range(model, nodes=nodes):
            if isinstance(model.nodes[-1], Softmax):
                accurate = with_softmax_powers(accurate, nodes[-1])
            in_float = FloatProgram(nodes, names, tables, accurate)
            members += [
                constant("bool", "has_float_blocks", in_float.do_blocks_pay),
                constant("bool", "takes_rows", in_float.takes_rows),
            ]
            function = braced(_IN_FLOAT, ["constexpr Index n = block;", *in_float.lines])
            self.float_structs.append(struct(f"InFloat<{name}> : {name}", [function]))
            self.kernels.add("dense32")
        elif layers and block_size == 1:
            self.notes.append(_DOUBLE_NOTE)
        # A sentinel becomes NaN on the way, but the source does not refuse it.
        excludes_nan = bool(accurate and in_float.excludes_nan and not model.missing.has_sentinel)
        members += [
            constant("bool", "runs_in_float", accurate is not None),
            constant("bool", "is_nan_out_of_range", excludes_nan),
            *_missing(model),
            *known_scores,
            *(struct(names[each], layer_members(each, accurate is not None)) for each in layers),
            *forests,
            *tables.members,
            braced(_IN_DOUBLE, [_COUNT, *program.lines]),
        ]
        self.structs.append(struct(name, members))
        return name

    def _kernel_arguments(
        self, nodes: Sequence[Node]
    ) -> tuple[dict[Node, str], list[Dense], list[str]]:
        """Name the structs that each node's kernel takes, and give the layers and the trees."""
        names: dict[Node, str] = {}
        layers: dict[tuple[bytes, bytes], Dense] = {}  # a shared layer is written once
        forests = []
        for node in nodes:
            if isinstance(node, Dense):
                first = layers.setdefault((node.weights.tobytes(), node.bias.tobytes()), node)
                names[node] = names.get(first, f"Layer{len(names)}")
                self._n_weights += node.weights.size * (first is node)
                self.kernels.add("dense")
            elif isinstance(node, SumTrees):
                names[node] = f"Trees{len(names)}"
                members, is_scanned = forest_members(node)
                forests.append(struct(names[node], members))
                self.kernels |= {"walk", "leaf_bytes", "scan"} if is_scanned else {"walk"}
            elif isinstance(node, Switch):
                names[node] = ", ".join(self.add(branch) for branch in node.branches)
                self.kernels.add("branches")
        require_at_most(MAX_WEIGHTS, self._n_weights, "weights")
        return names, list(layers.values()), forests


def _nesting(model: Model) -> int:
    """Count the levels of switches in a model."""
    switches = (node for node in model.nodes if isinstance(node, Switch))
    return max((1 + _nesting(each) for node in switches for each in node.branches), default=0)


def _block_size(program: Program) -> int:
    """Trees are faster on many events at once. Nothing else in double is."""
    kinds = {node.kind for node in program.nodes}
    if kinds.isdisjoint(("trees", "switch")):
        return 1
    most_bytes = _STACK_BYTES if "switch" in kinds else _CACHE_BYTES
    fitting = max(most_bytes // max(program.bytes_per_event, 1), 1)
    return min(_TREE_BLOCK, 1 << fitting.bit_length() - 1)


def _missing(model: Model) -> list[str]:
    missing = model.missing
    takes_some_nan = missing.refuses_nan and missing.takes_nan.any()
    members = [
        constant("bool", "refuses_nan", missing.refuses_nan),
        constant("bool", "takes_some_nan", takes_some_nan),
        constant("bool", "has_sentinel", missing.has_sentinel),
    ]
    if takes_some_nan:
        members.append(table("bool", "takes_nan", missing.takes_nan.astype(int)))
    if missing.has_sentinel:
        has_none = np.isnan(missing.sentinel)
        members += [
            table("Key", "sentinel", np.where(has_none, 1, keys_of(missing.sentinel))),
            table("Key", "sentinel_end", np.where(has_none, 0, keys_of(missing.sentinel_end))),
        ]
    return members


def _known_scores(model: Model) -> list[str]:
    reference = model.reference
    if reference is None or not len(reference.events):
        raise KozaError("the model has no events with finite scores for the header's self_test()")
    largest = float(np.abs(reference.scores).max(initial=1.0))
    return [
        constant("double", "tolerance", model.tolerance * largest),
        table("std::uint32_t", "known_events", reference.events.view(np.uint32)),
        table("double", "known_scores", reference.scores),
    ]
