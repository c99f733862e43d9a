"""Panels that colour a matrix: a chart of payoffs, or something about each state of a duel."""

import math
from dataclasses import dataclass
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colorizer import ColorizingArtist
from matplotlib.colors import Normalize, TwoSlopeNorm
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, PercentFormatter
from rich.cells import cell_len

from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Mask
from evenhand.reports.figures.drawing import INK, TEXT_SIZE, Panel, set_title, size_in_points
from evenhand.reports.figures.labels import Labeler
from evenhand.reports.figures.scales import colour_range, drawing_unit, in_unit

_MOST_NAMES = 200
_LEAST_SHARE = 0.05
_MOST_NUMBERED_LINES = 24
_SMALLEST_TEXT = 4.5


@dataclass(frozen=True)
class Colours:
    """A scale that several panels share. `norm` takes cells that are divided by `unit`."""

    norm: Normalize
    palette: str
    meaning: str
    is_share: bool = False
    unit: float = 1.0

    @classmethod
    def around(cls, value: float, charts: list[Floats], meaning: str, is_share: bool) -> Self:
        """ColorBrewer's colour-blind-safe blue to red, with white at the value."""
        unit = drawing_unit(max(abs(value), *(float(np.abs(cells).max()) for cells in charts)))
        low, high = colour_range(value / unit, [cells / unit for cells in charts])
        if is_share:  # Or a tenth of a point of noise would look like a hard counter.
            low, high = min(low, value - _LEAST_SHARE), max(high, value + _LEAST_SHARE)
        norm = TwoSlopeNorm(value / unit, low, high)
        return cls(norm, "RdBu_r", in_unit(meaning, unit), is_share, unit)

    def paint(self, ax: Axes, cells: Floats, extent: tuple[float, ...]) -> AxesImage:
        palette = mpl.colormaps[self.palette].with_extremes(bad="#d9d9d9")
        ax.grid(False)
        ax.spines[:].set_visible(False)
        placing: dict[str, Any] = {"extent": extent, "origin": "upper", "aspect": "auto"}
        return ax.imshow(cells / self.unit, palette, self.norm, interpolation="nearest", **placing)

    def write_cells(self, ax: Axes, image: AxesImage, cells: Floats) -> None:
        """Write each number in its cell, if they all fit."""
        if max(cells.shape) > _MOST_NUMBERED_LINES:
            return
        spec = ".0%" if self.is_share else self._spec(cells)
        texts = {at: format(cell, spec) for at, cell in np.ndenumerate(cells) if np.isfinite(cell)}
        across, down = np.array(size_in_points(ax)) / cells.shape[::-1]
        longest = max(map(len, texts.values()), default=1)
        size = min(TEXT_SIZE + 1, 0.6 * down, 1.2 * across / longest)
        if size < _SMALLEST_TEXT:
            return
        is_dark = np.asarray(image.to_rgba(cells / self.unit))[..., :3] @ (0.3, 0.59, 0.11) < 0.5
        style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
        for (i, j), text in texts.items():
            colour = "white" if is_dark[i, j] else INK
            ax.text(j + 1, i + 1, text, size=size, color=colour, usetex=False, **style)

    def _spec(self, cells: Floats) -> str:
        """The fewest digits that tell the scale's colours apart."""
        if np.abs(cells).max() < 1e6 and np.array_equal(cells, cells.round()):
            return "z.0f"
        low, high = self.norm.inverse(np.array([0.0, 1.0]))
        decimals = math.ceil(1.7 - math.log10(high - low) - math.log10(self.unit))
        return f"z.{max(decimals, 0)}f" if -4 < decimals < 6 else "z.2g"

    def add_key(self, ax: Axes, image: ColorizingArtist, offset: float = 0) -> None:
        width, height = size_in_points(ax)
        share = min(1, 220 / height)
        place = ax.inset_axes((1 + (10 + offset) / width, 1 - share, 9 / width, share))
        key = ax.figure.colorbar(image, cax=place)
        key.set_label(self.meaning, size=TEXT_SIZE)
        if self.is_share:
            key.formatter = PercentFormatter(1, symbol="%")
        place.spines[:].set_visible(False)
        place.tick_params(labelsize=TEXT_SIZE - 1, length=2)


@dataclass(frozen=True)
class ChartMap(Panel):
    """A game's payoffs. `margins` are numbers to write beside each row and under each column."""

    title: str
    game: Game
    colours: Colours
    margins: tuple[Floats, Floats] | None = None
    marked: Mask | None = None  # Cells to frame.

    @property
    def size(self) -> tuple[float, float]:
        height, width = self.game.payoffs.shape
        longest = max(height, width)
        if longest <= _MOST_NUMBERED_LINES:
            cell = float(np.clip(4.4 / longest, 0.3, 0.7))
        else:
            cell = max(0.125, 6 / longest)
        across, down = (cell * count if count <= _MOST_NAMES else 6.0 for count in (width, height))
        return across, max(down, 1.2)

    @property
    def description(self) -> str:
        game, cells = self.game, self.game.payoffs
        i, j = np.unravel_index(cells.argmax(), cells.shape)
        return (
            f"{self.title}: a heat map of {len(game.rows)} rows against {len(game.cols)} columns, "
            f"from {cells.min():z.3g} to {cells.max():z.3g}. The highest cell is {game.rows[i]} "
            f"against {game.cols[j]}."
        )

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        height, width = self.game.payoffs.shape
        image = self.colours.paint(ax, self.game.payoffs, (0.5, width + 0.5, height + 0.5, 0.5))
        across, down = np.array(size_in_points(ax)) / (width, height)
        _name_axis(ax.yaxis, self.game.rows, down, labeler, "Row")
        _name_axis(ax.xaxis, self.game.cols, across, labeler, "Column")
        if min(across, down) >= 12:
            ax.hlines(np.arange(1.5, height), 0.5, width + 0.5, "white", linewidth=0.6)
            ax.vlines(np.arange(1.5, width), 0.5, height + 0.5, "white", linewidth=0.6)
        self.colours.write_cells(ax, image, self.game.payoffs)
        if self.marked is not None:
            corners = np.array([(0.5, 0.5), (1.5, 0.5), (1.5, 1.5), (0.5, 1.5)])
            squares = [cell[::-1] + corners for cell in np.argwhere(self.marked)]
            pen = min(1.6, min(across, down) / 6)
            frames = PolyCollection(squares, facecolor="none", edgecolor=INK, linewidth=pen)
            halo = withStroke(linewidth=2.4 * pen, foreground="white")  # For dark cells.
            frames.set(clip_on=False, zorder=3, path_effects=[halo])
            ax.add_collection(frames, autolim=False)
        if self.margins:
            self._write_margins(ax, *self.margins)
        set_title(ax, self.title, labeler, pad=20 if self.margins else 8)
        if with_key:
            self.colours.add_key(ax, image, offset=28 if self.margins else 0)

    @staticmethod
    def _write_margins(ax: Axes, of_rows: Floats, of_cols: Floats) -> None:
        sides = (ax.secondary_yaxis("right"), of_rows), (ax.secondary_xaxis("top"), of_cols)
        for side, numbers in sides:
            side.set_ticks(range(1, len(numbers) + 1), [f"{number:.2f}" for number in numbers])
            side.tick_params(length=0, labelsize=TEXT_SIZE - 1)
            side.spines[:].set_visible(False)


@dataclass(frozen=True)
class StateMap(Panel):
    """A number for each state. The cells cover the hit points from 1 to `hp` evenly."""

    title: str
    cells: Floats
    hp: tuple[int, int]
    colours: Colours
    side: float
    move: str = ""

    @property
    def size(self) -> tuple[float, float]:
        return self.side, self.side * float(np.clip(self.hp[0] / self.hp[1], 0.5, 1.5))

    @property
    def description(self) -> str:
        start = self.cells[-1, -1]
        at_start = f" At the start it is {start:.0%}." if np.isfinite(start) else ""
        return (
            f"{self.title}{self.move}: a map by the two fighters' hit points, up to {self.hp[0]} "
            f"and {self.hp[1]}.{at_start}"
        )

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        extent = (0.5, self.hp[1] + 0.5, 0.5, self.hp[0] + 0.5)
        image = self.colours.paint(ax, self.cells[::-1], extent)
        for axis, fighter in ((ax.yaxis, "Row"), (ax.xaxis, "Column")):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
            axis.set_label_text(f"{fighter} fighter's hit points", size=TEXT_SIZE)
        ax.tick_params(labelsize=TEXT_SIZE - 1, length=2)
        if self.cells.shape == self.hp:
            self.colours.write_cells(ax, image, self.cells)
        set_title(ax, self.title + labeler.labels([self.move])[0], labeler)
        if with_key:
            self.colours.add_key(ax, image)


def _name_axis(
    axis: Axis, names: tuple[str, ...], pitch: float, labeler: Labeler, side: str
) -> None:
    """Label each line that is `pitch` points wide, or number the lines if names can't be read."""
    size = min(TEXT_SIZE, 0.8 * pitch)
    if size < _SMALLEST_TEXT:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        axis.set_tick_params(labelsize=TEXT_SIZE - 1, length=2)
        axis.set_label_text(f"{side}, by its place among {len(names):,}", size=TEXT_SIZE)
        return
    labels = labeler.labels(names)
    style = labeler.style(size)
    if side == "Column" and 0.65 * size * max(map(cell_len, labels)) > pitch:
        style |= {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    axis.set_ticks(range(1, len(names) + 1), labels, **style)
    axis.set_tick_params(length=0)
