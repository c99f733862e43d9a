"""The public way to hand a declared model to a solver outside Python."""

import os
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.jobs.balance.model import BalanceModel
from evenhand.jobs.nash.model import NashModel
from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.normalization import farthest_offset
from evenhand.models.nash.specs import declare_nash
from evenhand.problems.balance.knobs import BalanceLimits, has_limits
from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.game import Game
from evenhand.problems.options import option
from evenhand.problems.provenance import inputs_of
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.core.cost_scale import held_mean, positive_costs
from evenhand.solvers.balance.core.objectives import WorstCaseObjective
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.writing.files import check_output, drafting, save

FORMATS = (".lp", ".mps", ".nl")
_MOST_TABLE_ENTRIES = 1_000_000


def write_model(model: BalanceModel | NashModel | Game, path: str | os.PathLike[str]) -> None:
    """Write a model with its limits and added constraints, or a game's Nash LP.

    Args:
        model: From `balance_model` or `nash_model`, or a `Game`.
        path: The file, whose extension picks the format. .lp and .mps hold linear and quadratic
            models, and .nl holds any. With integer limits, the model must be linear.

    Raises:
        InputError: The format can't hold the model, or the file can't be written.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> eh.write_model(eh.Game([[3, -1], [-2, 1]]), "nash.lp")
        >>> print(Path("nash.lp").read_text())
        \\* Source Pyomo model name=Nash LP *\\
        max
        objective:
        +1 row_v(0)
        ...
    """
    from evenhand.models.translate.files import as_text

    path = Path(path)
    game = model._problem.game if isinstance(model, BalanceModel) else model
    check_output(path, FORMATS, inputs_of(game._game if isinstance(game, NashModel) else game))
    with drafting(path):
        text = as_text(_in_pyomo(model), path.suffix[1:].lower())
    save(text, path, str(path))


def notes_on(model: Any) -> tuple[str, ...]:
    """What was guessed in reading and posing a model's game."""
    posed = getattr(model, "_problem", None) or getattr(model, "_game", model)
    return tuple(posed.notes)


def _in_pyomo(model: BalanceModel | NashModel | Game) -> Any:
    if isinstance(model, NashModel):
        return model.native if model.modeler == "pyomo" else _maximizing(model.native)
    if isinstance(model, Game):  # It is not rescaled, so its optimum is the game's value.
        return declare_nash(model.payoffs[None], "pyomo", with_dual=False).native
    if not isinstance(model, BalanceModel):
        raise InputError(
            f"A {type(model).__name__} is no model. Give one from balance_model() or "
            "nash_model(), or a Game."
        )
    if model._feasible.is_integer:
        return _integer_model(model)
    declared = _as_solved(model._declared, model._feasible)
    if declared.language == "pyomo":
        return declared.native
    from evenhand.models.translate.cvxpy_to_pyomo import translated

    return translated(declared.native)


def _maximizing(problem: Any) -> Any:
    from evenhand.models.translate.cvxpy_to_pyomo import translated

    return translated(problem, "Nash LP")


@np.errstate(all="ignore")
def _integer_model(model: BalanceModel) -> Any:
    """Only an exact one is written, and its optimum is the largest residual in payoffs."""
    added, has_opaque = model._declared.added()
    knobs = model._feasible.knobs
    feasible = model._feasible.plus([*added, *positive_costs(knobs)])
    obstacle = formulation.obstacle_to_exactness(feasible, _MOST_TABLE_ENTRIES)
    if has_opaque:
        obstacle = "an added constraint is not linear in the handicaps alone. Rewrite it"
    if model.objective != WorstCaseObjective.name:
        mend = option("objective", WorstCaseObjective.name)
        obstacle = f"the {model.objective} objective is not linear. Give {mend}"
    if obstacle:
        raise InputError(
            "Steps, whole costs and a limit on changes are written only as an exact MILP. There "
            f"is none here, since {obstacle}."
        )
    program = formulation.exact(WorstCaseObjective(knobs), feasible, [])
    if program.domain.is_empty:
        raise NoSolutionError("The limits leave some handicap no step to take. Loosen its bounds.")
    check_consistent(feasible, StageLog())
    from evenhand.models.integer.milp import IntegerModel
    from evenhand.models.translate.cvxpy_to_pyomo import translated

    return translated(IntegerModel(replace(program, unit=1 / knobs.problem.scale)).native)


@np.errstate(all="ignore")
def _as_solved(declared: DeclaredBalance, feasible: BalanceLimits) -> DeclaredBalance:
    """Within limits, a solver is also told to keep costs above 0, and to hold their mean."""
    added, has_opaque = declared.added()
    if declared.w is not None:  # The model for a band is solved as it is declared.
        return declared
    is_own = declared.has_own_objective
    if not (has_limits(feasible) or added or has_opaque or is_own):
        return declared
    floored = feasible.plus(positive_costs(feasible.knobs))
    mean, _ = held_mean(floored.plus(added), has_opaque or is_own)
    far = np.inf if is_own else farthest_offset(floored.plus(added))
    twin = copy(declared)  # The user's model stays as it is.
    if twin.language == "pyomo":
        twin.native = twin.native.clone()
    twin.limit(floored.plus(mean), is_limited=True, far=far)
    return twin
