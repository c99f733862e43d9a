"""A user's own handicap function. Its slopes, its reach and its unit are found by probing it."""

import copy
import inspect
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, cell_name
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.numeric import EPSILON, Floats, first_cell, to_number
from evenhand.problems.options import option, option_name
from evenhand.problems.pickling import Cloudpickled

_DIFFERENCE_STEP = 2.0**-18
_GAPS_TO_THE_LIMIT = (0.25, 1.0, 4.0, 16.0, 150.0, 300.0, 1e100, 1e200)


class Custom(HandicapFunction):
    """What the one-parameter and the two-parameter form share."""

    has_exact_formulas = False
    watches_slopes = True

    def __init__(self, function: Callable[..., Any], ratio: bool, name: str) -> None:
        arguments = ("a", "d") if self.one_parameter else ("a", "r", "c")
        if not _takes(function, len(arguments)):
            raise InputError(
                f"{type(self).__name__} needs a function f({', '.join(arguments)}), "
                f"but got {function!r}."
            )
        if name in BUILT_IN:
            raise InputError(f"{name} is a built-in handicap. Give your function another name.")
        self._function: Callable[..., Any] = _UserFunction(function)
        self.ratio, self.name = ratio, name
        self.unchanged = 1.0 if ratio else 0.0
        self._takes_arrays = True
        self._reversal: str | None = None  # About the first slope that had the wrong sign.

    @abstractmethod
    def _arguments(self, r: Any, c: Any) -> tuple[Any, ...]:
        """What the user's function takes after the cell, at these levels."""

    def fitted(self, game: Game, value: float | None) -> Self:
        fitted = copy.copy(self)
        a = game.payoffs
        origin = self.to_levels(np.full((1, 1), self.unchanged))
        before = fitted._first_call(a, origin)
        if cell := first_cell(~np.isfinite(before)):
            i, j = cell
            raise InputError(
                f"{cell_name(game, i, j)} is {a[i, j]:g}, and with no handicap your function "
                f"makes it {before[i, j]}. Make the function finite there."
            )
        if not self.ratio:
            fitted.unit = fitted._natural_unit(a, origin, float(np.abs(before).max()) or 1.0)
            fitted.mean_level = self.unchanged / fitted.unit
        return fitted

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        if np.ndim(a) == 0:
            return self._function(a, *self._arguments(r, c))
        a, *arguments = np.broadcast_arrays(a, *self._arguments(r, c))
        function = self._function if self._takes_arrays else np.vectorize(self._one_cell)
        return np.broadcast_to(np.asarray(function(a, *arguments), float), a.shape)

    def smooth_payoff(self, a: Floats, r: Any, c: Any) -> Any:
        return self._function(a, *self._arguments(r, c))

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        step = _DIFFERENCE_STEP
        rise = (self.payoff(a, r, c + step) - self.payoff(a, r, c - step)) / (2 * step)
        fall = rise
        if not self.one_parameter:
            fall = (self.payoff(a, r - step, c) - self.payoff(a, r + step, c)) / (2 * step)
        reversed_ = np.minimum(rise, fall) < -64 * EPSILON * np.abs(payoff).max() / step
        if self._reversal is None and reversed_.any():
            where = np.broadcast_arrays(a, self.to_handicaps(r), self.to_handicaps(c))
            cell, row, col = (float(array[reversed_][0]) for array in where)
            self._reversal = (
                f"The {self.name} handicap function is not monotone at the cell {cell:g} with "
                f"handicaps r = {row:.4g} and c = {col:.4g}. It should fall with r and rise with "
                "c; otherwise there may be several answers, or none."
            )
        return fall, rise

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        return -self._limit(a, -1), self._limit(a, +1)

    def scale(self, a: Floats, value: float) -> float:
        origin = np.full((1, 1), self.mean_level)
        return max(float(np.abs(self.payoff(a, origin, origin)).max()), abs(value)) or 1.0

    def reversal_warning(self) -> str | None:
        return self._reversal

    def _first_call(self, a: Floats, origin: Floats) -> Floats:
        """Evaluate the chart, and learn whether the function wants one cell at a time."""
        try:
            return np.asarray(self.payoff(a, origin, origin))
        except Exception:
            self._takes_arrays = False
        try:
            return np.asarray(self.payoff(a, origin, origin))
        except Exception as error:
            raise InputError(
                f"Your handicap function fails with no handicap: {error!r}. It must take numbers "
                "and return one payoff."
            ) from error

    def _one_cell(self, *arguments: float) -> float:
        try:
            payoff = self._function(*arguments)
        except (ArithmeticError, ValueError):  # Where NumPy gives NaN, `math` raises.
            return np.nan
        return np.nan if isinstance(payoff, complex) else float(payoff)

    def _payoffs_at_gap(self, a: Floats, origin: Floats, gap: float) -> Floats:
        """The payoffs when the column's level is `gap` above the row's; NaN where undefined."""
        try:
            return np.asarray(self.payoff(a, origin - gap / 2, origin + gap / 2))
        except (ArithmeticError, ValueError):
            return np.full(a.shape, np.nan)

    def _natural_unit(self, a: Floats, origin: Floats, size: float) -> float:
        """The smallest power of two that moves the payoffs by a good part of their size."""
        sample = np.quantile(a, np.linspace(0, 1, 9), method="nearest")[None, :]
        gaps = 2.0 ** np.arange(-60, 61)
        at = partial(self._payoffs_at_gap, sample, origin)
        moves = np.array([np.abs(at(gap) - at(-gap)).max() for gap in gaps])

        enough = min(size / 2, moves[np.isfinite(moves)].max(initial=0) / 2)
        return float(gaps[np.argmax(moves >= enough)]) if enough > 0 else 1.0

    def _limit(self, a: Floats, sign: int) -> Floats:
        """The limit of sign·payoff as the gap grows. Infinity where it never levels off."""
        origin = np.full((1, 1), self.mean_level)
        last = sign * self._payoffs_at_gap(a, origin, 0.0)
        noise = 4 * EPSILON * np.abs(last)
        rising, at_rest = np.ones(a.shape, bool), np.zeros(a.shape, bool)
        for gap in _GAPS_TO_THE_LIMIT:
            farther = sign * self._payoffs_at_gap(a, origin, sign * gap)
            known = ~np.isnan(farther)
            rising &= ~(farther < last - noise)
            at_rest = np.where(known, (gap >= 300) & (farther <= last + noise), at_rest)
            last = np.where(known, farther, last)
        return np.where(rising & at_rest, np.where(np.abs(last) <= noise, 0.0, last), np.inf)


class OneParameter(Custom):
    """Your own handicap function `f(a, d)` of a cell and the gap between two handicaps.

    `d = c − r` is the column's handicap less the row's, and the function must rise with it. Write
    it with arithmetic and NumPy's functions, without derivatives.

    Args:
        function: The payoff of a cell.
        ratio: Make the handicaps positive factors, with 1 for unchanged and `d = c / r`.
        name: What results call it.

    Raises:
        InputError: The function does not take two arguments, or the name is a built-in one.

    Example:
        >>> import evenhand as eh
        >>> elo = eh.OneParameter(lambda a, d: a / (a + (1 - a) * 10 ** (-d / 400)))
        >>> game = eh.Game([[1 / 2, 10 / 11], [1 / 11, 1 / 2]])  # 10 to 1 is 400 Elo points.
        >>> eh.balance(game, elo, solver="newton").row_handicaps.round(3).tolist()
        [200.0, -200.0]
    """

    def __init__(
        self, function: Callable[[Any, Any], Any], *, ratio: bool = False, name: str = "custom"
    ) -> None:
        super().__init__(function, ratio, name)

    def _arguments(self, r: Any, c: Any) -> tuple[Any, ...]:
        return (self.to_handicaps(c - r),)


class TwoParameter(Custom):
    """Your own handicap function `f(a, r, c)` of a cell and its row's and column's handicaps.

    It must fall with `r` and rise with `c`. Write it as for `OneParameter`.

    Args:
        function: The payoff of a cell.
        unchanged: The handicap that changes nothing, and the mean of the answer's handicaps.
            The default is 0, or 1 with `ratio`.
        ratio: Keep the handicaps positive. Their mean is then a geometric one.
        name: What results call it.

    Raises:
        InputError: The function does not take three arguments, the name is a built-in one, or a
            ratio's `unchanged` is not above 0.

    Example:
        >>> import evenhand as eh
        >>> damage = eh.TwoParameter(lambda a, r, c: a * c / r**2, ratio=True)
        >>> result = eh.balance([[4, 4], [1, 1]], damage, solver="newton")
        >>> strong, weak = result.row_handicaps.tolist()
        >>> result.status, round(strong / weak, 3)  # Twice the handicap quarters the damage.
        ('balanced', 2.0)
    """

    one_parameter = False

    def __init__(
        self,
        function: Callable[[Any, Any, Any], Any],
        *,
        unchanged: float | None = None,
        ratio: bool = False,
        name: str = "custom",
    ) -> None:
        super().__init__(function, ratio, name)
        if unchanged is not None:
            self.unchanged = to_number(unchanged, "unchanged")
        if ratio and self.unchanged <= 0:
            raise InputError(
                f"{option_name('unchanged')} is {self.unchanged:g}. With {option('ratio', True)}, "
                "give one above 0."
            )
        self.mean_level = float(self.to_levels(np.array(self.unchanged)))

    def _arguments(self, r: Any, c: Any) -> tuple[Any, ...]:
        return self.to_handicaps(r), self.to_handicaps(c)


@dataclass(frozen=True)
class _UserFunction(Cloudpickled):
    """It may be a lambda. `Custom` itself is no `Cloudpickled`, so that copying one is quick."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Some compiled functions have no signature.
        pass
    return True
