"""A panel of handicaps against the play rates of the original game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import isotonic_regression

from evenhand.problems.numeric import Floats, Ints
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
from evenhand.reports.figures.strategy_bars import PLAYED, Scale, mark_play_rates

_MOST_UNPLAYED_NAMES, _MOST_NAMES = 40, 120


@dataclass(frozen=True)
class Scatter(Panel):
    """`ranges` are [low, high] play rates, where the equilibrium `rates` is one of several."""

    title: str
    names: Sequence[str]
    rates: Floats
    handicaps: Floats
    scale: Scale
    ranges: Floats | None = None

    @property
    def size(self) -> tuple[float, float]:
        return 3.6, max(3.6, 0.15 * len(self._named))

    @property
    def description(self) -> str:
        return (
            f"{self.title}: handicaps against play rates in the original equilibrium. "
            f"{self.names[int(self.rates.argmax())]} is played most, and "
            f"{self.names[int(self.handicaps.argmax())]} gets the highest handicap."
        )

    @property
    def _highest(self) -> Floats:
        return self.rates if self.ranges is None else self.ranges[:, 1]

    @property
    def _named(self) -> Ints:
        """From the lowest handicap up. Among many strategies, only the most played get names."""
        named = np.argsort(-self._highest, kind="stable")[:_MOST_NAMES]
        if len(self.names) > _MOST_UNPLAYED_NAMES:
            named = named[self._highest[named] > PLAYED]
        return named[np.argsort(self.handicaps[named], kind="stable")]

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        widest = self._highest.max()
        ax.set_xlim(-0.05 * widest, 1.08 * widest)
        ax.set_yscale("log" if self.scale.is_ratio else "linear")
        ax.set_ylim(self.scale.view(self.handicaps))
        self.scale.mark(ax.yaxis)
        mark_play_rates(ax.xaxis, "Play rate in the original equilibrium")
        ax.tick_params(labelsize=TEXT_SIZE - 1, length=2)
        ax.spines[["right", "top"]].set_visible(False)
        ax.axhline(self.scale.unchanged, color=GREY, linewidth=0.8, linestyle="--")
        nerfs, noise = self.handicaps - self.scale.unchanged, self.scale.noise
        colours = np.select([nerfs > noise, nerfs < -noise], [VERMILION, BLUE], GREY).tolist()
        if self.ranges is not None:
            low, high = self.ranges.T
            ax.hlines(self.handicaps, low, high, colours, linewidth=2.5, alpha=0.45)
        ax.scatter(self.rates, self.handicaps, 30, colours, edgecolors="white", lw=0.5, zorder=3)
        self._name_points(ax, labeler)
        set_title(ax, self.title, labeler)

    def _name_points(self, ax: Axes, labeler: Labeler) -> None:
        """Names stand in a column at the side, where they can't cover points or each other."""
        named, (width, height) = self._named, size_in_points(ax)
        size = min(TEXT_SIZE, 0.75 * height / len(named))
        bottom, top = self.scale.distances(np.array(ax.get_ylim()))
        levels = (self.scale.distances(self.handicaps[named]) - bottom) / (top - bottom)
        places = _spread(levels, 1.25 * size / height)
        labels = labeler.labels(self.names[k] for k in named)
        # Lines at one level merge, as at a shared limit, so the rate must tell the points apart.
        is_shared = (np.abs(levels[:, None] - levels) < 1 / height).sum(axis=1) > 1
        needs = is_shared & (self.rates[named] > PLAYED)
        labels = [
            f"{label} ({100 * rate:.3g}%)" if needs_rate else label
            for label, rate, needs_rate in zip(labels, self.rates[named], needs, strict=True)
        ]
        (left, right), style = ax.get_xlim(), labeler.style(size)
        beside: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False}
        for k, label, level, place in zip(named, labels, levels, places, strict=True):
            is_played = self._highest[k] > PLAYED
            across = [(self.rates[k] - left) / (right - left), 1, 1 + 22 / width]
            colour, alpha = (INK, 0.55) if is_played else (GREY, 0.25)
            ax.plot(across, [level, level, place], color=GREY, linewidth=0.5, alpha=alpha, **beside)
            ax.text(1 + 25 / width, place, label, va="center", color=colour, **beside, **style)


def _spread(levels: Floats, gap: float) -> Floats:
    """The nearest places from 0 to 1 that keep these rising levels a gap apart."""
    steps = gap * np.arange(len(levels))
    return np.asarray(np.clip(isotonic_regression(levels - steps).x, 0, 1 - steps[-1]) + steps)
