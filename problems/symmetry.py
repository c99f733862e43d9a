"""Whether a chart shows one roster playing itself.

That takes both the same names on the two sides and opposite cells that mirror each other. The
Pokémon chart has only the first, and a wound table can have only the second.
"""

from collections.abc import Iterator
from functools import cached_property
from statistics import median
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, extremes
from evenhand.problems.messages import listing
from evenhand.problems.numeric import EPSILON, Floats, Ints, Mask, strips
from evenhand.problems.options import option

# Opposite win rates and scores have one sum. Opposite strength ratios have a product of 1.
Pairing: TypeAlias = Literal["sum", "product"]

USUAL_SCALES = (1.0, 10.0, 100.0)
_ROUNDING = 1e-6


def rows_of_cols(game: Game) -> Ints | None:
    """For each column the row of that name, or None if the sides list different strategies."""
    if game.rows == game.cols:
        return np.arange(len(game.rows))
    row_of = {name: i for i, name in enumerate(game.rows)}
    if row_of.keys() != set(game.cols):
        return None
    return np.array([row_of[name] for name in game.cols], np.intp)


class Mirror:
    """A square chart compared with its own transpose. `span` is its lowest and highest cell."""

    def __init__(
        self, cells: Floats, pairing: Pairing = "sum", span: tuple[float, float] | None = None
    ) -> None:
        self._cells, self._pairing = cells, pairing
        self._span = span or (float(cells.min()), float(cells.max()))
        self.even: float = median(cells.diagonal().tolist()) if pairing == "sum" else 0.0
        low, high = map(float, self._scores(np.array(self._span)))
        self._noise = 8 * EPSILON * max(-low, high)
        self._slack = _ROUNDING * max(self.even - low, high - self.even) * 2 + self._noise

    @cached_property
    def holds(self) -> bool:
        return self._worst_miss <= self._slack

    @cached_property
    def has_rounding(self) -> bool:
        """Whether some pair misses by more than floating point explains."""
        if not self._is_win_rates:
            return self._worst_miss > self._noise
        # Handicaps can magnify a tiny win rate, so a miss is measured against the smaller cell.
        if self._worst_miss + EPSILON * self._span[1] <= min(self._noise, 1e-11 * self._span[0]):
            return False
        for _, own, opposite in self._strips():
            smaller = np.minimum(own, opposite)
            miss = smaller - (2 * self.even - np.maximum(own, opposite))
            if (np.abs(miss) > np.minimum(self._noise, 1e-11 * smaller)).any():
                return True
        return False

    @cached_property
    def has_typos(self) -> bool:
        """Whether the chart is not symmetric, but so nearly that it must be meant to be."""
        if self.holds or self._is_even(self._cells.diagonal()).mean() <= 0.5:
            return False
        total = 2 * self.even
        if total in USUAL_SCALES and self._span[0] >= 0 and self._span[1] <= total:
            return True
        wrong = uneven = 0
        for _, own, opposite in self._strips():
            is_uneven = ~(self._is_even(own) & self._is_even(opposite))
            uneven += int(is_uneven.sum())
            wrong += int((is_uneven & (np.abs(self._miss(own, opposite)) > self._slack)).sum())
        return uneven > 0 and 2 * wrong <= uneven

    def averaged(self) -> Floats:
        """The chart with each pair's miss shared between its two cells."""
        averaged = np.empty(self._cells.shape)
        for rows, own, opposite in self._strips():
            ours = self._shared(own, opposite)
            if self._is_win_rates:
                theirs = self._shared(opposite, own)
                ours = np.where(ours < theirs, 2 * self.even - theirs, ours)
            averaged[rows] = ours
        return averaged

    def complaint(self, names: tuple[str, ...]) -> InputError:
        rule = f"sum to {2 * self.even:g}" if self._pairing == "sum" else "multiply to 1"
        wrong = np.abs(self._miss(self._cells, self._cells.T)) > self._slack
        pairs = [
            f"{names[i]}–{names[j]} ({self._cells[i, j]:.9g} against {self._cells[j, i]:.9g})"
            for i, j in np.argwhere(np.triu(wrong))
        ]
        return InputError(
            f"In a symmetric chart opposite cells {rule}, but these do not: {listing(pairs)}. "
            "Correct them. If the two sides really differ, say so with "
            f"{option('symmetric', False)}."
        )

    @cached_property
    def _worst_miss(self) -> float:
        """The largest miss, or the first one that is large enough to rule out symmetry."""
        worst = 0.0
        for rows, own, opposite in self._strips():
            later = slice(rows.start, None)
            worst = max(worst, float(np.abs(self._miss(own[:, later], opposite[:, later])).max()))
            if worst > self._slack:
                break
        return worst

    @property
    def _is_win_rates(self) -> bool:
        return self._pairing == "sum" and self._span[0] >= 0

    def _strips(self) -> Iterator[tuple[slice, Floats, Floats]]:
        for rows in strips(self._cells.shape):
            yield rows, self._cells[rows], self._cells[:, rows].T

    def _scores(self, cells: Floats) -> Floats:
        """The cells, or for ratios their logs, so that opposite ones have a constant sum."""
        return cells if self._pairing == "sum" else np.log(np.maximum(cells, np.finfo(float).tiny))

    def _is_even(self, cells: Floats) -> Mask:
        return np.less_equal(np.abs(self._scores(cells) - self.even), self._slack)

    def _miss(self, own: Floats, opposite: Floats) -> Floats:
        return (self._scores(own) - self.even) + (self._scores(opposite) - self.even)

    def _shared(self, own: Floats, opposite: Floats) -> Floats:
        half = self._miss(own, opposite) / 2
        if self._pairing == "product":
            return own * np.exp(-half)
        if not self._is_win_rates:
            return own - half
        # Sure wins stay sure: a handicap can't move them, but would move one of 1 − 1e-9.
        return np.where(opposite == 0, 2 * self.even, np.minimum(own - half, 2 * self.even))


def check_spelling(game: Game, pairing: Pairing = "sum") -> None:
    """Refuse a chart that would be symmetric, but for a few names that differ between the sides."""
    if len(game.rows) != len(game.cols) or rows_of_cols(game) is not None:
        return
    pairs = list(zip(game.rows, game.cols, strict=True))
    alike = sum(row.casefold() == col.casefold() for row, col in pairs)
    if 2 * alike > len(pairs) and Mirror(game.payoffs, pairing, extremes(game)).holds:
        differing = [f"{row!r} against {col!r}" for row, col in pairs if row != col]
        raise InputError(
            f"The cells are those of a symmetric chart, but the two sides' names differ: "
            f"{listing(differing)}. Spell them alike. If the sides really differ, say so with "
            f"{option('symmetric', False)}."
        )


_MIRRORS: WeakKeyDictionary[Game, dict[Pairing, Mirror | None]] = WeakKeyDictionary()


def mirror_of(game: Game, pairing: Pairing = "sum") -> Mirror | None:
    """Compare opposite cells, matched by name. None if the sides list different strategies."""
    known = _MIRRORS.setdefault(game, {})  # Building a problem asks several times.
    if pairing not in known:
        known[pairing] = _mirror(game, pairing)
    return known[pairing]


def is_symmetric(game: Game) -> bool:
    """Whether one roster plays itself, in win rates, scores or strength ratios."""
    if game.sides_differ or (sums := mirror_of(game)) is None:
        return False
    ratios = mirror_of(game, "product") if extremes(game)[0] > 0 else None
    return sums.holds or bool(ratios and ratios.holds)


def _mirror(game: Game, pairing: Pairing) -> Mirror | None:
    if (rows := rows_of_cols(game)) is None:
        return None
    cells = game.payoffs if game.rows == game.cols else game.payoffs[:, np.argsort(rows)]
    return Mirror(cells, pairing, extremes(game))
