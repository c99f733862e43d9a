"""The public ways to balance a game: in one call, or through its declared model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenhand.models.catalog import formulations
from evenhand.models.ratio import Ratio
from evenhand.problems.balance import BalanceProblem
from evenhand.problems.custom import OneParameter, TwoParameter
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game
from evenhand.problems.names import position
from evenhand.problems.posing import pose
from evenhand.problems.weights import Weights
from evenhand.results import BalanceResult
from evenhand.solvers.balancing import Job, prepared, solve_balance
from evenhand.solvers.interface import Settings


def balance(
    game: Game | ArrayLike,
    handicap: str | OneParameter | TwoParameter | None = None,
    *,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    objective: str | None = None,
    solver: str = "auto",
    refine: bool = True,
    options: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    verbose: bool = False,
) -> BalanceResult:
    """Find one handicap for each strategy that makes the target mix a Nash equilibrium.

    Args:
        game: A `Game`, or anything that `Game` takes.
        handicap: "multiplicative", "logistic", "additive", "lanchester", "hazard" or your own
            function. The default is chosen from the chart, and named in the notes.
        value: What every strategy should earn. The default is a symmetric game's even value, and
            any other game's mean payoff under the target weights.
        row_weights, col_weights: The target mix, in order or by name, at any scale. The default
            is even. A weight of 0 puts a strategy at the edge of being played.
        exponent: The exponent of Lanchester's law. The default is 2.
        symmetric: Whether both sides share one handicap a strategy. The default is to share
            where the chart and the targets allow it.
        objective: The declared model: "potential", "least-squares" or, for Hazard's LP,
            "worst-case". The default is the best that the solver takes.
        solver: Any of `list_solvers()`, or "auto". A named solver is never swapped for another.
        refine: Take the solver's answer to full precision by Newton steps. Without this it is
            returned as it is, with the status "inaccurate" if it fails the certificate.
        options: Handed to the named solver as they are.
        time_limit: The seconds that the solver may take.
        verbose: Let the solver print its log.

    Raises:
        InputError: An argument or a cell is wrong.
        NoSolutionError: No handicaps can balance the game.
        SolverError: The solver is missing, unsuited or failed.
    """
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    problem = _problem(game, handicap, value, row_weights, col_weights, exponent, symmetric)
    return _result(Job(problem, objective, settings))


def balance_model(
    game: Game | ArrayLike,
    handicap: str | OneParameter | TwoParameter | None = None,
    *,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    objective: str | None = None,
) -> "BalanceModel":
    """Declare the model that `balance` would solve. The arguments are those of `balance`."""
    problem = _problem(game, handicap, value, row_weights, col_weights, exponent, symmetric)
    return BalanceModel(problem, objective)


class BalanceModel:
    """A declared model that is not yet solved. Get one from `balance_model`."""

    def __init__(self, problem: BalanceProblem, objective: str | None) -> None:
        self._problem = problem
        self._formulation = formulations(problem.function, objective)[0]
        with np.errstate(all="ignore"):
            self._declared = self._formulation.declare(problem.played)

    def __repr__(self) -> str:
        return (
            f"<BalanceModel: {self._problem.function.name} handicaps, {self.objective} objective, "
            f"in {self.modeler}>"
        )

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, with all that has been added."""
        return self._declared.native

    @property
    def modeler(self) -> str:
        """The model's language: "cvxpy" or "pyomo"."""
        return self._formulation.language

    @property
    def objective(self) -> str:
        return self._formulation.objective

    def handicap(self, name: str, side: str | None = None) -> Any:
        """A strategy's handicap, in its own units, for use in constraints.

        This is a native expression, unless the handicaps are ratios. Those can be multiplied,
        divided and compared, and `.log` is the native expression of their logarithm.

        Args:
            name: The strategy.
            side: "row" or "col". Needed where the sides have separate handicaps of one name.
        """
        slot, weights = self._slot(name, side), self._problem.weights
        if weights[slot] == 0:
            raise InputError(
                f"{name} has weight 0, so it is not in the model: its handicap follows from the "
                "others. To constrain it, give it a small weight."
            )
        level = self._declared.level(int(np.count_nonzero(weights[:slot])))
        function = self._problem.function
        return Ratio(level) if function.ratio else function.unit * level

    def add(self, *constraints: Any) -> None:
        """Add constraints in the model's own language."""
        for constraint in constraints:
            if isinstance(constraint, list | tuple):
                self.add(*constraint)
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

        The status is "closest" if the added constraints forbid exact balance.
        """
        settings = Settings.checked(solver, options, time_limit, verbose, refine)
        return _result(Job(self._problem, self.objective, settings, self._declared))

    def _slot(self, name: str, side: str | None) -> int:
        problem, game = self._problem, self._problem.game
        if side is None:
            position(name, game.rows + game.cols, "strategy")
            if name in game.rows and name in game.cols and not problem.symmetric:
                raise InputError(f'{name} is a row and a column. Say side="row" or side="col".')
            side = "row" if name in game.rows else "col"
        if position(side, ("row", "col"), "side") == 0:
            return int(problem.row_slots[position(name, game.rows, "row")])
        return int(problem.col_slots[position(name, game.cols, "column")])


@np.errstate(all="ignore")
def _problem(game: Game | ArrayLike, *targets: Any) -> BalanceProblem:
    return prepared(pose(as_game(game), *targets))


@np.errstate(all="ignore")
def _result(job: Job) -> BalanceResult:
    problem, answer = job.problem, solve_balance(job)
    certificate = answer.certificate
    row_before, col_before = problem.expected(problem.payoffs(problem.unchanged))
    row_after, col_after = problem.expected(certificate.payoffs)
    return BalanceResult(
        status=answer.status,
        handicap=problem.function.name,
        symmetric=problem.symmetric,
        rows=problem.game.rows,
        cols=problem.game.cols,
        row_handicaps=answer.handicaps[problem.row_slots],
        col_handicaps=answer.handicaps[problem.col_slots],
        unchanged=problem.function.unchanged,
        payoffs=certificate.payoffs,
        value=problem.value,
        residual=certificate.residual,
        tolerance=certificate.tolerance,
        row_weights=problem.row_weights,
        col_weights=problem.col_weights,
        row_before=row_before,
        col_before=col_before,
        row_after=row_after,
        col_after=col_after,
        solver=answer.solver,
        objective=answer.objective,
        refined=answer.refined,
        sinkhorn_difference=answer.sinkhorn_difference,
        notes=problem.notes + answer.notes,
    )
