"""`koza.convert` reads a model, writes it, checks the file, and only then gives it its name."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from koza import formats
from koza.common.files import AnyPath, as_path, refuse_foreign, refuse_to_overwrite, staged
from koza.common.keywords import shows_keywords
from koza.common.text import class_rows, labelled_lines
from koza.errors import KozaError, naming
from koza.formats import Format
from koza.model import Forest, Graph, Model, Source
from koza.model.limits import MAX_GROWN_NODES
from koza.model.rewrites.categories import cut_out_categories
from koza.model.rewrites.composition import simplify
from koza.model.rewrites.forests import obstacle
from koza.sources.folds import (
    as_folds,
    fold_paths,
    marked_as_folds,
    require_alike,
    standing_for_all,
)
from koza.sources.reading import read_source
from koza.spec.options import Options, ReadingOptions, Variables
from koza.validation.check import Check, check_file, with_reference


@dataclass(frozen=True, repr=False)
class Summary:
    """`koza.convert` returns this. It prints as the command's summary.

    Attributes:
        paths: The files that were written; one for each fold, unless the format holds them all.
        path: The first of them.
        format: The format's name.
        model: The model that was written, or its first fold.
        convention: What the file's score means, in words.
        checks: The comparison with the source, for each fold. With `check=False` there is none.
        notes: What you should know before you apply the file.
    """

    paths: tuple[Path, ...]
    format: str
    model: Model
    convention: str
    checks: tuple[Check, ...]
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


@shows_keywords
def convert(
    model: Any,
    path: AnyPath,
    variables: Variables | None = None,
    *,
    format: str | None = None,
    check: bool = True,
    fold_by: str | None = None,
    **options: Unpack[ReadingOptions],
) -> Summary:
    """Write a model to a file, which must first give the source's scores on probe events.

    On any failure an existing file stays as it was.

    Args:
        model: A fitted model or a path. With `fold_by`, a list of k of them.
        path: The file to write.
        variables: The inputs' names, in order, unless the model has them.
        format: The format's name, where the path's suffix does not tell it.
        check: Whether to compare the file with the source.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.

    Returns:
        A summary of what was written and checked, and of what the file's score means.

    Raises:
        ScoresDiffer: If the file does not give the source's scores.
        KozaError: If the format cannot hold the model, or koza needs an option to know it.

    Example:
        >>> from sklearn.ensemble import GradientBoostingClassifier
        >>> bdt = GradientBoostingClassifier(n_estimators=5).fit([[20.0], [80.0]], [0, 1])
        >>> koza.convert(bdt, "tagger.onnx", ["pt"]).format
        'onnx'
    """
    path = as_path(path)
    target = formats.for_path(path, format)
    settings = Options(variables=variables, **options)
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

    first = standing_for_all(models)
    convention = target.convention(first).text
    return Summary(
        tuple(paths), target.name, first, convention, tuple(checks), tuple(dict.fromkeys(notes))
    )


@shows_keywords
def convert_bdt_sklearn_tmva(
    sklearn_bdt_clf: Any,
    input_var_list: Sequence[str | tuple[str, str]],
    tmva_outfile_xml: AnyPath,
    *,
    check: bool = True,
    fold_by: str | None = None,
    **options: Unpack[ReadingOptions],
) -> Summary:
    """Convert to TMVA's XML with the arguments of skTMVA's function of this name.

    Args:
        sklearn_bdt_clf: A fitted model.
        input_var_list: The inputs' names and types, as in `[("pt", "F"), ("n_jets", "I")]`.
        tmva_outfile_xml: The file to write.
        check: Whether to compare the file with the source.
        fold_by: The column of event numbers, for a list of models.

    Returns:
        The summary that `convert` gives.

    Raises:
        KozaError: Where `convert` raises it.

    Example:
        >>> from sklearn.ensemble import GradientBoostingClassifier
        >>> bdt = GradientBoostingClassifier(n_estimators=5).fit([[20.0], [80.0]], [0, 1])
        >>> koza.convert_bdt_sklearn_tmva(bdt, [("pt", "F")], "bdt.xml").path.name
        'bdt.xml'
    """
    model, path, variables = sklearn_bdt_clf, tmva_outfile_xml, input_var_list
    return convert(model, path, variables, format="tmva", check=check, fold_by=fold_by, **options)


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
