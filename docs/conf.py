"""Sphinx's settings for the manual, which `make docs` builds."""

import classify

project = html_title = "chaos-classify"
release = classify.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

# Single backticks mean code in a docstring, as they do in the Markdown pages.
default_role = "code"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
# A class's fields are listed in its docstring, and would otherwise be indexed twice.
napoleon_use_ivar = True
napoleon_use_rtype = False
