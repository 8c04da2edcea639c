"""This reads the file of TMVA's CrossValidation, and those of its folds, which lie beside it."""

import re
from dataclasses import replace
from pathlib import Path

from koza.errors import KozaError, naming
from koza.formats.tmva.reader.composite import as_whole, columns_of, read_part, with_spectators
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import attribute, integer, refuse
from koza.formats.tmva.spec import Interface
from koza.model import Model
from koza.model.building import input_row, take
from koza.model.expression import Expression
from koza.model.operators import Node, apply, as_node
from koza.model.switch import Switch
from koza.model.traversal import ordered, rewrite
from koza.spec.provenance import SIDE_FILE

_INT_LIMIT = 2.0**31


def cross_validation_interface(document: Document) -> Interface:
    split = _split(document)
    interface = with_spectators(document.interface, split.columns if split else ())
    is_random = not attribute(document.weights, "SplitExpr").strip()
    obstacle = "does not read a CrossValidation with random folds" if is_random else ""
    return replace(interface, side_files=_fold_files(document), obstacle=obstacle)


def read_cross_validation(document: Document) -> Model:
    interface, folds = cross_validation_interface(document), []
    names = [variable.name for variable in document.interface.inputs]
    for path in interface.side_files:
        with naming(path.name):
            folds.append(read_part(Document.open(path), interface.task, names))
    row = input_row(len(interface.inputs))
    if split := _split(document):
        number = rewrite(ordered(split.build(columns_of(row, interface))), _as_in_cpp)
        scores: Node = Switch((number, take(row, range(len(names)))), tuple(folds))
    else:
        scores = sum((fold.applied_to(row) for fold in folds), as_node(0)) / len(folds)
    whole = as_whole(document, interface, scores, folds)
    beside = ((SIDE_FILE, path.name) for path in interface.side_files)
    return replace(whole, metadata=(*whole.metadata, *beside))


def _fold_files(document: Document) -> tuple[Path, ...]:
    weights, paths = document.weights, []
    stem = f"{attribute(weights, 'JobName')}_{attribute(weights, 'EncapsulatedMethodName')}"
    if "/" in stem or not (n_folds := integer(weights, "NumFolds")):
        refuse(weights, "names no fold files in its own folder")
    for number in range(1, n_folds + 1):
        path = document.path.with_name(f"{stem}_fold{number}.weights.xml")
        if not (found := [each for each in (path, Path(f"{path}.gz")) if each.is_file()]):
            raise KozaError(f"its fold {path.name} is missing; put the folds' files beside it")
        paths.append(found[0])
    return tuple(paths)


def _split(document: Document) -> Expression | None:
    """Give the formula for an event's fold, or None if all folds are averaged."""
    weights = document.weights
    if (ensembling := attribute(weights, "OutputEnsembling")) == "Avg":
        return None
    if ensembling != "None":
        refuse(weights, f"has the unknown OutputEnsembling {ensembling!r}")
    if not (text := attribute(weights, "SplitExpr")).strip():
        raise KozaError(
            "its folds were drawn at random, so that neither TMVA's Reader nor koza can tell an "
            "event's fold; for their mean, set OutputEnsembling=\"Avg\" in the file's <Weights>"
        )

    def parameter(found: re.Match[str]) -> str:
        if found[1] in ("NumFolds", "numFolds"):
            return str(integer(weights, "NumFolds"))
        for slot in document.interface.slots:
            if slot.kind == "Spectator" and found[1] in (slot.label, slot.expression):
                return f"`{slot.variable.name}`"
        raise KozaError(f"the SplitExpr {text!r} uses {found[0]}, which is no spectator")

    return Expression(re.sub(r"\[([^]]*)\]", parameter, text), "root")


def _as_in_cpp(old: Node, node: Node) -> Node:
    """TMVA compiles the formula, so that `int` has 32 bits, and overflows as on x86."""
    if node.kind == "trunc":
        fits = apply("less", apply("abs", node), _INT_LIMIT)
        return apply("where", fits, node, -_INT_LIMIT)
    if node.kind == "divide" and any(each.kind == "trunc" for each in ordered(old)):
        raise KozaError("a SplitExpr that divides a whole number is not supported")
    return node
