"""The Nash LP as a model that takes constraints on either side's mix.

It is among the results since a solved duel hands one out.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.jobs.nash.result import NashResult
from evenhand.models.base import Language, flattened, languages
from evenhand.models.nash.base import PrimalDual
from evenhand.models.nash.specs import declare_open
from evenhand.problems.game import Game
from evenhand.problems.pickling import Cloudpickled
from evenhand.problems.play_constraints import PlayConstraint, both_sides
from evenhand.results.skill import skill_report
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.binding import binding_constraints
from evenhand.solvers.nash.certificate import ConstrainedEquilibrium
from evenhand.solvers.nash.constrained import solve_constrained
from evenhand.solvers.nash.solve import NashSolution, solve_nash


class NashModel(Cloudpickled):
    """A game's declared Nash LP. Get one from `nash_model` or `DuelResult.stage_model`.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[3, 0], [0, 1]], ["A", "B"], ["X", "Y"])
        >>> model = eh.nash_model(game, modeler="pyomo")
        >>> model
        <NashModel: 2 x 2 strategies, in pyomo>
        >>> model.add(model.row("A") >= model.row("B"))
        >>> result = model.solve()
        >>> round(result.value, 3), result.row_strategy.round(3).tolist()  # Without it: 0.75.
        (0.5, [0.5, 0.5])
        >>> round(model.col("Y").value, 3)
        1.0
    """

    def __init__(self, game: Game, language: Language) -> None:
        self._game, self._language = game, language
        self._declared = declare_open(game.payoffs, {"row": game.rows, "col": game.cols}, language)

    def __repr__(self) -> str:
        height, width = self._game.payoffs.shape
        return f"<NashModel: {height} x {width} strategies, in {self.modeler}>"

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, whose optimum is the game's value.

        Each constraint also gets a multiplier in the other side's guarantee. So read this again
        after you change a constraint or a parameter. After `solve`, its variables hold the answer.
        """
        return self._declared.native()

    @property
    def modeler(self) -> str:
        """The model's language, which is "cvxpy" or "pyomo"."""
        return self._language

    def row(self, name: str) -> Any:
        """How often the row player plays a strategy, for use in constraints.

        Args:
            name: One of the game's rows.

        Returns:
            A native expression of a share from 0 to 1.

        Raises:
            InputError: The name is unknown.
        """
        return self._declared.rates.rate("row", name)

    def col(self, name: str) -> Any:
        """How often the column player plays a strategy, for use in constraints.

        Args:
            name: One of the game's columns.

        Returns:
            A native expression of a share from 0 to 1.

        Raises:
            InputError: The name is unknown.
        """
        return self._declared.rates.rate("col", name)

    def add(self, *constraints: Any) -> None:
        """Add linear constraints, each on one side's mix. Both players know them.

        Args:
            constraints: Equalities and inequalities in the model's own language, or lists of them.

        Raises:
            InputError: One joins the two sides, is not linear, or uses a variable that is no play
                rate of this model. None is added then.
        """
        self._declared.add(flattened(constraints))

    def solve(
        self,
        solver: str = "auto",
        *,
        refine: bool = True,
        options: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> NashResult:
        """Solve a rescaled copy of the LP, and certify it by best responses within the constraints.

        Args:
            solver, refine, options, time_limit, verbose: As for `nash`.

        Returns:
            A `NashResult`, which lists the `constraints`, and those that are `binding`.

        Raises:
            InputError: An argument is wrong, or something that `add` would refuse was put on the
                native model.
            NoSolutionError: The constraints leave a side no mix.
            SolverError: The solver is missing, unsuited or failed.
        """
        settings = Settings.checked(solver, options, time_limit, verbose, refine)
        constraints = self._declared.constraints()
        # The plain simplex method declares no model, and refuses a language.
        allowed = languages(None if settings.solver == "simplex" else self._language)
        result, answer = solve_within(self._game, constraints, allowed, settings)
        self._declared.move_to(answer, result.value)
        return result

    def _add_plain(self, constraints: Sequence[PlayConstraint]) -> None:
        for one in (one for one in constraints if one.terms):
            total = sum(
                factor * self._declared.rates.rate(one.side, name) for name, factor in one.terms
            )
            if one.low == one.high:
                self.add(total == one.low)
                continue
            if one.low > -np.inf:
                self.add(total >= one.low)
            if one.high < np.inf:
                self.add(total <= one.high)


@np.errstate(all="ignore")
def solve_within(
    game: Game,
    constraints: Sequence[PlayConstraint],
    allowed: Sequence[Language],
    settings: Settings,
) -> tuple[NashResult, PrimalDual]:
    if constraints:
        sides = both_sides({"row": game.rows, "col": game.cols}, constraints)
        answer = solve_constrained(game.payoffs, sides, allowed, settings)
    else:
        answer = solve_nash(game.payoffs, allowed, settings)
    return nash_result(game, answer, constraints, settings), answer.equilibrium.primal_dual


def nash_result(
    game: Game,
    answer: NashSolution,
    constraints: Sequence[PlayConstraint],
    settings: Settings,
    **details: Any,
) -> NashResult:
    found = answer.equilibrium
    if constraints and isinstance(found, ConstrainedEquilibrium):
        details["binding"] = binding_constraints(game.payoffs, found, constraints)
    return NashResult(
        status="optimal" if found.holds else "inaccurate",
        rows=game.rows,
        cols=game.cols,
        value=found.value,
        row_strategy=found.x.copy(),
        col_strategy=found.y.copy(),
        gap=found.gap,
        solver=answer.solver,
        modeler=answer.language,
        refined=answer.refined,
        constraints=tuple(dict.fromkeys(map(str, constraints))),
        notes=(*game.notes, *answer.notes, *settings.notes),
        stages=settings.log.stages,
        skill=skill_report(game),
        _game=game,
        **details,
    )
