"""Sphinx builds the manual's site with these settings: `make docs`."""

import re

import typer

from koza.cli import app
from koza.version import VERSION

project = "koza"
author = "The koza developers"
release = VERSION

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "literal"  # as in Markdown
highlight_language = "text"

add_module_names = True
autodoc_member_order = "bysource"
autodoc_typehints = "none"
maximum_signature_line_length = 400
napoleon_use_ivar = True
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
        records = [parameter.get_help_record(context) for parameter in command.params]
        rows = [f"   * - ``{term}``\n     - {plain(meaning)}\n" for term, meaning in records]
        page += ".. list-table::\n   :widths: 2 3\n\n" + "".join(rows) if rows else ""
    return page


def plain(text):
    """Keep reStructuredText from reading markup into a help text."""
    return re.sub(r"([*|_\\-])", r"\\\1", " ".join(text.split()))


def complete(_sphinx, page, source):
    if step := {"index": with_menu, "commands": with_commands}.get(page):
        source[0] = step(source[0])


def setup(sphinx):
    sphinx.connect("source-read", complete)
