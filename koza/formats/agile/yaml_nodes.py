"""AGILEPack sees YAML as mappings, lists and text, so `no` and `1e-05` are not guessed at."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NoReturn

import yaml

from koza.errors import KozaError
from koza.formats.agile.spec import MAX_DEPTH, MAX_NODES


def parse(content: bytes) -> Any:
    """Build the first document from the parser's events, so that no alias is expanded."""
    events = _limited(yaml.parse(content, Loader=yaml.CBaseLoader))
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                return _node(event, events, depth=0)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise KozaError(f"is not valid YAML, or is cut short: {cause}") from error
    raise KozaError("holds nothing but comments")


def _limited(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    for count, event in enumerate(events):
        if count > MAX_NODES:
            _refuse(event, f"more than koza's limit of {MAX_NODES:,} YAML nodes")
        yield event


def _node(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
    if isinstance(event, yaml.ScalarEvent):
        return event.value
    if isinstance(event, yaml.AliasEvent):
        _refuse(event, f"koza does not expand YAML aliases (*{event.anchor})")
    if depth == MAX_DEPTH:
        _refuse(event, f"nested deeper than koza's limit of {MAX_DEPTH} levels")
    children = takewhile(lambda child: not isinstance(child, yaml.CollectionEndEvent), events)
    if isinstance(event, yaml.SequenceStartEvent):
        return [_node(child, events, depth + 1) for child in children]
    mapping = {}
    for key in children:
        name = _node(key, events, depth + 1)
        if not isinstance(name, str):
            _refuse(key, "a key must be text")
        if name in mapping:
            _refuse(key, f"duplicate key {name!r}")
        mapping[name] = _node(next(events), events, depth + 1)
    return mapping


def _refuse(event: Any, problem: str) -> NoReturn:
    raise KozaError(f"line {event.start_mark.line + 1}: {problem}")
