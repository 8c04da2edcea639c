"""What a user can say about a model. Light to import, since `koza --help` lists it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from koza.errors import KozaError, refuse_unknown
from koza.files import AnyPath


def _option(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of every call and command that takes a model."""

    variables: Sequence[str | tuple[str, str]] | None = _option("The inputs' names, in order.")
    outputs: Sequence[str] | None = _option("The outputs' names, in order.")
    signal: object = _option("The class that counts as signal.")
    missing: float | None = _option("The number that stands for a missing value; may be nan.")
    dtype: Literal["float32", "float64"] | None = _option(
        "The type in which your events enter a pipeline: float32 or float64."
    )
    weights_file: AnyPath | None = _option("The weights that go with a Keras architecture file.")
    allow_pickle: bool = _option("Load a pickle, which runs the code in it.", default=False)

    def __post_init__(self) -> None:
        for option in ("variables", "outputs"):
            if (names := getattr(self, option)) is not None:
                object.__setattr__(self, option, _in_order(option, names))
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
