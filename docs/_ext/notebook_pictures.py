"""Warn, and so fail the build, if a notebook's cell calls `eh.plot` and shows no picture."""

from docutils import nodes
from sphinx.util import logging


def check_pictures(app, tree, page):
    for cell in tree.findall(nodes.container):
        plots = cell.get("nb_element") == "cell_code" and "eh.plot(" in cell[0].astext()
        if plots and cell.next_node(nodes.image) is None:
            logging.getLogger(__name__).warning("eh.plot showed no picture.", location=cell)


def setup(app):
    app.connect("doctree-resolved", check_pictures)
