"""The scores of each input go to a file of their own."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from koza.common.files import AnyPath, as_path
from koza.data.addresses import is_url, without_secrets
from koza.data.location import Location
from koza.data.tables.base import Table
from koza.errors import KozaError


def is_folder(out: AnyPath, n_inputs: int) -> bool:
    path = as_path(out)
    if is_url(text := os.fspath(out)):
        raise KozaError(
            f"{without_secrets(text)}: koza writes local files only; write one, and copy it"
        )
    if path.is_dir() or text.endswith(os.sep):
        return True
    if n_inputs > 1 and Location.find(out):
        raise KozaError(
            f"{out}: {n_inputs} inputs give {n_inputs} outputs, so this must name a folder"
        )
    return n_inputs > 1 or not path.suffix


def targets_in(folder: Path, tables: Sequence[Table]) -> list[Location]:
    """Each has its input's file name, with the tree and the folders added where two are alike."""
    sources = [table.location for table in tables if table.location]
    if len(sources) < len(tables):
        raise KozaError(f"{folder}: a table in memory needs an output file of its own")
    paths = [Path(os.path.abspath(source.path)) for source in sources]  # noqa: PTH100, keeps links
    for (path, tree), count in Counter(zip(paths, (s.tree for s in sources), strict=True)).items():
        if count > 1:
            raise KozaError(f"{Location(path, '', tree)}: is given {count} times")
    namesakes: dict[str, list[Path]] = {}
    for path in paths:
        namesakes.setdefault(path.name.casefold(), []).append(path)
    shared = {
        name: os.path.commonpath(p.parent for p in alike) for name, alike in namesakes.items()
    }
    uses = Counter(paths)
    targets = []
    for source, path in zip(sources, paths, strict=True):
        words = [*path.parent.relative_to(shared[path.name.casefold()]).parts]
        words.append(path.name.removesuffix(source.suffix))
        if uses[path] > 1 and source.tree:
            words += source.tree.strip("/").split("/")
        stem = "_".join(words).replace(":", "_")  # as in a URL's port; here it would start a tree
        targets.append(Location(folder / (stem + source.output_suffix), source.output_suffix))
    # Some file systems do not tell letter cases apart.
    for name, count in Counter(target.path.name.casefold() for target in targets).items():
        if count > 1:
            raise KozaError(f"{folder}: {count} inputs would all give {name}; score them apart")
    return targets
