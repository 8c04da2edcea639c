"""Sphinx builds the manual's site with these settings: `make docs`."""

from koza.version import VERSION

project = "koza"
author = "The koza developers"
release = VERSION

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxcontrib.typer"]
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
