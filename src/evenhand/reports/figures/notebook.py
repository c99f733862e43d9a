"""A Matplotlib figure that shows itself in a notebook."""

import io

from matplotlib.figure import Figure

from evenhand.reports.figures.lock import DRAWING


class NotebookFigure(Figure):
    """A notebook can't show a plain `Figure` until pyplot has loaded the inline backend.

    Once it has, IPython uses that backend's PNG in place of this one, so there is one picture.
    """

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with DRAWING:
            self.savefig(picture, format="png")
        return picture.getvalue()
