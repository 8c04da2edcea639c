"""Pieces of the C++ that applies a written file."""

from collections.abc import Iterable, Sequence
from textwrap import dedent, indent

from koza.model import Model


def literal(text: object) -> str:
    """A string literal that is also safe in a comment. It holds the text's UTF-8 bytes."""
    content = str(text).encode(errors="surrogateescape")
    plain = set(range(0x20, 0x7F)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in content) + '"'


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def score_function(model: Model, includes: Sequence[str], body: str, number: str = "float") -> str:
    """Frame a format's example as a function of float or double inputs."""
    return "\n".join(
        [
            *(f"#include {header}" for header in includes),
            "#include <vector>",
            "",
            f"// inputs: {literals(model.variables)}",
            f"// returns: {literals(model.outputs)}",
            f"std::vector<double> score(const std::vector<{number}>& inputs) {{",
            indent(dedent(body).strip(), "  "),
            "}\n",
        ]
    )
