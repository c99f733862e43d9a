"""Sphinx's settings for the docs site, which scripts/docs builds."""

import sys
from pathlib import Path

import evenhand

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "evenhand"
release = evenhand.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    # These are in _ext/.
    "api_reference",
    "command_reference",
    "file_fences",
    "notebook_pictures",
]
exclude_patterns = ["**/.ipynb_checkpoints"]

myst_heading_anchors = 3
smartquotes = False  # They would turn a flag's two hyphens into a dash.

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_show_tb = True  # A cell that raises gives a warning, with its traceback.
nb_execution_timeout = 300

add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # Most name internal aliases. The docstrings say what is accepted.
autosummary_generate = False
default_role = "name-or-code"
toc_object_entries_show_parents = "hide"
# With these two, "rows, cols: ..." stays one entry under Args and under Attributes.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False

html_theme = "furo"
html_title = f"evenhand {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = False

# The button copies what is typed, without prompts and output.
copybutton_prompt_text = r">>> |\.\.\. |\$ "
copybutton_prompt_is_regexp = True
