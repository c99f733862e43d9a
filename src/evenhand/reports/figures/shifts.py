"""A panel with a line for each strategy, on which a figure moves from one place to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evenhand.problems.numeric import Floats, Ints
from evenhand.reports.figures.drawing import BLUE, GREY, INK, TEXT_SIZE, VERMILION, Panel
from evenhand.reports.figures.labels import Labeler
from evenhand.reports.figures.strategy_bars import (
    add_title_and_legend,
    height_of_lines,
    largest_lines,
    mark_play_rates,
    name_lines,
    write_beside,
)


@dataclass(frozen=True, kw_only=True)
class Shifts(Panel):
    """A figure that a strategy lacks is NaN. `intervals` holds a [low, high] pair for each end."""

    title: str
    names: Sequence[str]
    starts: Floats
    ends: Floats
    labels: tuple[str, str]  # Of the starts and of the ends.
    words: Sequence[str]
    even: float
    meaning: str
    is_share: bool
    intervals: Floats | None = None
    interval_label: str = ""
    predicted: Floats | None = None

    @property
    def size(self) -> tuple[float, float]:
        return 4.6, height_of_lines(len(self._shown), 0.24)

    @property
    def description(self) -> str:
        k = int(np.nanargmax(np.abs(self.ends - self.starts)))
        spec = ".1%" if self.is_share else ".4g"
        return (
            f"{self.title}. The largest move is that of {self.names[k]}, from "
            f"{self.starts[k]:{spec}} to {self.ends[k]:{spec}}."
        )

    @property
    def _shown(self) -> Ints:
        kept = largest_lines(np.nan_to_num(np.abs(self.ends - self.starts), nan=np.inf))
        return kept[np.argsort(-self.starts[kept], kind="stable")]

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        shown = self._shown
        lines, starts, ends = np.arange(len(shown)), self.starts[shown], self.ends[shown]
        size = name_lines(ax, [self.names[k] for k in shown], labeler)
        dots: dict[str, Any] = {"markersize": 0.7 * size, "linestyle": "none", "zorder": 3}
        ax.axvline(self.even, color=INK, linewidth=0.8)
        ax.hlines(lines, starts, ends, GREY, linewidth=0.8)
        ax.plot(starts, lines, marker="o", color=GREY, mfc="white", label=self.labels[0], **dots)
        ax.plot(ends, lines, marker="o", color=BLUE, label=self.labels[1], **dots)
        if self.intervals is not None:
            low, high = self.intervals[shown].T
            ax.hlines(lines, low, high, BLUE, lw=0.8 * size, alpha=0.25, label=self.interval_label)
        if self.predicted is not None:
            dots |= {"markersize": 1.3 * size, "markeredgewidth": 1.6, "color": VERMILION}
            ax.plot(self.predicted[shown], lines, marker="|", label="Predicted", **dots)
        if self.is_share:
            mark_play_rates(ax.xaxis, self.meaning)
        else:
            ax.xaxis.set_major_locator(MaxNLocator(6))
            ax.xaxis.set_label_text(self.meaning, size=TEXT_SIZE)
        write_beside(ax, [self.words[k] for k in shown], size, labeler)
        add_title_and_legend(ax, self.title, len(shown), len(self.names), "largest moves", labeler)
