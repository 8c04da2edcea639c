"""A weight file as XML, and the blocks that all methods share."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from lxml import etree

from koza.errors import KozaError
from koza.formats.tmva.reader.text import TreeText, split_off_trees
from koza.formats.tmva.spec import Interface, Task
from koza.model import Variable
from koza.model.arrays import Floats

Element = etree._Element

# Outside the trees.
MAX_TAGS = 1_000_000
MAX_BYTES = 1 << 28


@dataclass(frozen=True)
class Document:
    root: Element  # with one empty BinaryTree in place of them all
    trees: TreeText | None

    @classmethod
    def open(cls, path: Path) -> Self:
        frame, trees = split_off_trees(path)
        return cls(_parse(frame), trees)

    @property
    def method(self) -> str:
        return attribute(self.root, "Method").partition("::")[0].strip()

    @property
    def weights(self) -> Element:
        return child(self.root, "Weights")

    @cached_property
    def info(self) -> dict[str, str]:
        entries = self.root.iterfind("GeneralInfo/Info")
        return {entry.get("name", ""): entry.get("value", "") for entry in entries}

    def option(self, name: str, default: str) -> str:
        """In lower case, since the Reader takes options in any."""
        values = [
            option.text or ""
            for option in self.root.iterfind("Options/Option")
            if option.get("name", "").lower() == name.lower()
        ]
        return [default, *values][-1].strip().lower()

    def flag(self, name: str, default: bool) -> bool:
        value = self.option(name, str(default))
        if value not in ("true", "ktrue", "t", "1", "false", "kfalse", "f", "0"):
            raise KozaError(f"the option {name} is {value!r}, which is neither True nor False")
        return value in ("true", "ktrue", "t", "1")

    @cached_property
    def interface(self) -> Interface:
        task = self.info.get("AnalysisType", Task.CLASSIFICATION).strip().capitalize()
        if task not in list(Task):
            raise KozaError(f"unknown AnalysisType {task!r}")
        variables = self._indexed("Variable", "NVar", "VarIndex")
        spectators = self._indexed("Spectator", "NSpec", "SpecIndex")
        return Interface(
            Task(task),
            tuple(_variable(each) for each in variables),
            tuple(attribute(each, "Expression") for each in spectators),
        )

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        """Those of the classes or the targets, as far as the file has them."""
        if self.interface.task is Task.MULTICLASS:
            classes = children(child(self.root, "Classes"), "Class", "NClass")
            return tuple(attribute(each, "Name") for each in classes)
        if self.interface.task is Task.REGRESSION:
            targets = self._indexed("Target", "NTrgt", "TargetIndex")
            return tuple(attribute(each, "Expression") for each in targets)
        return ()

    def _indexed(self, tag: str, count: str, index: str) -> list[Element]:
        if self.root.find(f"{tag}s") is None:
            return []
        return in_order(children(child(self.root, f"{tag}s"), tag, count), index)


def _parse(text: bytes) -> Element:
    if len(text) > MAX_BYTES:
        raise KozaError(f"has more than koza's limit of {MAX_BYTES >> 20} MiB outside its trees")
    if not text or text.isspace():
        raise KozaError("the file is empty")
    if b"\0" in text[:4]:
        raise KozaError("is binary, or is in UTF-16, which TMVA does not read; save it as UTF-8")
    if re.match(rb"\s*#GEN\b", text):
        raise KozaError("is in TMVA's old text format; koza reads the XML of TMVA 4.0 and later")
    if b"<!DOCTYPE" in text:
        raise KozaError("has a DOCTYPE, which could define entities; no TMVA file has one")
    if text.count(b"<") > MAX_TAGS:
        raise KozaError(f"has more than koza's limit of {MAX_TAGS:,} tags outside its trees")
    # ROOT takes any bytes as text, and blanks before the declaration.
    cleaned = re.sub(r"^(\s*)<\?xml[^>]*>", r"\1", text.decode("utf-8-sig", "replace"), count=1)
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, huge_tree=True
    )
    try:
        root = etree.fromstring(cleaned.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise KozaError(f"is truncated, or is not XML: {error.msg}") from error
    if root.tag != "MethodSetup":
        raise KozaError(f"is not a TMVA weight file: it holds <{root.tag}>, not <MethodSetup>")
    return root


def _variable(element: Element) -> Variable:
    name = attribute(element, "Expression")
    match element.get("Type"):
        case "I" | "D" as letter:
            return Variable(name, letter)
    return Variable(name)


def place(element: Element) -> str:
    return f"<{element.tag}> in line {element.sourceline}"


def attribute(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise KozaError(f"{place(element)} has no {name}")
    return value


def integer(element: Element, name: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", value := attribute(element, name)):
        raise KozaError(f"{place(element)} has {name}={value[:40]!r}, which is no count or index")
    return int(value)


def numbers(element: Element, count: int, name: str | None = None) -> Floats:
    """The finite numbers in an element's text, or in one of its attributes."""
    words = (attribute(element, name) if name else element.text or "").split()
    if len(words) != count:
        raise KozaError(f"{place(element)} holds {len(words)} numbers, where {count} are due")
    try:
        values = np.array(words, np.float64)
    except ValueError as error:
        raise KozaError(f"{place(element)}: {str(error)[:100]}") from None
    if not (np.abs(values) < 2.0**128 - 2.0**103).all():
        raise KozaError(f"{place(element)} holds a number that is not finite in float32")
    return values


def matrix(element: Element, rows: str = "Rows", columns: str = "Columns") -> Floats:
    shape = integer(element, rows), integer(element, columns)
    return numbers(element, shape[0] * shape[1]).reshape(shape)


def child(element: Element, tag: str) -> Element:
    if len(found := element.findall(tag)) != 1:
        raise KozaError(f"{place(element)} must hold one <{tag}>, but holds {len(found)}")
    return found[0]


def children(element: Element, tag: str, count: str) -> list[Element]:
    """The children of a kind, of which an attribute states the number."""
    found = element.findall(tag)
    if (stated := integer(element, count)) != len(found):
        raise KozaError(f"{place(element)} has {count}={stated}, but holds {len(found)}")
    return found


def in_order(elements: list[Element], index: str) -> list[Element]:
    by_index = {integer(element, index): element for element in elements}
    for position in range(len(elements)):
        if position not in by_index:
            raise KozaError(f"{place(elements[0])} and its siblings lack {index}={position}")
    return [by_index[position] for position in range(len(elements))]
