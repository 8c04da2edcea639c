"""A graph is the general model: forests and networks are special cases of it."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Self

from koza.errors import KozaError
from koza.model.base import Model
from koza.model.building import reshape
from koza.model.description import ScoreKind
from koza.model.operators import Apply, Constant, Dense, Input, Node, Rearrange, Softmax, SumTrees
from koza.model.traversal import ordered, rewrite


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph(Model):
    """A graph is the general model, such as a network with branches, or trees behind a PCA.

    The nodes stand in order, and the last one gives the flat row of scores.
    """

    nodes: tuple[Node, ...] = field()  # type: ignore[assignment]

    def __post_init__(self) -> None:
        widths = [node.width for node in self.nodes if isinstance(node, Input)]
        if widths != [self.n_inputs]:
            raise KozaError(f"the outputs do not depend on one row of {self.n_inputs} inputs")
        super().__post_init__()

    @classmethod
    def of(cls, output: Node, **description: Any) -> Self:
        """Make the graph that ends in `output`. The keywords are the fields of `Model`."""
        flat = reshape(output, -1)
        return cls(nodes=ordered(flat), **{"score": infer_score(flat), **description})

    @classmethod
    def like(cls, model: Model, output: Node, **changes: Any) -> Self:
        """Make the graph that ends in `output`, and is otherwise described as `model` is."""
        return cls.of(output, **{**described(model), **changes})

    @property
    def n_outputs(self) -> int:
        return self.nodes[-1].size

    @property
    def size(self) -> str:
        shown = (node for node in self.nodes if not isinstance(node, Input | Constant | Rearrange))
        kinds = ", ".join(
            f"{n} {kind}" for kind, n in Counter(x.kind for x in shown).most_common(5)
        )
        n_weights = sum(x.weights.size + x.bias.size for x in self.nodes if isinstance(x, Dense))
        n_trees = sum(len(x.trees) for x in self.nodes if isinstance(x, SumTrees))
        counts = {"weights": n_weights, "trees": n_trees}
        totals = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        return f"{len(self.nodes):,} nodes ({kinds}){totals}"

    def build(self, x: Node) -> Node:
        return rewrite(self.nodes, lambda _, node: x if isinstance(node, Input) else node)


def described(model: Model) -> dict[str, Any]:
    """Collect the fields that every model has, for another model to take over."""
    return {each.name: getattr(model, each.name) for each in fields(Model)}


def infer_score(output: Node) -> ScoreKind:
    """Tell what the outputs mean from the last node, for sources that do not say."""
    while isinstance(output, Rearrange) and len(output.operands) == 1 and output.keeps_order:
        [output] = output.operands
    match output:
        case Softmax() if output.size == output.shape[-1]:
            return ScoreKind.MULTICLASS
        case Apply(function="sigmoid") if output.size == 1:
            return ScoreKind.PROBABILITY
        case Dense() | Apply(function="add" | "subtract" | "multiply" | "divide"):
            return ScoreKind.REGRESSION
    return ScoreKind.OUTPUTS
