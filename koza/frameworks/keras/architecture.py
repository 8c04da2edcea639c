"""These classes hold a model's configuration in one form, whichever Keras wrote it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from koza.errors import KozaError, listing
from koza.frameworks.keras import keras1
from koza.frameworks.keras.calls import Call, Link, counted_from_zero, read_call, with_links
from koza.frameworks.keras.config import Config, class_of
from koza.frameworks.keras.layers import check_layer, weight_roles
from koza.frameworks.keras.limits import MAX_NESTING
from koza.frameworks.keras.operator_layers import is_operator, operation_name
from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.structures import decoded, flatten
from koza.model.limits import MAX_LAYERS
from koza.spec.fields import Field

MODEL_CLASSES = ("Sequential", "Functional", "Model")
SUBCLASSED = (
    "is a subclassed model, whose call() koza cannot see into; build it as a Sequential or a "
    "functional model"
)

Address = tuple[tuple[str, int], ...]
"""An address has the class and position of each model around a layer, and then of the layer."""


@dataclass(frozen=True)
class InputEntry:
    layer: str
    shape: list[Any] | None  # of one event, with None for an open axis
    dtype: str | None


@dataclass(frozen=True, eq=False)
class LayerEntry:
    name: str
    kind: str
    address: Address
    config: Config
    calls: tuple[Call, ...] = ()
    roles: tuple[str, ...] = ()  # of its weights
    inner: "Architecture | LayerEntry | None" = None  # of a nested model or a TimeDistributed
    is_operator: bool = False
    refusal: str = ""  # why koza cannot convert it

    def __str__(self) -> str:
        return f"layer {self.name!r}"

    def walk(self) -> Iterator["LayerEntry"]:
        """Yield this layer and all that it holds."""
        yield self
        if self.inner:
            yield from self.inner.walk()

    @property
    def n_calls(self) -> int:
        return max(len(self.calls), 1) * max(self.inner.n_calls if self.inner else 1, 1)


@dataclass(frozen=True, eq=False)
class Architecture:
    kind: str
    inputs: Mapping[str, InputEntry]  # in Keras's order
    layers: Mapping[str, LayerEntry]
    heads: Mapping[str, Link]  # likewise

    def walk(self) -> Iterator[LayerEntry]:
        for layer in self.layers.values():
            yield from layer.walk()

    @property
    def n_calls(self) -> int:
        return sum(layer.n_calls for layer in self.layers.values())

    def calls_for(self, links: Iterable[Link]) -> list[tuple[LayerEntry, int]]:
        """List the calls that these tensors need, each after those that it needs itself."""
        done: dict[tuple[str, int], bool] = {(x.layer, 0): False for x in self.inputs.values()}
        pending, path = [(link.layer, link.call) for link in links], set()
        while pending:
            name, index = key = pending[-1]
            if key in done:
                pending.pop()
                continue
            if name not in self.layers:
                raise KozaError(f"the input {name!r} is used, but is none of the model's inputs")
            needed = [(link.layer, link.call) for link in self.layers[name].calls[index].links]
            if not (open_ := [each for each in needed if each not in done]):
                done[key] = True
            elif key in path:
                raise KozaError(f"layer {name!r} takes its own output")
            path.add(key)
            pending += open_
        return [(self.layers[name], index) for (name, index), is_call in done.items() if is_call]


def refuse_unsupported(layers: Iterable[LayerEntry]) -> None:
    """Name all layers that koza cannot convert, and not just the first."""
    names = defaultdict(list)
    for layer in dict.fromkeys(layers):
        if layer.refusal:
            names[layer.refusal].append(layer.name)
    if names:
        lines = (f"layer{'s' * (len(x) > 1)} {listing(x, 3)}: {why}" for why, x in names.items())
        raise KozaError("\n".join(lines))


def read_architecture(model: Field, release: Release, around: Address = ()) -> Architecture:
    if len(around) > MAX_NESTING:
        raise KozaError(f"models are nested deeper than koza's limit of {MAX_NESTING} levels")
    if (kind := class_of(model)) not in MODEL_CLASSES:
        raise KozaError(f"{kind} {SUBCLASSED}")
    read = _sequential if kind == "Sequential" else _functional
    architecture = Architecture(kind, *read(model, release, around))
    if architecture.n_calls > MAX_LAYERS:
        raise KozaError(f"the network exceeds koza's limit of {MAX_LAYERS:,} layers")
    return architecture


def entries_of(model: Field) -> list[Field]:
    config = model["config"]
    if isinstance(config.value, list):  # a Sequential before Keras 2.2.3
        return config.items(MAX_LAYERS)
    if "layers" not in config:
        raise KozaError(f"{class_of(model)} {SUBCLASSED}")
    return config["layers"].items(MAX_LAYERS)


def name_of(entry: Field, default: str = "") -> str:
    for place in entry, entry["config"]:
        if isinstance(place.value, dict) and "name" in place:
            return place["name"].text()
    return default


_Parts = tuple[dict[str, InputEntry], dict[str, LayerEntry], dict[str, Link]]


def _sequential(model: Field, release: Release, around: Address) -> _Parts:
    first = _first_input(model)
    last, layers = Link(first.layer), dict[str, LayerEntry]()
    for position, entry in enumerate(entries_of(model)):
        if class_of(entry) != "InputLayer":
            name = name_of(entry, f"layer_{position}")
            layer = layers.get(name) or _layer(entry, name, release, around, position)
            if isinstance(layer.inner, Architecture) and len(layer.inner.heads) > 1:
                raise KozaError(f"{layer} has several outputs; build a functional model around it")
            layers[name] = replace(layer, calls=(*layer.calls, Call([last], {})))
            last = Link(name, len(layer.calls))
    return {first.layer or "input": first}, layers, {last.layer: last}


def _first_input(model: Field) -> InputEntry:
    """Find a Sequential's input, of which old releases keep no layer."""
    places = [model.value.get(key) for key in ("config", "build_config")]
    first = model
    while class_of(first) in MODEL_CLASSES and (entries := entries_of(first)):
        first = entries[0]
    is_own = class_of(first) == "InputLayer" and first in entries_of(model)
    found = [_input(name_of(first) if is_own else "", x) for x in (first["config"].value, *places)]
    return replace(found[0], shape=next((x.shape for x in found if x.shape is not None), None))


def _input(name: str, settings: Any) -> InputEntry:
    if not isinstance(settings, dict):
        return InputEntry(name, None, None)
    keys = "batch_shape", "batch_input_shape", "build_input_shape", "input_shape"
    shapes = [shape for key in keys if isinstance(shape := decoded(settings.get(key)), list)]
    dtype = settings.get("input_dtype") or settings.get("dtype")
    return InputEntry(
        name, shapes[0][1:] if shapes else None, dtype if type(dtype) is str else None
    )


def _functional(model: Field, release: Release, around: Address) -> _Parts:
    inputs, layers, calls = {}, {}, {}
    for position, entry in enumerate(entries_of(model)):
        name = entry["name"].text()
        if name in inputs or name in layers:
            raise KozaError(f"two layers are called {name!r}")
        if class_of(entry) == "InputLayer":
            inputs[name] = _input(name, entry["config"].value)
        else:
            layers[name] = _layer(entry, name, release, around, position)
            calls[name] = list(map(read_call, entry["inbound_nodes"].items(MAX_LAYERS)))

    heads = _ends(model["config"]["output_layers"])
    for head, link in heads.items():
        # Keras 3 counts a nested functional model's calls from 1 here, and from 0 elsewhere.
        if release.major >= 3 and link.layer in layers and layers[link.layer].kind == "Functional":
            heads[head] = replace(link, call=link.call - 1)
    n_calls = dict.fromkeys(inputs, 1) | {name: len(each) for name, each in calls.items()}
    calls, heads = counted_from_zero([calls, heads], n_calls)

    ends = _ends(model["config"]["input_layers"])
    if not all(link.layer in inputs for link in ends.values()):
        model["config"]["input_layers"].refuse("must name input layers")
    return (
        {name: inputs[link.layer] for name, link in ends.items()},
        {
            name: replace(x, calls=tuple(Call(*c) for c in calls[name]))
            for name, x in layers.items()
        },
        heads,
    )


def _ends(field: Field) -> dict[str, Link]:
    """Name a model's inputs or outputs by their keys in a dictionary, or else by their layers."""
    value = with_links(decoded(field.value))
    ends: dict[str, Link] = {}
    for key, part in sorted(value.items()) if isinstance(value, dict) else [("", value)]:
        for link in flatten(part):
            if not isinstance(link, Link):
                field.refuse("must name layers")
            name, count = key or link.layer, 0
            while name in ends:
                name = f"{key or link.layer}_{(count := count + 1)}"
            ends[name] = link
    if not ends:
        field.refuse("is empty")
    return ends


def _layer(entry: Field, name: str, release: Release, around: Address, position: int) -> LayerEntry:
    kind = class_of(entry)
    layer = LayerEntry(name, kind, (*around, (kind, position)), Config({}, release))
    if kind in MODEL_CLASSES:
        return replace(layer, inner=read_architecture(entry, release, layer.address))
    if kind == "TimeDistributed":
        if len(around) > MAX_NESTING:
            raise KozaError(f"layers are nested deeper than koza's limit of {MAX_NESTING} levels")
        wrapped = entry["config"]["layer"]
        return replace(layer, inner=_layer(wrapped, name_of(wrapped), release, layer.address, 0))

    settings = {key: decoded(part.value) for key, part in entry["config"].entries().items()}
    config = Config(settings, release)
    try:
        if is_operator(kind, config):
            operation_name(kind, settings)
            return replace(layer, config=config, is_operator=True)
        release.require_built_in(kind)
        if release.major == 1:
            kind, config = keras1.translated(kind, config)
        check_layer(kind, config)
    except KozaError as error:
        return replace(layer, refusal=str(error))
    return replace(layer, kind=kind, config=config, roles=weight_roles(kind, config))
