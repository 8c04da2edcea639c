"""A user says these things about a model. `koza --help` lists them, so this module is light."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import index
from types import SimpleNamespace
from typing import Annotated, Any, Literal, TypedDict, Unpack

from koza.common.files import AnyPath
from koza.common.keywords import keywords_of
from koza.errors import KozaError, listing, refuse_unknown

Variables = Sequence[str | tuple[str, str]] | Mapping[str, Sequence[str | tuple[str, str] | float]]
"""These name the inputs in order, or the columns of each input of a graph, and its padding."""

SOURCE_OPTIONS = ("weights_file", "trees", "heads", "shapes", "object", "call")
"""Only some sources follow these options. The others refuse them."""

_LINKS = ("sigmoid", "softmax", "tanh")


class ReadingOptions(TypedDict, total=False):
    """These are the options beside `variables`, which `convert` also takes by position."""

    outputs: Annotated[Sequence[str] | None, "The outputs' names, in order."]
    signal: Annotated[Any, "The class that counts as signal."]
    missing: Annotated[
        float | Literal["none"] | None,
        "The number that stands for a missing value; nan; or none, if no value is ever missing.",
    ]
    dtype: Annotated[
        Literal["float32", "float64"] | None,
        "The type in which your events enter a pipeline: float32 or float64.",
    ]
    weights_file: Annotated[AnyPath | None, "The weights that go with a Keras architecture file."]
    trees: Annotated[
        Literal["best", "all"] | int | None,
        "For a booster with a best iteration: best, all or a number of rounds.",
    ]
    link: Annotated[
        Literal["sigmoid", "softmax", "tanh"] | None,
        "A function to add after logits or a plain sum: sigmoid, softmax or tanh.",
    ]
    scaler: Annotated[Any, "A fitted scikit-learn transformer, or its pickle, to put in front."]
    heads: Annotated[Sequence[str] | None, "Which of the source's outputs to keep, in order."]
    shapes: Annotated[
        Mapping[str, Sequence[int]] | None,
        "The shape of one event in each input that leaves it open, as in {'tracks': (40, 7)}, or "
        "tracks=40x7 in a command.",
    ]
    object: Annotated[str | None, "Which model of a ROOT file that holds several."]
    call: Annotated[
        str | None, "The member that the experiment calls on an MVAUtils or GBRForest file."
    ]
    allow_pickle: Annotated[bool, "Load a pickle, which runs the code in it.", False]


class _Names(TypedDict, total=False):
    variables: Annotated[Variables | None, "The inputs' names, in order."]


class ModelOptions(_Names, ReadingOptions):
    """These are the options of every call and command that takes a model."""


MODEL_OPTIONS = keywords_of(ModelOptions)


class Options(SimpleNamespace):
    """Readers get the options checked, each as an attribute, with defaults for the others."""

    def __init__(self, **given: Unpack[ModelOptions]) -> None:
        refuse_unknown("option", given, MODEL_OPTIONS)
        super().__init__(**{name: each.default for name, each in MODEL_OPTIONS.items()})
        for name, value in given.items():
            is_checked = value is not None and name in _CHECKS
            setattr(self, name, _CHECKS[name](name, value) if is_checked else value)


def _variables(option: str, names: Any) -> Any:
    if isinstance(names, Mapping):
        return {name: _in_order(f"{option}[{name!r}]", names[name]) for name in names}
    return _in_order(option, names)


def _link(option: str, link: Any) -> Any:
    if link not in _LINKS:
        raise KozaError(f"{option} must be one of {listing(_LINKS)}, not {link!r}")
    return link


def _trees(option: str, trees: Any) -> str | int:
    if trees in ("best", "all"):
        return str(trees)
    if not str(trees).isdecimal() or not int(trees):
        raise KozaError(f"{option} must be 'best', 'all' or a number of rounds, not {trees!r}")
    return int(trees)


def _dtype(option: str, dtype: Any) -> str:
    name = getattr(dtype, "__name__", str(dtype))  # numpy's types and dtypes have these names too
    if name not in ("float32", "float64"):
        raise KozaError(f"{option} must be 'float32' or 'float64', not {dtype!r}")
    return name


def _in_order(option: str, names: Any) -> tuple[Any, ...]:
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise KozaError(f"{option} must be a list of names in order, not {names!r}")
    if not (listed := tuple(str(name) if isinstance(name, str) else name for name in names)):
        raise KozaError(f"{option} is empty")
    return listed


def _shapes(option: str, given: Any) -> dict[str, tuple[int, ...]]:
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
        f"{option} must give the positive sizes of one event in each input, as in "
        '{"tracks": (40, 7)} (--shapes tracks=40x7)'
    )


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "variables": _variables,
    "outputs": _in_order,
    "heads": _in_order,
    "link": _link,
    "trees": _trees,
    "shapes": _shapes,
    "dtype": _dtype,
}
