"""The balancing model, open for a user to read, add to and export."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.jobs.balance.function import (
    feasible_set,
    objective_for,
    solve_and_report,
    solve_band_and_report,
    started,
    stated_band,
)
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import Chart, Symmetric
from evenhand.jobs.inputs.limits import Limits
from evenhand.jobs.options import (
    AsObserved,
    ColWeights,
    Exponent,
    HandicapName,
    Modeler,
    Objective,
    PlayRange,
    RatesByName,
    RowWeights,
    Value,
    Within,
)
from evenhand.models.balance.catalog import (
    TOTAL_CHANGE,
    band_formulations,
    declare_band,
    formulations,
)
from evenhand.models.base import flattened, languages
from evenhand.problems.balance.band import Band
from evenhand.problems.balance.knobs import BalanceLimits, balance_limits, has_limits
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, as_list
from evenhand.problems.limits.elements import Elements
from evenhand.problems.limits.expressions import Factor
from evenhand.problems.messages import position
from evenhand.problems.options import option
from evenhand.problems.pickling import Cloudpickled
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.posing import default_objective


def balance_model(
    game: Chart,
    handicap: HandicapName = None,
    *,
    value: Value = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    within: Within = None,
    play_range: PlayRange = None,
    rates: RatesByName = None,
    exponent: Exponent = None,
    symmetric: Symmetric = None,
    limits: Limits = None,
    objective: Objective = None,
    as_observed: AsObserved = False,
    modeler: Modeler = None,
) -> "BalanceModel":
    """Declare the model that `balance` would solve, so that you can read it or add constraints.

    Args:
        game, value, row_weights, col_weights, within, exponent, symmetric, limits: As for
            `balance`.
        handicap: As for `balance`, except that `Tabulated` has no such model.
        as_observed: As for `balance`.
        play_range, rates: As for `balance`. The mix is then a variable of the model too.
        objective: "potential", "least-squares" or "worst-case". In a band of play rates the patch
            is minimized, and this applies only if no mix can be balanced.
        modeler: "cvxpy" or "pyomo". The default is CVXPY for the potential, for Hazard's worst
            case and for a band whose model is convex, and otherwise Pyomo.

    Returns:
        A `BalanceModel` that is not yet solved.

    Raises:
        InputError: An argument or a cell is wrong.
        NoSolutionError: No handicaps can balance the game.

    Example:
        >>> import evenhand as eh
        >>> model = eh.balance_model([[0, 4], [-4, 0]], "additive")
        >>> model
        <BalanceModel: additive handicaps, potential objective, in cvxpy>
        >>> model.solve().row_handicaps.round(3).tolist()
        [2.0, -2.0]
    """
    game, listed = fitted(game, as_observed), as_list(limits)
    targets = handicap, value, row_weights, col_weights, exponent, symmetric, within
    objective = objective_for(within, objective)
    if play_range is None and not rates:
        return BalanceModel(feasible_set(listed, game, *targets), listed, objective, modeler)
    band = stated_band(listed, play_range, rates, game, *targets)
    return BalanceModel(
        band.limits, listed, objective, modeler, _band=band, _is_value_stated=value is not None
    )


class BalanceModel(Cloudpickled):
    """A declared model that is not yet solved. Get one from `balance_model`.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> model = eh.balance_model(game, "additive")
        >>> model.modeler, model.objective, model.native.is_dcp()
        ('cvxpy', 'potential', True)
        >>> model.add(model.handicap("B") == model.handicap("C"))
        >>> result = model.solve()
        >>> result.status, result.row_handicaps.round(3).tolist()  # Without it: 3, -1, -2.
        ('closest', [3.0, -1.5, -1.5])
    """

    def __init__(
        self,
        rules: BalanceLimits,
        limits: list[Limit],
        objective: str | None,
        modeler: str | None = None,
        *,
        _band: Band | None = None,
        _is_value_stated: bool = False,
    ) -> None:
        self._feasible, self._limits, self._problem = rules, list(limits), rules.knobs.problem
        self._objective, self._modeler = objective or None, modeler
        self._band, self._is_value_stated = _band, _is_value_stated
        if not self._problem.function.is_continuous:
            raise InputError("Tables have no continuous model. Give balance() limits of your own.")
        name = objective or default_objective(self._feasible)
        self._formulation = formulations(self._problem.function, name, languages(modeler))[0]
        with np.errstate(all="ignore"):
            if _band is None:
                self._declared = self._formulation.declare(self._problem, rules.knobs)
                self._declared.limit(rules, is_limited=has_limits(rules) or name == TOTAL_CHANGE)
            else:
                band = self._band_to_declare(_band)
                self._formulation = band_formulations(band, languages(modeler))[0]
                start = first_point(band.limits)
                self._declared = declare_band(self._formulation, band, start, band.most_even)

    def _band_to_declare(self, band: Band) -> Band:
        from evenhand.solvers.balance.band.open_model import band_to_declare  # It loads SciPy.

        return band_to_declare(band, self._is_value_stated)

    def __repr__(self) -> str:
        return (
            f"<BalanceModel: {self._problem.function.name} handicaps, {self.objective} objective, "
            f"in {self.modeler}>"
        )

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, with all that has been added.

        With integer limits it is the continuous relaxation. In a band from 0 it has every strategy
        earn the value, whereas `solve` also searches for those that should go unplayed. After
        `solve`, its variables hold the answer.
        """
        return self._declared.native

    @property
    def modeler(self) -> str:
        """The model's language, which is "cvxpy" or "pyomo"."""
        return self._formulation.language

    @property
    def objective(self) -> str:
        """Its name: one that `balance` takes, "total-change", "play-range", or "custom"."""
        return OWN_OBJECTIVE if self._declared.has_own_objective else self._formulation.objective

    @property
    def imbalance(self) -> Any:
        """The model's own objective, as a native expression for use in `minimize`.

        It is not in the chart's units: payoffs enter it over their scale, so that it is of order 1.
        In a band of play rates it is the sum of the squared changes of the levels.
        """
        return self._declared.imbalance

    @property
    def levels(self) -> Any:
        """The variables on which limits act: a `cvxpy.Variable`, or a tuple of Pyomo's variables.

        There is one for each handicap: the rows' and then, unless they share them, the columns'.
        With `Elements` there is one for each element. A level is the log of a handicap that is a
        ratio, and any other handicap over a unit that suits the chart.
        """
        return self._declared.z if self.modeler == "cvxpy" else tuple(self._declared.z)

    def minimize(self, objective: Any) -> None:
        """Put your own objective in place of the model's.

        The limits and the residuals of the answer are still checked. That it is the best for your
        objective is the solver's word, so it is not refined, and never called `optimal`.

        Args:
            objective: An expression in the model's own language.

        Raises:
            InputError: It is not such an expression.

        Example:
            >>> import cvxpy as cp
            >>> import evenhand as eh
            >>> model = eh.balance_model([[0, 4], [-4, 0]], "additive", objective="worst-case",
            ...                          modeler="cvxpy", limits=[eh.Lock("S2")])
            >>> model.minimize(model.imbalance + 0.1 * cp.norm1(model.levels))
            >>> result = model.solve()
            >>> result.objective, result.status, result.row_handicaps.round(3).tolist()
            ('custom', 'balanced', [4.0, 0.0])
        """
        self._declared.minimize(objective)

    def handicap(self, name: str, side: str | None = None) -> Any:
        """A strategy's handicap, in its own units, for use in constraints.

        Args:
            name: The strategy, or the element.
            side: "row" or "col". Needed where the sides have separate handicaps of one name.

        Returns:
            A native expression, or a `Factor` if the handicaps are ratios. Those can be multiplied,
            divided and compared, and `.log` is the native expression of their logarithm.

        Raises:
            InputError: The name is unknown, or means two handicaps.
        """
        level = self._declared.z[self._feasible.knobs.find_one(name, side)]
        function = self._problem.function
        return Factor(level) if function.ratio else function.unit * level

    def row(self, name: str) -> Any:
        """How often a row is played, for use in constraints on a model with a band of play rates.

        Args:
            name: One of the game's rows. In a symmetric game both sides share one mix.

        Returns:
            A native expression of a share from 0 to 1.

        Raises:
            InputError: The name is unknown, or the model has no band.

        Example:
            >>> import evenhand as eh
            >>> game = eh.Game([[0, 2, -1], [-2, 0, 1], [1, -1, 0]], ["A", "B", "C"])
            >>> model = eh.balance_model(game, "additive", play_range=(0.1, 0.8))
            >>> model.add(model.row("A") == model.row("B"), model.row("C") <= 0.4)
            >>> model.solve().row_weights.round(3).tolist()  # Without them: 0.25, 0.25, 0.5.
            [0.3, 0.3, 0.4]
        """
        return self._rate(self._problem.row_slots[position(name, self._problem.game.rows, "row")])

    def col(self, name: str) -> Any:
        """How often a column is played, as `row` gives it for a row.

        Args:
            name: One of the game's columns.

        Returns:
            A native expression of a share from 0 to 1.

        Raises:
            InputError: The name is unknown, or the model has no band.
        """
        place = position(name, self._problem.game.cols, "column")
        return self._rate(self._problem.col_slots[place])

    def _rate(self, slot: int) -> Any:
        if self._band is None:
            raise InputError(
                f"This model's mix is its fixed target. Give {option('play_range')} to open it."
            )
        return self._declared.w[int(slot)]

    def add(self, *constraints: Any) -> None:
        """Add constraints to the model.

        One that is linear in the handicaps alone, or in the play rates alone, is treated as a
        limit. Any other is checked to 1e-7, and can't be combined with integer limits.

        Args:
            constraints: Constraints in the model's own language, `Limit`s, or lists of either.

        Raises:
            InputError: One is not a constraint, or is `Elements`, which `balance_model` takes.
        """
        for constraint in flattened(constraints):
            if isinstance(constraint, Elements):
                raise InputError("Elements change the variables. Give them to balance_model().")
            if isinstance(constraint, Limit):
                self._add_limit(constraint)
            else:
                self._declared.add(constraint)

    @np.errstate(all="ignore")
    def _add_limit(self, limit: Limit) -> None:
        feasible = declared = balance_limits(self._problem, [*self._limits, limit])
        if self._band is not None:
            declared = self._band_to_declare(replace(self._band, limits=feasible)).limits
        self._feasible = feasible
        self._limits.append(limit)
        self._declared.limit(declared, is_limited=True)

    def solve(
        self,
        solver: str = "auto",
        *,
        refine: bool = True,
        options: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> BalanceResult:
        """Solve and certify, as `balance` does.

        If the solver can't take this model's language, it gets the same model in the other one,
        unless you have named the modeler or stated something that only this model can read.

        Args:
            solver, refine, options, time_limit, verbose: As for `balance`.

        Returns:
            A `BalanceResult`. Its status is "closest" if the limits or the added constraints forbid
            exact balance.

        Raises:
            InputError: An argument is wrong.
            NoSolutionError: The limits or the linear constraints contradict each other.
            SolverError: The solver is missing, unsuited or failed.
        """
        settings = started(Settings.checked(solver, options, time_limit, verbose, refine))
        if self._band is not None:
            return solve_band_and_report(
                replace(self._band, limits=self._feasible),
                self._limits,
                self._objective,
                settings,
                self._modeler,
                self._is_value_stated,
                self._declared,
            )
        return solve_and_report(
            self._feasible,
            self._limits,
            self._formulation.objective,
            settings,
            self._declared,
            self._modeler,
            is_default=self._objective is None,
        )
