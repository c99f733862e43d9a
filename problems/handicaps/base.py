"""The interface of handicap functions. Models and solvers use it, and never check the class."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.options import option
from evenhand.problems.symmetry import Mirror, Pairing
from evenhand.problems.units import Units

HARD_ODDS = 7 / 3  # Players call a matchup of 7-3 or worse a hard counter.


class HandicapFunction(Units, ABC):
    """A payoff that falls as the row's handicap rises, and rises with the column's.

    A new function needs a `name` and the four abstract methods. The other members have defaults,
    and overriding them brings faster methods, more models or better messages.
    """

    #: One sentence that tells a designer what a handicap does.
    meaning: ClassVar[str] = "A higher handicap is a nerf."
    #: What a handicap changes, if designers could mistake that for one of their game's stats.
    changes: ClassVar[str | None] = None
    #: The payoff depends on c − r alone.
    one_parameter: ClassVar[bool] = True
    #: How the opposite cells of a symmetric chart relate. None if the sides never share handicaps.
    pairing: ClassVar[Pairing | None] = "sum"
    #: Unchanged handicaps give the cells themselves.
    keeps_chart: ClassVar[bool] = False
    #: No handicap takes a win rate off its scale.
    keeps_win_rates: ClassVar[bool] = False
    #: The payoff is linear in the levels, so every objective is convex.
    is_linear: ClassVar[bool] = False
    #: The payoff is A·c/r, so Sinkhorn applies, and only a cell of 0 is fixed.
    scales_chart: ClassVar[bool] = False
    #: A handicap is an amount of payoff, and can cancel nearly all of a cell.
    shifts_chart: ClassVar[bool] = False
    #: Handicaps are costs above 0, and all payoffs shrink with them, so their mean must be held.
    pays_in_costs: ClassVar[bool] = False
    #: The kind of model that `potential` makes, if the function has one.
    potential_kind: ClassVar[Literal["quadratic", "exponential"] | None] = None
    #: `payoff` uses `abs`, `sign` or `where`, which not every nonlinear solver takes.
    is_piecewise: ClassVar[bool] = False
    #: Its slopes and reach are exact formulas, and the reach does not fall as the cell rises.
    has_exact_formulas: ClassVar[bool] = True
    #: Any handicap may be chosen, and not only those of `allowed`.
    is_continuous: ClassVar[bool] = True
    #: It checks its own slopes for a wrong sign, and reports one in `reversal_warning`.
    watches_slopes: ClassVar[bool] = False

    #: Picks one answer from the family of equally balanced ones.
    mean_level: float = 0.0
    notes: tuple[str, ...] = ()

    @abstractmethod
    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        """The cell `a` at the levels `r` and `c`, in plain NumPy.

        The certificate calls it on arrays, and the Pyomo models call it on their variables.
        """

    @abstractmethod
    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        """How fast each payoff falls with r, and how fast it rises with c."""

    @abstractmethod
    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        """Each cell's lowest and highest payoff. Unless they are equal, it never attains them."""

    @abstractmethod
    def scale(self, a: Floats, value: float) -> float:
        """The size of a payoff, against which residuals are measured."""

    # For building the problem.

    def fitted(self, game: Game, value: float | None) -> Self:
        """Check the chart, and return this function with what it needs to know of it."""
        return self

    def with_exponent(self, exponent: float) -> Self:
        raise InputError(
            f"Only lanchester handicaps have an exponent, and these are {self.name}. Leave out "
            f"{option('exponent')}, or choose lanchester."
        )

    def with_unit(self, unit: float) -> Self:
        rescaled = copy.copy(self)
        rescaled.unit = unit
        return rescaled

    def chart_for(self, game: Game) -> Game:
        """The chart whose cells `payoff` takes."""
        return game

    def sharing(self, symmetric: bool | None) -> bool | None:
        """Whether the sides share their handicaps, given what the user asked."""
        return symmetric

    def even_value(self, mirror: Mirror) -> float | None:
        """A mirror match's payoff on a symmetric chart, if opposite payoffs keep one sum."""
        return mirror.even

    def allowed(self, strategy: str) -> Floats:
        """The evenly spaced handicaps that a strategy may take, unless `is_continuous`."""
        raise NotImplementedError

    def plateaus(self, strategy: str, handicaps: Floats) -> Ints:
        """Label these allowed handicaps, so that those with the same payoffs share a label."""
        return np.arange(len(handicaps))

    # For solving and certifying.

    def start(self, a: Floats, value: float) -> tuple[Floats, Floats]:
        """The levels of the rows and of the columns from which iterative solvers set out."""
        return np.full(a.shape[0], self.mean_level), np.full(a.shape[1], self.mean_level)

    def potential(self, a: Floats, value: float, d: Any, atoms: Any) -> Any:
        """An antiderivative in d = c − r of (payoff − value) / scale, if `potential_kind` is set.

        `atoms` has the modeling language's functions, such as `exp`, `logistic` and `square`.
        """
        raise NotImplementedError

    def gap_for(self, a: Floats, payoff: float) -> Floats | None:
        """The c − r that gives each cell a payoff within its reach. None leaves it to bisection."""
        return None

    def smooth_payoff(self, a: Floats, r: Any, c: Any) -> Any:
        """`payoff` for CVXPY's vectors of variables, which take no `abs`, `sign` or `where`."""
        return self.payoff(a, r, c)

    def near_kink(self, payoffs: Floats, accuracy: float) -> Mask | None:
        """The payoffs that are too steep to compute within `accuracy`. None if it is smooth."""
        return None

    # For explaining.

    def sure_win(self, game: Game) -> float | None:
        """The payoff of winning every game, if the payoffs are win rates."""
        return game.out_of if self.keeps_chart else None

    def stakes(self, game: Game, value: float) -> float:
        """The lead that counts as a sure win, for `lopsidedness`."""
        return self.scale(game.payoffs, value)

    def lopsidedness(self, payoffs: Floats, value: float, stakes: float) -> Floats:
        """How one-sided each payoff is: 0 at the value, and beyond ±1 for a hard counter."""
        return (payoffs - value) / (stakes * (HARD_ODDS - 1) / (HARD_ODDS + 1))

    def reversal_warning(self) -> str | None:
        """Where a higher handicap was seen to help, if `watches_slopes`."""
        return None

    @property
    def reversed_pairs(self) -> Sequence[str]:
        """The matchups in which a higher handicap is known to help somewhere."""
        return ()

    @staticmethod
    def change_in_words(handicap: float, unchanged: float) -> str:
        """What follows "nerf" or "buff", such as " by 0.5"."""
        return f" by {abs(handicap - unchanged):.3g}"
