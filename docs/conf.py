"""Sphinx builds the manual's site with these settings: `make docs`."""

import inspect
import re
from typing import Any

import typer
from numpy.typing import ArrayLike, DTypeLike
from sphinx.util.typing import stringify_annotation

from koza.cli import app
from koza.common.files import AnyPath
from koza.version import VERSION

project = "koza"
author = "The koza developers"
release = VERSION

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "literal"  # as in Markdown
highlight_language = "text"
smartquotes_action = "D"  # dashes only, so that quoted examples can be copied

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # add_types writes them shorter
python_use_unqualified_type_names = True
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"koza {VERSION}"
html_show_copyright = False

# These pages of the site include files that lie outside docs/.
INCLUDED = {"../CHANGELOG.md": "changelog.rst", "../CONTRIBUTING.md": "contributing.rst"}


def with_menu(index):
    """Make a toctree of each section's list. Written out, GitHub would show it as code."""
    for file, page in INCLUDED.items():
        index = index.replace(file, page)
    menu = ""
    for section in index.split("\n## ")[1:]:
        pages = re.findall(r"^- \[.*?\]\((.*?)\)", section, re.MULTILINE)
        lines = [":hidden:", f":caption: {section.splitlines()[0]}", "", *pages]
        menu += "\n```{toctree}\n" + "\n".join(lines) + "\n```\n"
    return index.replace("\n## ", f"{menu}\n## ", 1)


def with_commands(page):
    """End the page with a section for each command, made of its own help."""
    for name, command in typer.main.get_command(app).commands.items():
        context = typer.Context(command, info_name=f"koza {name}")
        usage = " ".join(command.collect_usage_pieces(context))
        page += f"\nkoza {name}\n{'-' * 40}\n\n::\n\n    koza {name} {usage}\n\n"
        page += f"{plain(command.help)}\n\n"
        ordered = sorted(command.params, key=lambda each: each.param_type_name != "argument")
        records = [each.get_help_record(context) for each in ordered]
        rows = [f"   * - ``{term}``\n     - {plain(meaning)}\n" for term, meaning in records]
        page += ".. list-table::\n   :widths: 2 3\n\n" + "".join(rows) if rows else ""
    return page


def plain(text):
    """Keep reStructuredText from reading markup into a help text."""
    return re.sub(r"([*|_\\-])", r"\\\1", " ".join(text.split()))


def short_type(annotation):
    """Spell a type with the names of its aliases, which Python has expanded."""
    text = stringify_annotation(annotation, "smart")
    for alias, name in ((ArrayLike, "array"), (DTypeLike, "dtype"), (AnyPath, "path")):
        text = text.replace(stringify_annotation(alias, "smart"), name)
    return re.sub(r"ndarray\[.*\]", "ndarray", text)


def add_types(_sphinx, _kind, _name, documented, _options, lines):
    """Give each parameter and the result its type."""
    for index, line in reversed(list(enumerate(lines))):
        if field := re.match(r":param (\w+):|:returns:", line):
            signature = inspect.signature(documented)
            name = field[1]
            hint = signature.parameters[name].annotation if name else signature.return_annotation
            if hint is not Any:
                lines.insert(index, f":{f'type {name}' if name else 'rtype'}: {short_type(hint)}")


def complete(_sphinx, page, source):
    if step := {"index": with_menu, "commands": with_commands}.get(page):
        source[0] = step(source[0])


def setup(sphinx):
    sphinx.connect("source-read", complete)
    sphinx.connect("autodoc-process-docstring", add_types, priority=600)  # after napoleon
