"""Panels of numbers before and after: strategies' win rates, and tuned stats in their ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.reports.figures.drawing import BLUE, GREY, INK, TEXT_SIZE, VERMILION, Panel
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


@dataclass(frozen=True, kw_only=True)
class Shifts(Panel):
    """A number that a strategy lacks is NaN. `intervals` holds a [low, high] pair for each end."""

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
