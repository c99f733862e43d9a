"""Whether a chart shows one roster playing itself.

That takes both the same names on the two sides and opposite cells that mirror each other. The
Pokémon chart has only the first, and a wound table can have only the second.
"""

from typing import Literal, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.names import listing
from evenhand.problems.numeric import EPSILON, Floats, Ints, Mask

# Opposite win rates and scores have one sum. Opposite strength ratios have a product of 1.
Pairing: TypeAlias = Literal["sum", "product"]

USUAL_SCALES = (1.0, 10.0, 100.0)
_ROUNDING = 1e-6


def rows_of_cols(game: Game) -> Ints | None:
    """For each column the row of that name, or None if the sides list different strategies."""
    row_of = {name: i for i, name in enumerate(game.rows)}
    if row_of.keys() != set(game.cols):
        return None
    return np.array([row_of[name] for name in game.cols], np.intp)


class Mirror:
    """A square chart compared with its own transpose."""

    def __init__(self, cells: Floats, pairing: Pairing = "sum") -> None:
        self._cells, self._pairing = cells, pairing
        # In logs, reciprocal cells sum to 0.
        scores = cells if pairing == "sum" else np.log(np.maximum(cells, np.finfo(float).tiny))
        self.even = float(np.median(scores.diagonal())) if pairing == "sum" else 0.0
        self._lead = scores - self.even
        self._miss = self._lead + self._lead.T
        self._noise = 8 * EPSILON * float(np.abs(scores).max())
        self._slack = _ROUNDING * float(np.abs(self._lead).max()) * 2 + self._noise
        self._wrong: Mask = np.abs(self._miss) > self._slack

    @property
    def holds(self) -> bool:
        return not self._wrong.any()

    @property
    def has_rounding(self) -> bool:
        if not self._is_win_rates:
            return bool(np.abs(self._miss).max() > self._noise)
        # A handicap can magnify a long shot, and with it a miss in the favourite's last digit.
        long_shots = np.minimum(self._cells, self._cells.T)
        miss = long_shots - (2 * self.even - np.maximum(self._cells, self._cells.T))
        return bool((np.abs(miss) > np.minimum(self._noise, 1e-11 * long_shots)).any())

    @property
    def _is_win_rates(self) -> bool:
        return self._pairing == "sum" and bool(self._cells.min() >= 0)

    @property
    def has_typos(self) -> bool:
        """The chart is not symmetric, but too nearly so to be meant as anything else."""
        if self.holds:
            return False
        is_even = np.abs(self._lead) <= self._slack
        if is_even.diagonal().mean() <= 0.5:
            return False
        total = 2 * self.even
        if total in USUAL_SCALES and self._cells.min() >= 0 and self._cells.max() <= total:
            return True
        telling = ~(is_even & is_even.T)
        return bool(self._wrong[telling].mean() <= 0.5)

    def averaged(self) -> Floats:
        """The chart with each pair's miss shared between its two cells."""
        if self._pairing == "product":
            return self._cells * np.exp(-self._miss / 2)
        averaged = self._cells - self._miss / 2
        if self._is_win_rates:
            # Sure wins stay sure: a handicap can't move them, but would move one of 1 − 1e-9.
            averaged[self._cells.T == 0] = 2 * self.even
            averaged = np.minimum(averaged, 2 * self.even)
            averaged = np.where(averaged < averaged.T, 2 * self.even - averaged.T, averaged)
        return averaged

    def complaint(self, names: tuple[str, ...]) -> InputError:
        rule = f"sum to {2 * self.even:g}" if self._pairing == "sum" else "multiply to 1"
        pairs = [
            f"{names[i]}–{names[j]} ({self._cells[i, j]:.9g} against {self._cells[j, i]:.9g})"
            for i, j in np.argwhere(np.triu(self._wrong))
        ]
        return InputError(
            f"In a symmetric chart opposite cells {rule}, but these do not: {listing(pairs)}. "
            "Correct them. If the two sides really differ, say so with --no-symmetric "
            "(symmetric=False)."
        )


def check_spelling(game: Game, pairing: Pairing = "sum") -> None:
    """Refuse a chart that would be symmetric, but for a few names that differ between the sides."""
    if len(game.rows) != len(game.cols) or rows_of_cols(game) is not None:
        return
    pairs = list(zip(game.rows, game.cols, strict=True))
    alike = sum(row.casefold() == col.casefold() for row, col in pairs)
    if 2 * alike > len(pairs) and Mirror(game.payoffs, pairing).holds:
        differing = [f"{row!r} against {col!r}" for row, col in pairs if row != col]
        raise InputError(
            f"The cells are those of a symmetric chart, but the two sides' names differ: "
            f"{listing(differing)}. Spell them alike. If the sides really differ, say so with "
            "--no-symmetric (symmetric=False)."
        )


def mirror_of(game: Game, pairing: Pairing = "sum") -> Mirror | None:
    """Compare opposite cells, matched by name. None if the sides list different strategies."""
    rows = rows_of_cols(game)
    return None if rows is None else Mirror(game.payoffs[:, np.argsort(rows)], pairing)
