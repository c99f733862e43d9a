"""The built-in handicap functions. A higher handicap weakens its strategy."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, cell_name, extremes
from evenhand.problems.handicaps.base import HARD_ODDS, HandicapFunction
from evenhand.problems.numeric import EPSILON, Floats, Mask, power_of_two, strips, to_positive
from evenhand.problems.options import option
from evenhand.problems.symmetry import USUAL_SCALES, Mirror, mirror_of

_COST_MEANING = "The handicap is a unit's cost, where today's cost is 1."
_SMALL_ARRAY = 4096  # Up to this size, filling an array is quicker than making a broadcast view.
_LARGEST_LOG = 709  # exp() overflows above it.


class _OfNonnegativeCells(HandicapFunction):
    def fitted(self, game: Game, value: float | None) -> Self:
        if extremes(game)[0] < 0:
            need = f"{self.name} handicaps need cells of 0 or more"
            reason = f"but {need}. For signed scores, use additive ones."
            raise _refusal(game, game.payoffs < 0, reason)
        return self


class Multiplicative(_OfNonnegativeCells):
    """F = A·c/r, for damage and other amounts that can't be negative."""

    name = "multiplicative"
    meaning = "A nerf by 12% multiplies a row's attack, or a column's defence, by 0.88."
    changes = "payoffs"
    pairing = None
    keeps_chart = True
    scales_chart = True
    potential_kind = "exponential"
    ratio = True
    unchanged = 1.0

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

    def potential(self, a: Floats, value: float, d: Any, atoms: Any) -> Any:
        return atoms.exp(d + (np.log(a) - np.log(value))) - d

    def gap_for(self, a: Floats, payoff: float) -> Floats:
        return np.asarray(np.log(payoff) - np.log(a))

    def lopsidedness(self, payoffs: Floats, value: float, stakes: float) -> Floats:
        return np.asarray(np.log(payoffs / value) / np.log(HARD_ODDS))

    @staticmethod
    def change_in_words(handicap: float, unchanged: float) -> str:
        return _by_factor(-math.log(handicap))


class Logistic(_OfNonnegativeCells):
    """F = max·σ(c − r + logit(A/max)), for win rates. Cells at 0 or at max stay there."""

    name = "logistic"
    meaning = "A nerf by 12% multiplies the odds of winning every matchup by 0.88."
    changes = "odds"
    keeps_chart = True
    keeps_win_rates = True
    potential_kind = "exponential"

    def __init__(self, out_of: float = 1.0, notes: tuple[str, ...] = ()) -> None:
        self.out_of, self.notes = out_of, notes

    def fitted(self, game: Game, value: float | None) -> Self:
        super().fitted(game, value)
        out_of = game.out_of or _guess_top_of_scale(game)
        highest, allowed = extremes(game)[1], out_of * (1 + 4 * EPSILON)
        if highest > allowed:
            raise _refusal(
                game,
                game.payoffs > allowed,
                f"but win rates out of {out_of:g} go no higher than that. Give the top of the "
                f"scale with {option('out_of')} where the game is made or read.",
            )
        guessed = (
            f"Took the cells as win rates out of {out_of:g}; {option('out_of')} overrides that."
        )
        return type(self)(max(out_of, highest), () if game.out_of else (guessed,))

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        wins, losses = a * np.exp(c), (self.out_of - a) * np.exp(r)
        return self.out_of * (wins / (wins + losses))

    def smooth_payoff(self, a: Floats, r: Any, c: Any) -> Any:
        """The payoff as a tanh of c − r, which makes a smaller model than a quotient does."""
        return self.out_of / 2 * (1 + np.tanh((c - r + np.log(a / (self.out_of - a))) / 2))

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

    def potential(self, a: Floats, value: float, d: Any, atoms: Any) -> Any:
        return atoms.logistic(d + np.log(a / (self.out_of - a))) - value / self.out_of * d

    def gap_for(self, a: Floats, payoff: float) -> Floats:
        return -self._log_odds(a, payoff)

    def even_value(self, mirror: Mirror) -> float | None:
        return mirror.even if abs(2 * mirror.even / self.out_of - 1) <= 1e-12 else None

    def sure_win(self, game: Game) -> float:
        return self.out_of

    def lopsidedness(self, payoffs: Floats, value: float, stakes: float) -> Floats:
        return np.asarray(self._log_odds(payoffs, value) / np.log(HARD_ODDS))

    @staticmethod
    def change_in_words(handicap: float, unchanged: float) -> str:
        return _by_factor(-handicap)

    def _log_odds(self, payoffs: Floats, value: float) -> Floats:
        even = np.log(value) - np.log(self.out_of - value)
        return np.asarray(np.log(payoffs / (self.out_of - payoffs)) - even)


class Additive(HandicapFunction):
    """F = A + c − r, for signed scores."""

    name = "additive"
    meaning = "A nerf by 0.5 gives the opponent 0.5 more in every matchup."
    changes = "payoffs"
    keeps_chart = True
    is_linear = True
    shifts_chart = True
    potential_kind = "quadratic"

    def fitted(self, game: Game, value: float | None) -> Self:
        low, high = extremes(game)
        centre = game.payoffs.mean() if value is None else value
        return self.with_unit(power_of_two(max(high - centre, centre - low)))

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        return a + self.unit * (c - r)

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        slope = _everywhere(payoff, self.unit)
        return slope, slope

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return _everywhere(a, -np.inf), _everywhere(a, np.inf)

    def scale(self, a: Floats, value: float) -> float:
        return self.unit

    def potential(self, a: Floats, value: float, d: Any, atoms: Any) -> Any:
        return atoms.square(d + (a - value) / self.unit) / 2  # With the square completed.

    def gap_for(self, a: Floats, payoff: float) -> Floats:
        return (payoff - a) / self.unit

    def stakes(self, game: Game, value: float) -> float:
        """The largest lead. `scale` is rounded to a power of two, so it depends on the units."""
        low, high = extremes(game)
        return max(high - value, value - low) or self.unit


class Lanchester(_OfNonnegativeCells):
    """The share of the winning army that survives, when handicaps are unit costs.

    With s = A·(c/r)^k, F = (1 − 1/s)^(1/k) if s ≥ 1, and −(1 − s)^(1/k) otherwise.
    """

    name = "lanchester"
    meaning = _COST_MEANING
    pairing = "product"
    ratio = True
    unchanged = 1.0
    is_piecewise = True

    # The root magnifies rounding in log s near a tie, so this much counts as a tie.
    _TIE = 32 * EPSILON
    _SHARPNESS = 1e14

    def __init__(self, exponent: float = 2.0) -> None:
        self.exponent = to_positive(exponent, "The exponent")
        self.notes = (f"Lanchester's exponent is {self.exponent:g}.",)

    def with_exponent(self, exponent: float) -> Self:
        return type(self)(exponent)

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        log_s = np.log(a) + self.exponent * (c - r)
        survivors = (-np.expm1(-np.abs(log_s))) ** (1 / self.exponent)
        return np.where(np.abs(log_s) <= self._TIE, 0.0, np.sign(log_s) * survivors)

    def smooth_payoff(self, a: Floats, r: Any, c: Any) -> Any:
        """F is the signed k-th root of u = 2·sinh(x/2)·exp(−|x|/2), where x = log s.

        Here x·tanh(m·x) stands for |x|, and sinh(asinh(m·u)/k), scaled, for the root. Both are
        exact except very close to a tie, at x = 0. With `sqrt`, CVXPY would add a bounded variable
        that keeps a solver from crossing one.
        """
        k, m = self.exponent, self._SHARPNESS
        x = np.log(a) + k * (c - r)
        u = 2 * np.sinh(x / 2) * np.exp(-x * np.tanh(m * x) / 2)
        return np.sinh(np.arcsinh(m * u) / k) * (2 / (2 * m) ** (1 / k))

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

    def gap_for(self, a: Floats, payoff: float) -> Floats:
        return np.asarray((self._log_s(payoff) - np.log(a)) / self.exponent)

    def near_kink(self, payoffs: Floats, accuracy: float) -> Mask | None:
        if self.exponent <= 1:
            return None
        tie = accuracy ** (1 / self.exponent)
        return np.asarray((-tie < payoffs) & (payoffs < tie))

    def lopsidedness(self, payoffs: Floats, value: float, stakes: float) -> Floats:
        return np.asarray((self._log_s(payoffs) - self._log_s(value)) / np.log(HARD_ODDS))

    def _log_s(self, survivors: Any) -> Any:
        return -np.sign(survivors) * np.log1p(-(np.abs(survivors) ** self.exponent))

    @staticmethod
    def change_in_words(handicap: float, unchanged: float) -> str:
        return _cost_change(handicap)


class Hazard(_OfNonnegativeCells):
    """The cost destroyed less the cost lost: F = c − r/A if A > 1, and c·A − r otherwise."""

    name = "hazard"
    meaning = _COST_MEANING
    one_parameter = False
    pairing = "product"
    is_linear = True
    pays_in_costs = True
    unchanged = 1.0
    mean_level = 1.0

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

    @staticmethod
    def change_in_words(handicap: float, unchanged: float) -> str:
        return _cost_change(handicap)


BUILT_IN: dict[str, type[HandicapFunction]] = {
    kind.name: kind for kind in (Multiplicative, Logistic, Additive, Lanchester, Hazard)
}


def _by_factor(log_factor: float) -> str:
    if abs(log_factor) > math.log(10):
        return f" by a factor of {math.exp(min(abs(log_factor), _LARGEST_LOG)):.3g}"
    percent = 100 * abs(math.expm1(log_factor))
    return f" by {percent:.0f}%" if percent >= 9.95 else f" by {percent:.2g}%"


def _cost_change(cost: float) -> str:
    return f": {'raise' if cost > 1 else 'cut'} cost{_by_factor(math.log(cost))}"


def _everywhere(like: Floats, number: float) -> Floats:
    if like.size <= _SMALL_ARRAY:
        return np.full(like.shape, number, float)
    return np.broadcast_to(np.float64(number), like.shape)


def _evened_out(a: Floats, lead: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """Levels that give `lead(a) + c − r` a mean of 0 in each row and column, for a good start."""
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


def _refusal(game: Game, wrong: Mask, reason: str) -> InputError:
    i, j = np.argwhere(wrong)[0]
    return InputError(f"{cell_name(game, i, j)} is {game.payoffs[i, j]:g}, {reason}")
