"""Panels with a line for each strategy: bars of changes, and ranges of play rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.reports.figures.drawing import (
    BLUE,
    GREY,
    INK,
    TEXT_SIZE,
    VERMILION,
    Panel,
    set_title,
    size_in_points,
)
from evenhand.reports.figures.labels import Labeler
from evenhand.reports.figures.scales import largest_first

PLAYED = 1e-9  # A lower play rate is rounding.
_MOST_LINES, _LINES_IF_TOO_MANY = 200, 50
_MOST_LINES_WITH_UNCHANGED = 40
_WIDTH = 3.4
_LEGEND_LINE = 13  # Points.


@dataclass(frozen=True)
class Scale:
    """What handicaps are measured in."""

    label: str
    unchanged: float
    is_ratio: bool = False
    noise: float = 1e-9  # A smaller change is rounding.

    def distances(self, handicaps: Floats) -> Floats:
        """Signed distances from no change, as the axis shows them."""
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(handicaps, 0)) if self.is_ratio else handicaps - self.unchanged

    def view(self, handicaps: Floats) -> tuple[float, float]:
        """The ends of an axis that holds these handicaps and no change."""
        distances = np.append(self.distances(handicaps), 0)
        padding = 0.07 * float(np.ptp(distances)) if np.ptp(distances) > self.noise else 0.1
        ends = np.array([distances.min() - padding, distances.max() + padding])
        low, high = np.exp(ends) if self.is_ratio else ends + self.unchanged
        return low, high

    def mark(self, axis: Axis) -> None:
        """Label an axis whose scale and ends are set, with plain numbers even if it is in logs."""
        low, high = axis.get_view_interval()
        if self.is_ratio and high > 6 * low:
            axis.set_major_locator(
                LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=6)
            )
        else:
            axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:z.6g}")
        axis.set_minor_locator(NullLocator())
        axis.set_label_text(self.label, size=TEXT_SIZE)


@dataclass(frozen=True)
class Bars(Panel):
    """Changes, from the largest nerf down, and then what is unchanged.

    `limits` and `intervals` hold [low, high] pairs. Among equal changes, the one with the highest
    of `strengths` comes first.
    """

    title: str
    names: Sequence[str]
    amounts: Floats
    words: Sequence[str]
    scale: Scale
    limits: Floats
    intervals: Floats | None = None
    interval_label: str = ""
    nerf_sign: int = 1
    strengths: Floats | None = None

    @property
    def size(self) -> tuple[float, float]:
        return _WIDTH, height_of_lines(len(self._shown), 0.21)

    @property
    def description(self) -> str:
        changed = self._shown[self._is_changed[self._shown]]
        first, last = (changed if changed.size else self._shown)[[0, -1]]
        return (
            f"{self.title}: bars that run from {self.names[first]} ({self.words[first]}) to "
            f"{self.names[last]} ({self.words[last]})."
        )

    @property
    def _nerfs(self) -> Floats:
        return self.nerf_sign * self.scale.distances(self.amounts)

    @property
    def _is_changed(self) -> Mask:
        return np.abs(self._nerfs) > self.scale.noise

    @property
    def _shown(self) -> Ints:
        order, is_changed = largest_first(self._nerfs, self.strengths), self._is_changed
        order = order[np.argsort(~is_changed[order], kind="stable")]
        if len(order) > _MOST_LINES_WITH_UNCHANGED and is_changed.any():
            order = order[is_changed[order]]
        return order[largest_lines(np.abs(self._nerfs)[order])]

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        shown, origin = self._shown, self.scale.unchanged
        lines, amounts = np.arange(len(shown)), self.amounts[shown]
        ax.set_xscale("log" if self.scale.is_ratio else "linear")
        ax.set_xlim(self.scale.view(self._in_view()))
        self.scale.mark(ax.xaxis)
        size = name_lines(ax, [self.names[k] for k in shown], labeler)
        colours = np.where(self._nerfs[shown] > 0, VERMILION, BLUE).tolist()
        ax.barh(lines, amounts - origin, 0.56, origin, color=colours, zorder=2)
        ax.axvline(origin, color=INK, linewidth=0.8, zorder=3)
        self._draw_limits(ax, self.limits[shown], size)
        if self.intervals is not None:
            low, high = self.intervals[shown].T
            ax.hlines(lines, low, high, INK, linewidth=1, label=self.interval_label, zorder=4)
        write_beside(ax, [self.words[k] for k in shown], size, labeler)
        kept = "changed" if len(shown) == self._is_changed.sum() else "largest"
        add_title_and_legend(ax, self.title, len(shown), len(self.names), kept, labeler)

    def _in_view(self) -> Floats:
        """The bars and intervals, and the limits that are near enough not to dwarf them."""
        limits = self.limits[self._shown].ravel()
        is_near = np.abs(self.scale.distances(limits)) <= 4 * np.abs(self._nerfs).max()
        intervals = np.empty(0) if self.intervals is None else self.intervals[self._shown].ravel()
        points = np.concatenate([self.amounts[self._shown], limits[is_near], intervals])
        return points[np.isfinite(self.scale.distances(points))]

    def _draw_limits(self, ax: Axes, limits: Floats, size: float) -> None:
        lines, ends = np.nonzero(np.isfinite(self.scale.distances(limits)))
        if not lines.size:
            return
        limited = np.unique(lines)
        low, high = np.clip(limits[limited], *ax.get_xlim()).T
        ax.barh(limited, high - low, 0.84, low, color=GREY, alpha=0.16, label="Allowed")
        ax.plot(limits[lines, ends], lines, "|", color=INK, markersize=1.3 * size, label="Limit")


@dataclass(frozen=True)
class Series:
    """Play rates: a [low, high] pair for each strategy, a single rate for each, or both."""

    label: str
    colour: str
    ranges: Floats | None = None
    rates: Floats | None = None
    rates_label: str | None = None  # If it has both.
    is_interval: bool = False  # From sampling, and so drawn as a thin line.

    @property
    def highest(self) -> Floats:
        parts = [part for part in (self.ranges, self.rates) if part is not None]
        return np.asarray(np.column_stack(parts).max(axis=1))

    def draw(self, ax: Axes, shown: Ints, shift: float, thickness: float) -> None:
        lines = np.arange(len(shown)) + shift
        dots: dict[str, Any] = {"markersize": thickness, "markeredgewidth": 0}
        if self.ranges is not None:
            ends = self.ranges[shown].T
            width = 1 if self.is_interval else thickness
            ax.hlines(lines, ends[0], ends[1], self.colour, linewidth=width, label=self.label)
            # The ends keep a range of no width in sight.
            dots["markeredgewidth"] = float(self.is_interval)
            mark = "|" if self.is_interval else "o"
            ax.plot(ends.ravel(), np.tile(lines, 2), mark, color=self.colour, **dots)
        if self.rates is not None and self.ranges is None:
            ax.plot(self.rates[shown], lines, "o", color=self.colour, label=self.label, **dots)
        elif self.rates is not None:
            dots["markersize"] = 0.62 * thickness
            ax.plot(self.rates[shown], lines, "o", color=INK, label=self.rates_label, **dots)


@dataclass(frozen=True)
class Ranges(Panel):
    title: str
    names: Sequence[str]
    series: Sequence[Series]

    @property
    def size(self) -> tuple[float, float]:
        return _WIDTH + 0.6, height_of_lines(len(self._shown), 0.12 + 0.07 * len(self.series))

    @property
    def description(self) -> str:
        def leaders(series: Series) -> str:
            highest = series.highest
            top = [k for k in np.argsort(-highest, kind="stable")[:3] if highest[k] > 0]
            return listing(f"{self.names[k]} {highest[k]:.0%}" for k in top)

        tops = (f"{series.label}: the highest are {leaders(series)}." for series in self.series)
        return " ".join([f"{self.title}.", *tops])

    @property
    def _shown(self) -> Ints:
        highest = [series.highest.round(9) for series in self.series]
        kept = largest_lines(np.max(highest, axis=0))
        return kept[np.lexsort([-one[kept] for one in reversed(highest)])]

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        shown, count = self._shown, len(self.series)
        size = name_lines(ax, [self.names[k] for k in shown], labeler)
        thickness = min(0.7 * size_in_points(ax)[1] / len(shown) / count, 0.8 * size)
        for k, series in enumerate(self.series):
            series.draw(ax, shown, 0.8 * (k - (count - 1) / 2) / count, thickness)
        for line in range(0, len(shown), 2):
            ax.axhspan(line - 0.5, line + 0.5, color=GREY, alpha=0.07, linewidth=0, in_layout=False)
        top = max(series.highest.max() for series in self.series)
        ax.set_xlim(-0.03 * top, 1.05 * top)
        mark_play_rates(ax.xaxis, "Play rate")
        add_title_and_legend(ax, self.title, len(shown), len(self.names), "most played", labeler)


def mark_play_rates(axis: Axis, label: str) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_percent)  # A lambda would keep the figure from pickling.
    axis.set_label_text(label, size=TEXT_SIZE, usetex=False)


def _percent(rate: float, _position: float) -> str:
    return f"{100 * rate:z.4g}%"


def largest_lines(sizes: Floats) -> Ints:
    """Every line, or the largest few if there are too many to read."""
    if len(sizes) <= _MOST_LINES:
        return np.arange(len(sizes))
    return np.sort(np.argsort(-sizes, kind="stable")[:_LINES_IF_TOO_MANY])


def height_of_lines(lines: int, pitch: float) -> float:
    return max(1.1, lines * (pitch if lines <= 40 else 0.75 * pitch))


def name_lines(ax: Axes, names: list[str], labeler: Labeler) -> float:
    """Name the lines from the top down, and return the size of text that fits one."""
    size, labels = min(TEXT_SIZE, 0.75 * size_in_points(ax)[1] / len(names)), labeler.labels(names)
    ax.set_yticks(range(len(names)), labels, **labeler.style(size))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", length=2, labelsize=TEXT_SIZE - 1, labeltop=len(names) > 40)
    ax.grid(False)
    ax.grid(axis="x", color=GREY, alpha=0.25, linewidth=0.5)
    ax.set_axisbelow(True)
    ax.spines[["left", "right", "top"]].set_visible(False)
    return size


def write_beside(ax: Axes, words: list[str], size: float, labeler: Labeler) -> None:
    """Write a text to the right of each strategy's bar."""
    beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center_baseline"}
    gap = 6 / size_in_points(ax)[0]
    for line, text in enumerate(words):
        ax.text(1 + gap, line, text, **beside, **labeler.style(size))


def add_title_and_legend(
    ax: Axes, title: str, shown: int, total: int, kept: str, labeler: Labeler
) -> None:
    """The title, and under it the legend."""
    labels = ax.get_legend_handles_labels()[1]
    is_flat = sum(len(label) + 7 for label in labels) * 0.55 * TEXT_SIZE < size_in_points(ax)[0]
    clearance = 16 if shown > 40 else 3  # A long panel repeats its numbers at the top.
    if labels:
        ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1 + clearance / size_in_points(ax)[1]),
            ncols=len(labels) if is_flat else 1,
            frameon=False,
            fontsize=TEXT_SIZE - 1,
            borderpad=0,
            borderaxespad=0,
        )
    legend = _LEGEND_LINE * (min(len(labels), 1) if is_flat else len(labels))
    if shown < total:
        title += f": the {shown} {kept} of {total:,}"
    set_title(ax, title, labeler, pad=clearance + legend + 5)
