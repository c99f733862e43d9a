"""Handicap functions: how a cell responds to the handicaps of its row and its column.

A higher handicap weakens its strategy. Models and solvers work in *levels*, which are of order 1
in any game: the log of a handicap that is a ratio, and any other handicap over its `unit`. Each
`payoff` is plain NumPy in the cell `a` and the levels `r` and `c`. The certificate calls it on
arrays, and the least-squares model calls it on Pyomo's variables.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, cell_name, extremes
from evenhand.problems.numeric import EPSILON, Floats, Mask, power_of_two, strips, to_positive
from evenhand.problems.symmetry import USUAL_SCALES, Mirror, Pairing, mirror_of

_HARD_ODDS = 7 / 3  # Players call a matchup of 7-3 or worse a hard counter.


class HandicapFunction(ABC):
    """A payoff that falls as the row's handicap rises, and rises with the column's."""

    name: str
    one_parameter: ClassVar[bool] = True  # The payoff depends on c − r alone.
    pairing: ClassVar[Pairing | None] = "sum"  # How a symmetric chart's opposite cells relate.
    keeps_chart: ClassVar[bool] = False  # Unchanged handicaps give the cells themselves.
    is_built_in: ClassVar[bool] = True  # So a higher cell has a reach that is no lower.
    ratio: bool = False
    unchanged: float = 0.0
    unit: float = 1.0
    mean_level: float = 0.0  # Picks one answer from the family of equally balanced ones.
    notes: tuple[str, ...] = ()

    @abstractmethod
    def fitted(self, game: Game, value: float | None) -> Self:
        """Check the chart, and return this function with what it needs to know of it."""

    @abstractmethod
    def payoff(self, a: Any, r: Any, c: Any) -> Any: ...

    @abstractmethod
    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        """How fast each payoff falls with r, and how fast it rises with c."""

    @abstractmethod
    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        """The bounds that each cell approaches, and meets only if they are equal."""

    @abstractmethod
    def scale(self, a: Floats, value: float) -> float:
        """The size of a payoff, against which residuals are judged."""

    def start(self, a: Floats, value: float) -> tuple[Floats, Floats]:
        """The levels of the rows and of the columns from which iterative solvers set out."""
        return np.full(a.shape[0], self.mean_level), np.full(a.shape[1], self.mean_level)

    def even_value(self, mirror: Mirror) -> float | None:
        """A mirror match's payoff on a symmetric chart, if opposite payoffs keep one sum."""
        return mirror.even

    def lopsidedness(self, payoffs: Floats, value: float, scale: float) -> Floats:
        """Rises with the payoff. It is 0 at the value, and beyond ±1 for a hard counter."""
        return (payoffs - value) / (scale * (_HARD_ODDS - 1) / (_HARD_ODDS + 1))

    def admits(self, handicaps: Floats) -> bool:
        return bool(np.isfinite(handicaps).all() and (not self.ratio or handicaps.min() > 0))

    def to_handicaps(self, levels: Floats) -> Floats:
        return np.exp(levels) if self.ratio else self.unit * levels

    def to_levels(self, handicaps: Floats) -> Floats:
        return np.log(handicaps) if self.ratio else handicaps / self.unit


class Multiplicative(HandicapFunction):
    """F = A·c/r, for damage and other amounts that can't be negative."""

    name = "multiplicative"
    pairing = None
    keeps_chart = True
    ratio = True
    unchanged = 1.0

    def fitted(self, game: Game, value: float | None) -> Self:
        _refuse_negative_cells(game, self.name)
        return self

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        return a * np.exp(-r) * np.exp(c)

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        return payoff, payoff

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return _everywhere(a, 0), np.where(a > 0, np.inf, 0.0)

    def scale(self, a: Floats, value: float) -> float:
        return abs(value) or 1.0

    def start(self, a: Floats, value: float) -> tuple[Floats, Floats]:
        """Bring the mean of each row, and then of each column, to the value."""
        means = a @ np.full(a.shape[1], 1 / a.shape[1])
        r, c = np.log(means) - np.log(value), -np.log((1 / len(a) / means) @ a)
        middle = (max(r.max(), c.max()) + min(r.min(), c.min())) / 2
        return r - middle, c - middle

    def lopsidedness(self, payoffs: Floats, value: float, scale: float) -> Floats:
        return np.asarray(np.log(payoffs / value) / np.log(_HARD_ODDS))


class Logistic(HandicapFunction):
    """F = max·σ(c − r + logit(A/max)), for win rates. Cells at 0 or at max stay there."""

    name = "logistic"
    keeps_chart = True

    def __init__(self, out_of: float = 1.0, notes: tuple[str, ...] = ()) -> None:
        self.out_of, self.notes = out_of, notes

    def fitted(self, game: Game, value: float | None) -> Self:
        _refuse_negative_cells(game, self.name)
        out_of = game.out_of or _guess_top_of_scale(game)
        highest, allowed = extremes(game)[1], out_of * (1 + 4 * EPSILON)
        if highest > allowed:
            raise _refusal(
                game,
                game.payoffs > allowed,
                f"but win rates out of {out_of:g} go no higher than that. Give the top of the "
                "scale with --out-of (Game's out_of).",
            )
        guessed = f"Took the cells as win rates out of {out_of:g}; --out-of overrides that."
        return type(self)(max(out_of, highest), () if game.out_of else (guessed,))

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        wins, losses = a * np.exp(c), (self.out_of - a) * np.exp(r)
        return self.out_of * (wins / (wins + losses))

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        slope = self.out_of - payoff
        slope *= 1 / self.out_of
        slope *= payoff
        return slope, slope

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return np.where(a < self.out_of, 0.0, a), np.where(a > 0, self.out_of, a)

    def scale(self, a: Floats, value: float) -> float:
        return self.out_of

    def start(self, a: Floats, value: float) -> tuple[Floats, Floats]:
        return _evened_out(a, lambda cells: self._log_odds(cells, value))

    def even_value(self, mirror: Mirror) -> float | None:
        return mirror.even if abs(2 * mirror.even / self.out_of - 1) <= 1e-12 else None

    def lopsidedness(self, payoffs: Floats, value: float, scale: float) -> Floats:
        return np.asarray(self._log_odds(payoffs, value) / np.log(_HARD_ODDS))

    def _log_odds(self, payoffs: Floats, value: float) -> Floats:
        even = np.log(value) - np.log(self.out_of - value)
        return np.asarray(np.log(payoffs / (self.out_of - payoffs)) - even)


class Additive(HandicapFunction):
    """F = A + c − r, for signed scores."""

    name = "additive"
    keeps_chart = True

    def __init__(self, unit: float = 1.0) -> None:
        self.unit = unit

    def fitted(self, game: Game, value: float | None) -> Self:
        low, high = extremes(game)
        centre = game.payoffs.mean() if value is None else value
        return type(self)(power_of_two(max(high - centre, centre - low)))

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        return a + self.unit * (c - r)

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        slope = _everywhere(payoff, self.unit)
        return slope, slope

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return _everywhere(a, -np.inf), _everywhere(a, np.inf)

    def scale(self, a: Floats, value: float) -> float:
        return self.unit


class Lanchester(HandicapFunction):
    """The share of the winning army that survives, when handicaps are unit costs.

    With s = A·(c/r)^k, F = (1 − 1/s)^(1/k) if s ≥ 1, and −(1 − s)^(1/k) otherwise.
    """

    name = "lanchester"
    pairing = "product"
    ratio = True
    unchanged = 1.0

    # The root magnifies rounding in log s near a tie, so this much counts as a tie.
    _TIE = 32 * EPSILON

    def __init__(self, exponent: float = 2.0) -> None:
        self.exponent = to_positive(exponent, "The exponent")
        self.notes = (f"Lanchester's exponent is {self.exponent:g}.",)

    def fitted(self, game: Game, value: float | None) -> Self:
        _refuse_negative_cells(game, self.name)
        return self

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        log_s = np.log(a) + self.exponent * (c - r)
        survivors = (-np.expm1(-np.abs(log_s))) ** (1 / self.exponent)
        return np.where(np.abs(log_s) <= self._TIE, 0.0, np.sign(log_s) * survivors)

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        edge = np.maximum(np.abs(np.log(a) + self.exponent * (c - r)), self._TIE)
        slope = np.exp(-edge) * (-np.expm1(-edge)) ** (1 / self.exponent - 1)
        return slope, slope

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return _everywhere(a, -1), np.where(a > 0, 1.0, -1.0)

    def scale(self, a: Floats, value: float) -> float:
        return 1.0

    def start(self, a: Floats, value: float) -> tuple[Floats, Floats]:
        return _evened_out(a, lambda cells: np.log(cells) / self.exponent)

    def lopsidedness(self, payoffs: Floats, value: float, scale: float) -> Floats:
        def log_s(survivors: Any) -> Any:
            return -np.sign(survivors) * np.log1p(-(np.abs(survivors) ** self.exponent))

        return np.asarray((log_s(payoffs) - log_s(value)) / np.log(_HARD_ODDS))


class Hazard(HandicapFunction):
    """The cost destroyed less the cost lost: F = c − r/A if A > 1, and c·A − r otherwise."""

    name = "hazard"
    one_parameter = False
    pairing = "product"
    unchanged = 1.0
    mean_level = 1.0

    def __init__(self, mean_cost: float = 1.0) -> None:
        self.unit = mean_cost

    def fitted(self, game: Game, value: float | None) -> Self:
        _refuse_negative_cells(game, self.name)
        return self

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        return self.unit * (c * np.minimum(a, 1) - r / np.maximum(a, 1))

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        return self.unit / np.maximum(a, 1), self.unit * np.minimum(a, 1)

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return _everywhere(a, -np.inf), np.where(a > 0, np.inf, 0.0)

    def scale(self, a: Floats, value: float) -> float:
        return self.unit

    def admits(self, handicaps: Floats) -> bool:
        return super().admits(handicaps) and bool(handicaps.min() > 0)


BUILT_IN: dict[str, type[HandicapFunction]] = {
    "multiplicative": Multiplicative,
    "logistic": Logistic,
    "additive": Additive,
    "lanchester": Lanchester,
    "hazard": Hazard,
}


def _everywhere(like: Floats, number: float) -> Floats:
    if like.size <= 4096:  # A view saves memory, but takes longer to make.
        return np.full(like.shape, number, float)
    return np.broadcast_to(np.float64(number), like.shape)


def _evened_out(a: Floats, lead: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """Levels that give `lead(a) + c − r` a mean of 0 in every line, away from saturated payoffs."""
    height, width = a.shape
    row_sums, col_sums = np.empty(height), np.zeros(width)
    for rows in strips(a.shape):
        leads = lead(a[rows])
        leads[~np.isfinite(leads)] = 0
        row_sums[rows] = leads.sum(axis=1)
        col_sums += leads.sum(axis=0)
    half_mean = row_sums.sum() / (2 * a.size)
    return row_sums / width - half_mean, half_mean - col_sums / height


def _guess_top_of_scale(game: Game) -> float:
    mirror = mirror_of(game)
    if mirror is None and len(game.rows) == len(game.cols):
        mirror = Mirror(game.payoffs, span=extremes(game))
    if mirror and mirror.holds and mirror.even > 0:
        return 2 * mirror.even
    return next((top for top in USUAL_SCALES if extremes(game)[1] <= top), USUAL_SCALES[-1])


def _refuse_negative_cells(game: Game, name: str) -> None:
    if extremes(game)[0] < 0:
        raise _refusal(
            game,
            game.payoffs < 0,
            f"but {name} handicaps need cells of 0 or more. For signed scores, use additive ones.",
        )


def _refusal(game: Game, wrong: Mask, reason: str) -> InputError:
    i, j = np.argwhere(wrong)[0]
    return InputError(f"{cell_name(game, i, j)} is {game.payoffs[i, j]:g}, {reason}")
