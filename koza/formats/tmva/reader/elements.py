"""These functions take attributes and children from XML, with errors that name the line."""

import re
from typing import NoReturn, cast

import numpy as np
from lxml import etree

from koza.errors import KozaError
from koza.formats.tmva.limits import MAX_TEXT
from koza.model.arrays import Floats, to_float32

Element = etree._Element

_LAST_EXACT_LINE = 65_534  # beyond it, libxml2 gives the line of the text next to a tag


def place(tag: str, line: int) -> str:
    return f"<{tag}> {'in' if line <= _LAST_EXACT_LINE else 'near'} line {line}"


def line_of(element: Element) -> int:
    return cast(int, element.sourceline)


def refuse(element: Element, fault: str) -> NoReturn:
    raise KozaError(f"{place(str(element.tag), line_of(element))} {fault}")


def attribute(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        refuse(element, f"has no {name}")
    return value


def method_type(element: Element) -> str:
    """Give the "BDT" of `Method="BDT::title"`."""
    return attribute(element, "Method").partition("::")[0].strip()


def integer(element: Element, name: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", value := attribute(element, name)):
        refuse(element, f"has {name}={value[:40]!r}, which is no count or index")
    return int(value)


def numbers(element: Element, count: int, name: str | None = None) -> Floats:
    """Read the finite numbers in an element's text, or in one of its attributes."""
    if len(text := attribute(element, name) if name else element.text or "") > MAX_TEXT:
        refuse(element, f"holds more than koza's limit of {MAX_TEXT >> 20} MiB of text")
    if len(words := text.split()) != count:
        refuse(element, f"holds {len(words)} numbers, where {count} are due")
    try:
        values = np.array(words, np.float64)
    except ValueError as error:
        refuse(element, f"holds a word that is no number: {str(error)[:100]}")
    if not np.isfinite(to_float32(values)).all():
        refuse(element, "holds a number that is not finite in float32")
    return values


def column(elements: list[Element], name: str) -> Floats:
    """Read one attribute of each element as a number."""
    return np.array([numbers(element, 1, name)[0] for element in elements])


def matrix(element: Element, rows: str = "Rows", columns: str = "Columns") -> Floats:
    shape = integer(element, rows), integer(element, columns)
    return numbers(element, shape[0] * shape[1]).reshape(shape)


def as_float32(values: Floats | list[Floats]) -> Floats:
    """Round numbers that TMVA keeps in float32."""
    return to_float32(values).astype(np.float64)


def child(element: Element, tag: str) -> Element:
    if len(found := element.findall(tag)) != 1:
        refuse(element, f"must hold one <{tag}>, but holds {len(found)}")
    return found[0]


def children(element: Element, tag: str, count: str) -> list[Element]:
    """List the children of a kind, of which an attribute states the number."""
    found = element.findall(tag)
    if (stated := integer(element, count)) != len(found):
        refuse(element, f"has {count}={stated}, but holds {len(found)}")
    return found


def in_order(elements: list[Element], index: str) -> list[Element]:
    by_index = {integer(element, index): element for element in elements}
    for position in range(len(elements)):
        if position not in by_index:
            refuse(elements[0], f"and its siblings lack {index}={position}")
    return [by_index[position] for position in range(len(elements))]
