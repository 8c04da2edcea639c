"""Records within Awkward records, such as the collections of NanoEvents, become named columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from koza.model.awkward_arrays import is_awkward


class Fields(Mapping[str, Any]):
    """Nested records offer their fields as `Jet.pt`, and as NanoAOD's `Jet_pt` and `nJet`.

    Nothing is read until it is asked for.
    """

    def __init__(self, table: Any) -> None:
        self._table = table
        self._paths: dict[str, tuple[str, ...]] = {}
        self._counted: dict[str, str] = {}
        for name in table if isinstance(table, Mapping) else table.fields:
            layout = _layout_of(table, name)
            for path in _leaves(layout, (name,)):
                if len(path) == 1:
                    self._paths[name] = path
                    continue
                self._paths.setdefault(".".join(path), path)
                self._paths.setdefault("_".join(path), path)
            if layout is not None and layout.fields and layout.purelist_depth > 1:
                self._counted[f"n{name}"] = name

    @staticmethod
    def are_needed(table: Any) -> bool:
        """Tell whether a table is one Awkward record, or has records among its columns."""
        if is_awkward(table):
            return bool(table.fields) and (
                _is_record(table) or any(_layout_of(table, name).fields for name in table.fields)
            )
        return type(table) is dict and any(is_awkward(v) and v.fields for v in table.values())

    def __getitem__(self, name: str) -> Any:
        import awkward as ak

        path = self._paths.get(name)
        values = self._table
        if _is_record(values):  # whose lists are one event's, and not columns of many
            values = ak.Array(values.layout.array[values.layout.at : values.layout.at + 1])
        for field in path or (self._counted[name],):
            values = values[field]
        if path is None:
            values = ak.num(values, axis=1)
        return values[0] if _is_record(self._table) and values.ndim == 1 else values

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths | self._counted)

    def __len__(self) -> int:
        return len(self._paths | self._counted)


def _is_record(table: Any) -> bool:
    return is_awkward(table) and hasattr(table.layout, "at")


def _layout_of(table: Any, name: str) -> Any:
    if not is_awkward(table):
        return table[name].layout if is_awkward(table[name]) else None
    layout = table.layout.array if _is_record(table) else table.layout
    while not layout.is_record and hasattr(layout, "content"):
        layout = layout.content
    return layout.contents[layout.fields.index(name)] if layout.is_record else layout[name]


def _leaves(layout: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    while layout is not None and not layout.is_record and hasattr(layout, "content"):
        layout = layout.content
    if layout is None or not layout.is_record:
        yield path
        return
    for name, content in zip(layout.fields, layout.contents, strict=True):
        yield from _leaves(content, (*path, name))
