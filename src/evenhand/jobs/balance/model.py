"""The balancing model, open for a user to read, add to and export."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evenhand.jobs.balance.function import feasible_set, solve_and_report, started
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.inputs.charts import Chart, Symmetric
from evenhand.jobs.inputs.limits import Limits
from evenhand.jobs.options import (
    ColWeights,
    Exponent,
    HandicapName,
    Modeler,
    Objective,
    RowWeights,
    Value,
)
from evenhand.models.balance.catalog import formulations
from evenhand.models.base import languages
from evenhand.models.pickling import HoldsNativeModel
from evenhand.problems.balance.knobs import BalanceLimits, balance_limits, has_limits
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, as_list
from evenhand.problems.limits.elements import Elements
from evenhand.problems.limits.expressions import Factor
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE
from evenhand.solvers.balance.posing import default_objective


def balance_model(
    game: Chart,
    handicap: HandicapName = None,
    *,
    value: Value = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    exponent: Exponent = None,
    symmetric: Symmetric = None,
    limits: Limits = None,
    objective: Objective = None,
    modeler: Modeler = None,
) -> "BalanceModel":
    """Declare the model that `balance` would solve, so that you can read it or add constraints.

    Args:
        game, value, row_weights, col_weights, exponent, symmetric, limits: As for `balance`.
        handicap: As for `balance`, except that `Tabulated` has no such model.
        objective: "potential", "least-squares" or "worst-case".
        modeler: "cvxpy" or "pyomo". The default is CVXPY for the potential and for Hazard's worst
            case, and otherwise Pyomo.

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
    listed = as_list(limits)
    feasible = feasible_set(
        listed, game, handicap, value, row_weights, col_weights, exponent, symmetric
    )
    return BalanceModel(feasible, listed, objective, modeler)


class BalanceModel(HoldsNativeModel):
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
    ) -> None:
        self._feasible, self._limits, self._problem = rules, list(limits), rules.knobs.problem
        if not self._problem.function.is_continuous:
            raise InputError("Tables have no continuous model. Give balance() limits of your own.")
        name = objective or default_objective(self._feasible)
        self._modeler, self._names_objective = modeler, bool(objective)
        self._formulation = formulations(self._problem.function, name, languages(modeler))[0]
        with np.errstate(all="ignore"):
            self._declared = self._formulation.declare(self._problem)
        self._declared.limit(self._feasible, is_limited=has_limits(self._feasible))

    def __repr__(self) -> str:
        return (
            f"<BalanceModel: {self._problem.function.name} handicaps, {self.objective} objective, "
            f"in {self.modeler}>"
        )

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, with all that has been added.

        With integer limits it is the continuous relaxation. After `solve`, its variables hold the
        answer.
        """
        return self._declared.native

    @property
    def modeler(self) -> str:
        """The model's language, which is "cvxpy" or "pyomo"."""
        return self._formulation.language

    @property
    def objective(self) -> str:
        """What is minimized: "potential", "least-squares", "worst-case", or your own "custom"."""
        return OWN_OBJECTIVE if self._declared.has_own_objective else self._formulation.objective

    @property
    def imbalance(self) -> Any:
        """The model's own objective, as a native expression for use in `minimize`.

        It is not in the chart's units: payoffs enter it over their scale, so that it is of order 1.
        """
        return self._declared.imbalance

    @property
    def levels(self) -> Any:
        """The variables on which limits act: a `cvxpy.Variable`, or a tuple of Pyomo's variables.

        There is one for each handicap: the rows' and then, unless they share them, the columns'.
        With `Elements` there is one for each element. A level is the log of a handicap that is a
        ratio, and any other handicap over a unit that suits the chart.
        """
        return self._declared.knobs()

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
        level = self._declared.knob(self._feasible.knobs.find_one(name, side))
        function = self._problem.function
        return Factor(level) if function.ratio else function.unit * level

    def add(self, *constraints: Any) -> None:
        """Add constraints to the model.

        One that is linear in the handicaps alone is treated as a limit. Any other is checked to
        1e-7, and can't be combined with integer limits.

        Args:
            constraints: Constraints in the model's own language, `Limit`s, or lists of either.

        Raises:
            InputError: One is not a constraint, or is `Elements`, which `balance_model` takes.
        """
        for constraint in constraints:
            if isinstance(constraint, list | tuple):
                self.add(*constraint)
            elif isinstance(constraint, Elements):
                raise InputError("Elements change the variables. Give them to balance_model().")
            elif isinstance(constraint, Limit):
                with np.errstate(all="ignore"):
                    self._feasible = balance_limits(self._problem, [*self._limits, constraint])
                self._limits.append(constraint)
                self._declared.limit(self._feasible, is_limited=True)
            else:
                self._declared.add(constraint)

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
        objective = self._formulation.objective
        return solve_and_report(
            self._feasible,
            self._limits,
            objective,
            settings,
            self._declared,
            self._modeler,
            is_default=not self._names_objective,
        )
