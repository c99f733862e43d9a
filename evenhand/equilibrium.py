"""The public way to solve a game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenhand.models.declared import languages
from evenhand.problems.game import Game, as_game
from evenhand.results import NashResult
from evenhand.solvers.equilibrium import solve_nash
from evenhand.solvers.interface import Settings


def nash(
    game: Game | ArrayLike,
    *,
    solver: str = "auto",
    modeler: str | None = None,
    refine: bool = True,
    options: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    verbose: bool = False,
) -> NashResult:
    """Find the value of a game, and an optimal mix for each side.

    Args:
        game: A `Game`, or anything that `Game` takes.
        solver: Any LP solver of `list_solvers()`. "auto" is HiGHS.
        modeler: "cvxpy" or "pyomo". The default is the first that reaches the solver.
        refine: Mend an answer that fails the certificate. Without this it is returned as it is,
            with the status "inaccurate".
        options: Handed to the named solver as they are.
        time_limit: The seconds that the solver may take.
        verbose: Let the solver print its log.

    Raises:
        InputError: An argument is wrong.
        SolverError: The solver is missing, unsuited or failed.
    """
    game = as_game(game)
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    with np.errstate(all="ignore"):
        answer = solve_nash(game.payoffs, languages(modeler), settings)
    found = answer.equilibrium
    return NashResult(
        status="optimal" if found.holds else "inaccurate",
        rows=game.rows,
        cols=game.cols,
        value=found.value,
        row_strategy=found.x,
        col_strategy=found.y,
        gap=found.gap,
        solver=answer.solver,
        modeler=answer.language,
        refined=answer.refined,
        notes=game.notes + answer.notes,
        _game=game,
    )
