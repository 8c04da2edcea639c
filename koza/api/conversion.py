"""`koza.convert` reads a model, writes it, checks the file, and only then gives it its name."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from koza import formats
from koza.common.files import AnyPath, as_path, refuse_foreign, refuse_to_overwrite, staged
from koza.common.text import class_rows, labelled_lines
from koza.errors import KozaError, naming
from koza.formats import Format
from koza.model import Forest, Graph, Model, Source
from koza.model.limits import MAX_GROWN_NODES
from koza.model.rewrites.categories import cut_out_categories
from koza.model.rewrites.composition import simplify
from koza.model.rewrites.forests import obstacle
from koza.sources.folds import as_folds, fold_paths, marked_as_folds, require_alike
from koza.sources.reading import read_source
from koza.spec.options import Options, Variables
from koza.validation.check import Check, check_file, with_reference


@dataclass(frozen=True, repr=False)
class Summary:
    """A summary says what `convert` wrote, and what it checked."""

    paths: tuple[Path, ...]
    format: str
    model: Model  # the first, if there are folds
    convention: str
    checks: tuple[Check, ...]  # one a fold; none with check=False
    notes: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.paths[0]

    def __repr__(self) -> str:
        checks = [str(check) for check in self.checks] or ["not made (check=False)"]
        return labelled_lines(
            [
                *(("wrote", f"{path} ({self.format})") for path in self.paths),
                ("source", str(self.model.origin)),
                ("model", self.model.size),
                ("variables", ", ".join(self.model.variables)),
                *class_rows(self.model.signal, self.model.classes),
                ("score", self.convention),
                *(("check", check) for check in checks),
                *(("note", note) for note in self.notes),
            ]
        )


def convert(
    model: Any,
    path: AnyPath,
    variables: Variables | None = None,
    *,
    format: str | None = None,
    check: bool = True,
    fold_by: str | None = None,
    **options: Any,
) -> Summary:
    """Write a model in the format that is named, or that the path's suffix stands for.

    With `check`, the file must first give the source's scores on probe events. On any failure an
    existing file stays as it was. With `fold_by`, `model` is a list of k models, of which model i
    scores the events whose number modulo k is i. `options` are those of `load`.
    """
    path = as_path(path)
    target = formats.for_path(path, format)
    settings = Options.parse({"variables": variables, **options})
    folds, fold_by = as_folds(model, fold_by)
    sources = [_source_to_write(fold, settings, target) for fold in folds]
    models = [source.model for source in sources]
    notes = [note for each in models for note in each.notes]
    paths = [path]
    if fold_by is not None:
        require_alike(models)
        notes.append(f"fold i scores the events with {fold_by} % {len(models)} == i")
        if target.write_folds is None:
            paths = fold_paths(path, len(models))
    refuse_to_overwrite([*folds, settings.weights_file, settings.scaler], paths)

    with naming(path), ExitStack() as stack:
        scratches = [stack.enter_context(staged(each)) for each in paths]
        files: list[tuple[Path, tuple[int, int] | None]]
        if fold_by is not None and target.write_folds is not None:
            notes += target.write_folds(models, scratches[0], fold_by) or ()
            files = [(scratches[0], (index, len(models))) for index in range(len(models))]
        else:
            marked = models if fold_by is None else marked_as_folds(models)
            for each, scratch in zip(marked, scratches, strict=True):
                assert target.write
                notes += target.write(each, scratch) or ()
            files = [(scratch, None) for scratch in scratches]
        for final, scratch in zip(paths, scratches, strict=True):
            refuse_foreign(final, scratch)
        pairs = zip(sources, files, strict=True)
        checks = [check_file(source, target, *file) for source, file in pairs if check]

    convention = target.convention(models[0]).text
    return Summary(
        tuple(paths), target.name, models[0], convention, tuple(checks), tuple(dict.fromkeys(notes))
    )


def convert_bdt_sklearn_tmva(
    sklearn_bdt_clf: Any,
    input_var_list: Sequence[str | tuple[str, str]],
    tmva_outfile_xml: AnyPath,
    **options: Any,
) -> Summary:
    """Convert with skTMVA's arguments: a BDT, `[("var1", "F"), ...]` and the XML file."""
    return convert(sklearn_bdt_clf, tmva_outfile_xml, input_var_list, format="tmva", **options)


def held_by(format: Format, model: Model) -> Model:
    """Give the model in a form that the format takes, or name the node that stops it."""
    if isinstance(model, Graph) and not format.takes_graphs:
        # Formats for plain trees take floats, and some graphs are such only because of doubles.
        in_floats = simplify(replace(model, takes_doubles=False))
        is_plain = isinstance(in_floats, Forest)
        model = in_floats if is_plain else cut_out_categories(model, MAX_GROWN_NODES)
        if isinstance(model, Graph):
            node = obstacle(model)
            others = " or ".join(each.name for each in formats.writable() if each.takes_graphs)
            raise KozaError(
                f"{format.name} holds only a plain forest or a chain of dense layers, and this "
                f"model's {node.kind} node of shape {node.shape} fits neither; write it as {others}"
            )
    return model


def _source_to_write(model: Any, options: Options, target: Format) -> Source:
    source = read_source(model, options)
    source = replace(source, model=held_by(target, source.model))
    source.model.require_ready_to_apply()
    return replace(source, model=with_reference(source)) if target.embeds_reference else source
