"""Panels for tuned stats: how far each moves in its range, and the win rates that follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.reports.figures.drawing import BLUE, GREY, INK, Panel
from evenhand.reports.figures.labels import Labeler
from evenhand.reports.figures.strategy_bars import (
    Ranges,
    add_title_and_legend,
    height_of_lines,
    largest_lines,
    mark_play_rates,
    name_lines,
    write_beside,
)


class WinRates(Ranges):
    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        super().draw(ax, labeler, with_key)
        shown = [x.ravel() for one in self.series for x in (one.rates, one.ranges) if x is not None]
        reach = max(1.1 * np.abs(np.concatenate(shown) - 0.5).max(), 0.02)
        ax.set_xlim(0.5 - reach, 0.5 + reach)
        ax.axvline(0.5, color=INK, linewidth=0.8, zorder=1)
        mark_play_rates(ax.xaxis, "Win rate")


@dataclass(frozen=True)
class StatChanges(Panel):
    """`values` holds [before, after] pairs, and `ranges` [low, high] pairs."""

    names: Sequence[str]
    values: Floats
    ranges: Floats
    words: Sequence[str]

    @property
    def size(self) -> tuple[float, float]:
        return 3.4, height_of_lines(len(largest_lines(self.values[:, 0])), 0.21)

    @property
    def description(self) -> str:
        changes = listing(map(" ".join, zip(self.names, self.words, strict=True)), 4)
        return f"Changes: {changes or 'none'}."

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        if not self.names:
            ax.set_axis_off()
            add_title_and_legend(ax, "No stat changes", 0, 0, "", labeler)
            return
        ends = np.hstack([self.values, self.ranges])
        places = (self.values - ends.min(axis=1)[:, None]) / np.ptp(ends, axis=1)[:, None]
        shown = largest_lines(np.ptp(places, axis=1))
        lines, (before, after) = np.arange(len(shown)), places[shown].T
        size = name_lines(ax, [self.names[k] for k in shown], labeler)
        ax.barh(lines, 1, 0.7, color=GREY, alpha=0.16)
        ax.hlines(lines, before, after, BLUE, linewidth=1.5)
        ax.plot(before, lines, "o", color=GREY, markersize=0.6 * size, label="Before")
        ax.plot(after, lines, "o", color=BLUE, markersize=0.7 * size, label="After")
        ax.set_xlim(-0.04, 1.04)
        ax.set_xticks([0, 1], ["Lowest", "Highest"])
        write_beside(ax, [self.words[k] for k in shown], size, labeler)
        add_title_and_legend(ax, "Changes", len(shown), len(self.names), "largest", labeler)
