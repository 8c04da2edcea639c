"""What a user can say about a model. Light to import, since `koza --help` lists it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from operator import index
from typing import Any, Literal, Self

from koza.common.files import AnyPath
from koza.errors import KozaError, listing, refuse_unknown

Variables = Sequence[str | tuple[str, str]] | Mapping[str, Sequence[str | tuple[str, str]]]
"""These name the inputs in order, or the columns of each input of a graph."""

SOURCE_OPTIONS = ("weights_file", "trees", "heads", "shapes", "object", "call")
"""Only some sources follow these options. The others refuse them."""

_LINKS = ("sigmoid", "softmax", "tanh")


def _option(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of every call and command that takes a model."""

    variables: Variables | None = _option("The inputs' names, in order.")
    outputs: Sequence[str] | None = _option("The outputs' names, in order.")
    signal: Any = _option("The class that counts as signal.")
    missing: float | Literal["none"] | None = _option(
        "The number that stands for a missing value; nan; or none, if no value is ever missing."
    )
    dtype: Literal["float32", "float64"] | None = _option(
        "The type in which your events enter a pipeline: float32 or float64."
    )
    weights_file: AnyPath | None = _option("The weights that go with a Keras architecture file.")
    trees: Literal["best", "all"] | int | None = _option(
        "For a booster with a best iteration: best, all or a number of rounds."
    )
    link: Literal["sigmoid", "softmax", "tanh"] | None = _option(
        "A function to add after logits or a plain sum: sigmoid, softmax or tanh."
    )
    scaler: Any = _option("A fitted scikit-learn transformer, or its pickle, to put in front.")
    heads: Sequence[str] | None = _option("Which of the source's outputs to keep, in order.")
    shapes: Mapping[str, Sequence[int]] | None = _option(
        "The shape of one event in each input that leaves it open, as in tracks=40x7."
    )
    object: str | None = _option("Which model of a ROOT file that holds several.")
    call: str | None = _option(
        "The member that the experiment calls on an MVAUtils or GBRForest file."
    )
    allow_pickle: bool = _option("Load a pickle, which runs the code in it.", default=False)

    def __post_init__(self) -> None:
        for option in ("variables", "outputs", "heads"):
            names = getattr(self, option)
            if option == "variables" and isinstance(names, Mapping):
                by_input = {name: _in_order(f"variables[{name!r}]", names[name]) for name in names}
                object.__setattr__(self, option, by_input)
            elif names is not None:
                object.__setattr__(self, option, _in_order(option, names))
        if self.link not in (None, *_LINKS):
            raise KozaError(f"link must be one of {listing(_LINKS)}, not {self.link!r}")
        if self.trees not in (None, "best", "all"):
            if not str(self.trees).isdecimal() or not int(self.trees):
                raise KozaError(
                    f"trees must be 'best', 'all' or a number of rounds, not {self.trees!r}"
                )
            object.__setattr__(self, "trees", int(self.trees))
        if self.shapes is not None:
            object.__setattr__(self, "shapes", _shapes(self.shapes))
        if self.dtype is not None:
            # numpy's types and dtypes have these names too.
            name = getattr(self.dtype, "__name__", str(self.dtype))
            if name not in ("float32", "float64"):
                raise KozaError(f"dtype must be 'float32' or 'float64', not {self.dtype!r}")
            object.__setattr__(self, "dtype", name)

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """From a call's keyword arguments."""
        refuse_unknown("option", given, [each.name for each in fields(cls)])
        return cls(**given)


def _in_order(option: str, names: Any) -> tuple[Any, ...]:
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise KozaError(f"{option} must be a list of names in order, not {names!r}")
    if not (listed := tuple(str(name) if isinstance(name, str) else name for name in names)):
        raise KozaError(f"{option} is empty")
    return listed


def _shapes(given: Any) -> dict[str, tuple[int, ...]]:
    """Take a mapping, or the command line's `tracks=40x7,jet=5`."""
    try:
        if isinstance(given, str):
            entries = (entry.rsplit("=", 1) for entry in given.split(","))
            given = {name.strip(): map(int, sizes.lower().split("x")) for name, sizes in entries}
        shapes = {
            str(name): tuple(map(index, sizes if isinstance(sizes, Iterable) else [sizes]))
            for name, sizes in given.items()
        }
        if all(size > 0 for shape in shapes.values() for size in shape):
            return shapes
    except (AttributeError, TypeError, ValueError):
        pass
    raise KozaError(
        'shapes must give the positive sizes of one event in each input, as in {"tracks": (40, 7)} '
        "(--shapes tracks=40x7)"
    )
