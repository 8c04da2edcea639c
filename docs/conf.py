"""Sphinx builds the manual's site with these settings: `make docs`."""

from textwrap import indent

from typer.testing import CliRunner

from koza.cli import app
from koza.version import VERSION

project = "koza"
author = "The koza developers"
release = VERSION

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "literal"  # as in Markdown
highlight_language = "text"

autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
python_use_unqualified_type_names = True

html_theme = "furo"
html_title = f"koza {VERSION}"
html_show_copyright = False


def add_commands(_sphinx, page, source):
    """End the command reference with each command's own help."""
    if page != "commands":
        return
    for command in app.registered_commands:
        name = command.callback.__name__.replace("_", "-")
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="koza", catch_exceptions=False)
        source[0] += f"\nkoza {name}\n{'-' * 40}\n\n::\n\n{indent(shown.output, '    ')}"


def setup(sphinx):
    sphinx.connect("source-read", add_commands)
