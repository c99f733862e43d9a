"""A drawing is rows of panels. This puts one on a new figure, on a user's axes or in a file."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from evenhand.problems.errors import InputError
from evenhand.reports import DRAWING
from evenhand.reports.figures.labels import Labeler
from evenhand.solvers.backends.quiet import ignoring_warnings

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
VERMILION, BLUE, SKY, ORANGE = "#d55e00", "#0072b2", "#56b4e9", "#e69f00"
GREY, INK = "#767676", "#222222"

TEXT_SIZE = 9.0
_PADDING = 0.16  # Inches around each panel's labels.
_MOST_PIXELS = 6000
_FILE_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "evenhand",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # Short, since SVG repeats it for every text.
}
_ZERO_ROTATION = re.compile(rb'(<text [^>]*?) transform="rotate\(-0 [^")]*\)"')
_MISSING_LETTERS = "Glyph .* missing|Matplotlib currently does not"
_NO_FONT = "No installed font has the letters that are shown as \\u codes. An SVG file keeps them."


class NotebookFigure(Figure):
    """A notebook can't show a plain `Figure` until pyplot has loaded the inline backend.

    Once it has, IPython uses that backend's PNG in place of this one, so there is one picture.
    """

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        with DRAWING:
            self.savefig(content, format="png")
        return content.getvalue()


class Panel(ABC):
    """What goes on one axes."""

    title: str

    @property
    @abstractmethod
    def size(self) -> tuple[float, float]:
        """The width and height that it would like, in inches and without its labels."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What it shows, for a reader who can't see it."""

    @abstractmethod
    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        """Draw it, to suit the room that `ax` has. Panels in a row share the last one's key."""


@dataclass(frozen=True)
class Drawing:
    heading: str
    caption: str
    rows: Sequence[Sequence[Panel]]

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]


def size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and height of an axes, in points."""
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def set_title(ax: Axes, title: str, labeler: Labeler, pad: float = 8) -> None:
    ax.set_title(title, loc="left", pad=pad, **labeler.style(TEXT_SIZE + 2))


def new_figure(rows: Sequence[Sequence[Panel]], viewer_has_fonts: bool = False) -> Figure:
    """A figure that is just as large as the panels and their labels need."""
    figure, labeler = NotebookFigure(figsize=(1, 1)), Labeler(viewer_has_fonts)
    FigureCanvasAgg(figure)
    figure.set_layout_engine("none")
    grid = [[figure.add_axes((0, 0, *panel.size)) for panel in row] for row in rows]
    _draw(rows, [ax for row in grid for ax in row], labeler)
    if labeler.lacks_letters:
        corner = grid[-1][0]
        place, style = (corner, corner.xaxis.label), labeler.style(7)
        corner.annotate(_NO_FONT, (0, -1), xycoords=place, va="top", color=GREY, **style)
    _arrange(figure, grid)
    return figure


def onto_axes(rows: Sequence[Sequence[Panel]], given: Any) -> Figure:
    """Draw on one axes for each panel, or share out the place of a single one."""
    axes, count = np.ravel(np.array(given, object)).tolist(), sum(map(len, rows))
    if not all(isinstance(ax, Axes) for ax in axes) or len(axes) not in (1, count):
        several = f", or a list of {count} for this figure's {count} panels" if count > 1 else ""
        raise InputError(f"ax is {given!r}. Give one Matplotlib axes{several}.")
    _draw(rows, axes if len(axes) == count else _split(axes[0], rows), Labeler())
    figure: Figure = axes[0].figure.figure  # The first may be a subfigure.
    return figure


def picture(rows: Sequence[Sequence[Panel]], kind: str, dpi: float = 200) -> bytes:
    """The content of a "png" or "svg" file, which is the same whatever the user's style."""
    content = io.BytesIO()
    quiet = ignoring_warnings(_MISSING_LETTERS) if kind == "svg" else nullcontext()
    with DRAWING, quiet, matplotlib.style.context(["default", _FILE_STYLE]):
        figure = new_figure(rows, viewer_has_fonts=kind == "svg")
        dpi = min(dpi, _MOST_PIXELS / figure.get_size_inches().max())
        figure.savefig(content, format=kind, dpi=dpi, metadata={"Date": None})
    return _ZERO_ROTATION.sub(rb"\1", content.getvalue()) if kind == "svg" else content.getvalue()


def _draw(rows: Sequence[Sequence[Panel]], axes: list[Axes], labeler: Labeler) -> None:
    places = [(panel, panel is row[-1]) for row in rows for panel in row]
    for ax, (panel, is_last) in zip(axes, places, strict=True):
        panel.draw(ax, labeler, with_key=is_last)


def _arrange(figure: Figure, grid: list[list[Axes]]) -> None:
    """Lay out the axes, which all start at the origin, by the measured size of their labels."""
    places = [(i, j, ax) for i, row in enumerate(grid) for j, ax in enumerate(row)]
    left, right = np.zeros((2, max(map(len, grid))))
    above, below = np.zeros((2, len(grid)))
    sizes = [np.divide(ax.bbox.size, figure.dpi) for _, _, ax in places]
    for (i, j, ax), (_, height) in zip(places, sizes, strict=True):
        x0, y0, x1, y1 = np.divide((ax.get_tightbbox() or ax.bbox).extents, figure.dpi)
        left[j], right[j] = max(left[j], _PADDING - x0), max(right[j], x1 + _PADDING)
        above[i] = max(above[i], y1 - height + _PADDING)
        below[i] = max(below[i], height - y0 + _PADDING)
    starts, tops = np.cumsum(left + right) - right, np.cumsum(above + below) - below
    whole = np.array([starts[-1] + right[-1], tops[-1] + below[-1]])
    figure.set_size_inches(*whole)
    for (i, j, ax), size in zip(places, sizes, strict=True):
        x, y = np.array([starts[j], whole[1] - tops[i] - size[1]]) / whole
        ax.set_position((x, y, *(size / whole)))


def _split(ax: Axes, rows: Sequence[Sequence[Panel]]) -> list[Axes]:
    """Shrink `ax` to the first panel's place, as a colour bar does, and add the others."""
    figure, box = ax.figure, ax.get_position()
    spec: SubplotSpec = (
        ax.get_subplotspec()
        or figure.add_gridspec(left=box.x0, right=box.x1, bottom=box.y0, top=box.y1)[0]
    )
    # A layout engine finds the room for labels itself.
    gaps = {} if figure.figure.get_layout_engine() else {"wspace": 0.5, "hspace": 0.5}
    grid = spec.subgridspec(len(rows), max(map(len, rows)), **gaps)
    first, *others = (grid[i, j] for i, row in enumerate(rows) for j in range(len(row)))
    ax.set_subplotspec(first)
    return [ax, *map(figure.add_subplot, others)]
