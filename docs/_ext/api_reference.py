"""The directive `api`, which documents the names that it lists, and the role of single backticks.

A name is one of `evenhand.__all__`, or a class that users receive but do not import.
"""

import inspect
import re
import sys

from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective, SphinxRole

import evenhand as eh

# Their methods are for the solvers.
SHOWN_WITHOUT_METHODS = (eh.OneParameter, eh.TwoParameter, eh.Tabulated)


def find(name):
    """The path to document a name under, and its object, wherever in the package that is."""
    if name in eh.__all__:
        return f"evenhand.{name}", getattr(eh, name)
    found = [
        (f"{path}.{name}", item)
        for path, module in sys.modules.items()
        if path.startswith("evenhand.")
        and inspect.isclass(item := vars(module).get(name))
        and item.__module__ == path
    ]
    if len(found) != 1:
        raise LookupError(f"{name} is not public, and evenhand has {len(found)} such classes.")
    return found[0]


def autodoc_lines(path, item):
    if not inspect.isclass(item):
        return [f".. autofunction:: {path}"]
    if issubclass(item, BaseException):
        return [f".. autoexception:: {path}", "   :show-inheritance:"]
    if item in SHOWN_WITHOUT_METHODS:
        return [f".. autoclass:: {path}"]
    is_result = hasattr(item, "to_json")
    return [f".. autoclass:: {path}", "   :members:", *["   :inherited-members:"] * is_result]


class Api(SphinxDirective):
    """Writes reStructuredText, as autodoc does, so it belongs in an `eval-rst` block."""

    has_content = True

    def run(self):
        found = [find(name) for name in " ".join(self.content).split()]
        lines = [".. autosummary::", "   :nosignatures:", ""]
        lines += [f"   ~{path}" for path, _ in found]
        for path, item in found:
            lines += ["", *autodoc_lines(path, item)]
        return self.parse_text_to_nodes("\n".join(lines))


class NameOrCode(SphinxRole):
    """Code, which is also a link if it is a name in the API reference."""

    def run(self):
        code = nodes.literal(self.rawtext, self.text)
        name = self.text.removesuffix("()")
        if name not in eh.__all__ and not re.fullmatch(r"[A-Z]\w+(\.\w+)?", name):
            return [code], []
        target = {"refdomain": "py", "reftype": "obj", "reftarget": name, "refspecific": True}
        return [addnodes.pending_xref("", code, **target)], []


def hide_constructor(app, what, name, item, options, signature, returns):
    """Users receive these classes and never call them."""
    received = name.count(".") > 1 or hasattr(item, "to_json") or item is eh.BalanceModel
    return ("", None) if what == "class" and received else None


def allow_plurals(app, what, name, item, options, lines):
    """In reStructuredText, a letter can follow a closing backtick only after an escaped space."""
    lines[:] = [re.sub(r"(?<!\S)(`\w+`)(?=\w)", r"\1\\ ", line) for line in lines]


def use_dashes(app, tree):
    """Sphinx puts two hyphens after an argument's name, and smart quotes are off."""
    for field in tree.findall(nodes.field_body):
        for text in list(field.findall(nodes.Text)):
            text.parent.replace(text, nodes.Text(text.replace(" -- ", " – ")))


def setup(app):
    app.add_directive("api", Api)
    app.add_role("name-or-code", NameOrCode())
    app.connect("autodoc-process-signature", hide_constructor)
    app.connect("autodoc-process-docstring", allow_plurals)
    app.connect("doctree-read", use_dashes)
