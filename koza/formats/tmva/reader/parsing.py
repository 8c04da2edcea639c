"""One pass over a weight file keeps its trees as arrays, and all else as XML."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from lxml import etree

from koza.common.files import read_blocks
from koza.errors import KozaError
from koza.formats.tmva.limits import MAX_BYTES, MAX_NODES_READ, MAX_TAGS
from koza.formats.tmva.reader.elements import Element, method_type, refuse
from koza.formats.tmva.reader.nodes import TreeNodes

Forests = dict[Element, TreeNodes]
"""These are the trees of each <Weights> of a BDT."""

_FEED = 1 << 13  # bytes, whose elements stay in the processor's cache until they are emptied


def parse(path: Path, *, with_trees: bool) -> tuple[Element, Forests]:
    """Give the root, in which each tree is left as an empty <BinaryTree>, and the trees."""
    forests: Forests = {}
    nodes: TreeNodes | None = None
    is_in_forest, n_nodes, n_tags = False, 0, 0
    for element in _ended_elements(path):
        if element.tag == "Node":
            # Other methods have nodes too, of other kinds.
            weights = _weights_of_bdt(element) if with_trees and not is_in_forest else None
            if weights is not None:
                nodes = forests.setdefault(weights, TreeNodes())
            is_in_forest, n_nodes = True, n_nodes + 1
            if n_nodes > MAX_NODES_READ:
                raise KozaError(f"has more than koza's limit of {MAX_NODES_READ:,} nodes")
            if nodes:
                nodes.add_node(element)
            element.clear(keep_tail=True)  # the parser may still be adding to the tail
            continue
        if (n_tags := n_tags + 1) > MAX_TAGS:
            raise KozaError(f"has more than koza's limit of {MAX_TAGS:,} tags outside its trees")
        if nodes and element.tag == "BinaryTree":
            nodes.add_tree(element)
        elif nodes and element.tag != "Weights":
            refuse(element, "has no place among trees")
        if element.tag == "BinaryTree":
            element.clear(keep_tail=True)
        else:
            nodes, is_in_forest = None, False
    return element, forests


def _weights_of_bdt(node: Element) -> Element | None:
    method = next(node.iterancestors("SubMethod", "MethodSetup"))
    return next(node.iterancestors("Weights"), None) if method_type(method) == "BDT" else None


def _ended_elements(path: Path) -> Iterator[Any]:
    """Yield each element after its children."""
    parser = etree.XMLPullParser(
        encoding="utf-8",
        resolve_entities=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    n_bytes = 0
    try:
        for block in chain(_blocks(path), [b""]):
            parser.feed(block) if block else parser.close()
            elements: list[Any] = [element for _, element in parser.read_events()]
            if elements:
                _check_root(elements[0].getroottree())
            n_bytes += len(block) * all(element.tag != "Node" for element in elements)
            if n_bytes > MAX_BYTES:
                raise KozaError(
                    f"has more than koza's limit of {MAX_BYTES >> 20} MiB outside its trees"
                )
            yield from elements
    except etree.XMLSyntaxError as error:
        raise KozaError(f"is truncated, or is not XML: {error.msg}") from error


def _blocks(path: Path) -> Iterator[bytes]:
    # ROOT takes any bytes as text, and blanks before the declaration.
    texts = codecs.iterdecode(read_blocks(path), "utf-8-sig", "replace")
    _check_opening(opening := next(texts, ""))
    opening = re.sub(r"^(\s*)<\?xml[^>]*>", r"\1 ", opening, count=1)
    for block in map(str.encode, chain([opening], texts)):
        yield from (block[start : start + _FEED] for start in range(0, len(block), _FEED))


def _check_opening(text: str) -> None:
    if not text or text.isspace():
        raise KozaError("the file is empty")
    if "\0" in text[:4]:
        raise KozaError("is binary, or is in UTF-16, which TMVA does not read; save it as UTF-8")
    if re.match(r"\s*#GEN\b", text):
        raise KozaError("is in TMVA's old text format; koza reads only its XML")
    if "FastBDT" in text and "<MethodSetup" not in text:
        raise KozaError("holds a FastBDT, which is not supported; koza reads TMVA's own BDT")


def _check_root(document: Any) -> None:
    if document.docinfo.doctype:
        raise KozaError("has a DOCTYPE, which could define entities; no TMVA file has one")
    if (tag := document.getroot().tag) != "MethodSetup":
        raise KozaError(f"is not a TMVA weight file: it holds <{tag!s}>, not <MethodSetup>")
