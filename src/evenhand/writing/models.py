"""The public way to hand a declared model to a solver outside Python."""

import os
import warnings
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from evenhand.jobs.balance.model import BalanceModel
from evenhand.jobs.edit.model import EditModel
from evenhand.jobs.nash.model import NashModel
from evenhand.models.balance.base import DeclaredBalance, farthest_offset
from evenhand.models.nash.specs import declare_nash
from evenhand.models.translate.names import EntryNames
from evenhand.problems.balance.knobs import BalanceLimits, has_limits
from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.game import Game
from evenhand.problems.options import option, option_name
from evenhand.problems.provenance import inputs_of
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.core.cost_scale import held_mean, positive_costs
from evenhand.solvers.balance.core.objectives import WorstCaseObjective
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.writing.files import check_output, check_place, drafting, save

FORMATS = (".lp", ".mps", ".nl")
_MOST_TABLE_ENTRIES = 1_000_000
# The variables and constraints of the balancing models that have an entry for each strategy, and
# those that have one for each knob. In Pyomo some are in the block `limits`.
_BY_STRATEGY = (
    *("x", "p", "residuals", "at_least", "at_most", "no_negative_cost", "levels", "limits_levels"),
    *("w", "lowest_rate", "highest_rate", "earn_value"),
)
_BY_KNOB = (
    *("z", "size", "limits_size", "up", "down", "changes"),
    *("steps", "on_grid", "changed", "picked_level", "one_pick"),
)
_TITLES = {BalanceModel: "balance", EditModel: "Cell edits", NashModel: "Nash LP"}

Writable: TypeAlias = BalanceModel | EditModel | NashModel | Game
_Entries: TypeAlias = list[tuple[str, ...]]


def write_model(
    model: BalanceModel | EditModel | NashModel | Game, path: str | os.PathLike[str]
) -> None:
    """Write a model with its limits and added constraints, or a game's Nash LP.

    Variables and constraints are named after the strategies. An NL file holds no names, so it gets
    a .col and a .row file beside it.

    Args:
        model: From `balance_model`, `edit_model` or `nash_model`, or a `Game`.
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
        +1 row_v
        ...
    """
    import cvxpy as cp

    from evenhand.models.translate.cvxpy_to_pyomo import translated
    from evenhand.models.translate.files import as_files

    path, inputs = Path(path), inputs_of(_game_of(model))
    check_output(path, FORMATS, inputs)
    native, names = _native_and_names(model)
    if isinstance(native, cp.Problem):
        native = translated(native, _TITLES[type(model)])
    with drafting(path):
        texts = as_files(native, path.suffix.lower(), names)
    files = {path: texts.pop(path.suffix.lower())}
    for suffix, text in texts.items():
        beside = path.with_suffix(suffix)
        check_place(beside, inputs, str(beside))
        files[beside] = text
    for file, text in files.items():
        save(text, file, str(file))


def notes_on(model: Any) -> tuple[str, ...]:
    """Return what was guessed in reading and posing a model's game."""
    posed = getattr(model, "_problem", None) or getattr(model, "_game", model)
    return tuple(posed.notes)


def _game_of(model: Writable) -> Game:
    if isinstance(model, BalanceModel | EditModel):
        return model._problem.game
    if not isinstance(model, NashModel | Game):
        raise InputError(
            f"A {type(model).__name__} is no model. Give one from balance_model(), edit_model() "
            "or nash_model(), or a Game."
        )
    return model._game if isinstance(model, NashModel) else model


def _native_and_names(model: Writable) -> tuple[Any, EntryNames]:
    """Return the model to write, in either language, and what each of its entries is about."""
    if isinstance(model, BalanceModel):
        if model._feasible.is_integer:
            return _integer_model(model)
        declared, feasible = _as_solved(model._declared, model._feasible)
        return declared.native, _balancing_names(feasible) | _band_names(model)
    if isinstance(model, EditModel):
        if model._problem.unique:
            warnings.warn(
                "The file makes the target an equilibrium, but perhaps not the only one: "
                f"{option_name('unique')} breaks ties in further solves.",
                stacklevel=3,
            )
        return model.native, model._open.entry_names()
    game = _game_of(model)
    rows, cols = _each(game.rows), _each(game.cols)
    if isinstance(model, NashModel):
        names = {"x": rows, "y": cols, "secures": cols, "concedes": rows}
        return model.native, names | {"game_secures": cols, "game_concedes": rows}
    # It is not rescaled, so its optimum is the game's value.
    native = declare_nash(game.payoffs[None], "pyomo", with_dual=False).native
    return native, {"row_x": rows, "row_guarantee": cols}


def _each(names: Iterable[str]) -> _Entries:
    return [(name,) for name in names]


def _balancing_names(feasible: BalanceLimits) -> dict[str, _Entries]:
    knobs, polytope = feasible.knobs, feasible.polytope
    limits = []  # Each is named after its knobs, if it has only one or two.
    for row in range(len(polytope.bound)):
        terms = polytope.terms(row)
        words = list(dict.fromkeys(knobs.labels[column % knobs.size] for column in terms))
        if len(terms) == 1 and not polytope.equal[row]:
            words.append("most" if max(terms.values()) > 0 else "least")
        limits.append(tuple(words) if 0 < len(words) <= 2 else (str(row),))
    return {
        **dict.fromkeys(_BY_STRATEGY, _each(knobs.problem.names)),
        **dict.fromkeys(_BY_KNOB, _each(knobs.labels)),
        "limits": list(compress(limits, polytope.open)),
        "equal_limits": list(compress(limits, polytope.equal)),
        "limits_linear": limits,
    }


def _band_names(model: BalanceModel) -> dict[str, _Entries]:
    if model._band is None:
        return {}
    strategies, is_unplayed = _each(model._problem.names), model._band.is_unplayed
    return {
        "played_earn_value": list(compress(strategies, ~is_unplayed)),
        "unplayed_earn_no_more": list(compress(strategies, is_unplayed)),
    }


@np.errstate(all="ignore")
def _integer_model(model: BalanceModel) -> tuple[Any, EntryNames]:
    """Return the MILP, if it is exact. Its optimum is the largest residual in payoffs."""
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

    native = IntegerModel(replace(program, unit=1 / knobs.problem.scale)).native
    names, domain = _balancing_names(program.feasible), program.domain
    for name, ends in (("lowest", domain.low), ("highest", domain.high)):
        names[name] = _each(compress(knobs.labels, np.isfinite(ends)))
    if domain.levels is not None:
        by_knob = zip(knobs.labels, domain.levels, strict=True)
        names["pick"] = [(knob, f"{level:zg}") for knob, levels in by_knob for level in levels]
    return native, names


@np.errstate(all="ignore")
def _as_solved(
    declared: DeclaredBalance, feasible: BalanceLimits
) -> tuple[DeclaredBalance, BalanceLimits]:
    """Return the model as a solver gets it, and its limits: also that costs keep sign and mean."""
    added, has_opaque = declared.added()
    if declared.w is not None:  # The model for a band is solved as it is declared.
        return declared, feasible
    is_own, within = declared.has_own_objective, declared.problem.within
    if not (has_limits(feasible) or added or has_opaque or is_own or within):
        return declared, feasible
    floored = feasible.plus(positive_costs(feasible.knobs))
    mean = [] if within else held_mean(floored.plus(added), has_opaque or is_own)[0]
    far = np.inf if is_own else farthest_offset(floored.plus(added))
    twin = copy(declared)  # The user's model stays as it is.
    if twin.language == "pyomo":
        twin.native = twin.native.clone()
    limits = floored.plus(mean)
    twin.limit(limits, is_limited=True, far=far)
    return twin, limits
