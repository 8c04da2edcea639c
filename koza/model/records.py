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
        for name, layout in _columns(table).items():
            for path in _leaves(layout, (name,)):
                if len(path) == 1:
                    self._paths[name] = path
                    continue
                self._paths.setdefault(".".join(path), path)
                self._paths.setdefault("_".join(path), path)
            if _fields(layout) and layout.purelist_depth > 1:
                self._counted[f"n{name}"] = name

    @staticmethod
    def are_needed(table: Any) -> bool:
        """Tell whether a table is one Awkward record, or has records among its columns."""
        if isinstance(table, dict):
            return any(_fields(each.layout) for each in filter(is_awkward, table.values()))
        return is_awkward(table) and (
            _is_record(table) or any(map(_fields, _columns(table).values()))
        )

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


def _columns(table: Any) -> dict[str, Any]:
    """Give the layout of each column, or None for one that is no Awkward array."""
    if is_awkward(table):
        return _fields(table.layout.array if _is_record(table) else table.layout)
    return {name: each.layout if is_awkward(each) else None for name, each in table.items()}


def _fields(layout: Any) -> dict[str, Any]:
    while layout is not None and not layout.is_record:
        layout = None if layout.is_union else getattr(layout, "content", None)
    return {} if layout is None else dict(zip(layout.fields, layout.contents, strict=True))


def _leaves(layout: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if not (fields := _fields(layout)):
        yield path
    for name, content in fields.items():
        yield from _leaves(content, (*path, name))
