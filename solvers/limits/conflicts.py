"""Limits that contradict each other: a proof, and a smallest set of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import CellConstraint, Constraint, LinearConstraint
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.limits.differences import Differences
from evenhand.solvers.limits.projection import projected
from evenhand.solvers.solve import choose

_MOST_ROWS_TO_SHORTEN = 2000
_MOST_NODES = 200
_SECONDS_TO_SHORTEN = 3


def check_consistent(feasible: FeasibleSet[Knobs], log: StageLog) -> None:
    """Raise `NoSolutionError` if the linear constraints and budgets can't all hold."""
    if (multipliers := _proof(feasible, log)) is None:
        return
    found = _owners(feasible, multipliers)
    if len(found) > 2 and len(multipliers) <= _MOST_ROWS_TO_SHORTEN:
        fewer = _fewest(feasible, len(found), log)
        found = fewer if fewer and _proof(feasible.only(fewer), log) is not None else found
    needed = irreducible(found, lambda kept: _proof(feasible.only(kept), log) is not None)
    raise conflict(feasible, needed)


def irreducible(
    items: Sequence[Constraint], is_impossible: Callable[[list[Constraint]], bool]
) -> list[Constraint]:
    """Return an irreducible infeasible subset, by a deletion filter in ever smaller runs."""
    kept, run = list(items), max(len(items) // 2, 1)
    while run:
        first = 0
        while first < len(kept):
            rest = kept[:first] + kept[first + run :]
            if rest and is_impossible(rest):
                kept = rest
            else:
                first += run
        run //= 2
    return kept


def conflict(
    feasible: FeasibleSet[Knobs], items: Sequence[Constraint], scope: str = ""
) -> NoSolutionError:
    """Return the error that names these contradictory limits."""
    knobs = feasible.knobs
    at_fault = [knob for item in items if isinstance(item, LinearConstraint) for knob in item.terms]
    for item in items:
        if isinstance(item, CellConstraint):
            at_fault += [item.row_knob, item.col_knob]
    at_fault = sorted(set(at_fault))
    rows, cols = (
        [knobs.names[k] for k in at_fault if knobs.sides[k] != other] for other in ("col", "row")
    )
    texts = list(dict.fromkeys(item.text for item in items))
    message = f"These limits can't all hold{scope}: {listing(texts, 20)}. Loosen or remove one."
    if len(texts) == 1:
        message = f"This limit can't hold{scope}: {texts[0]}. Loosen or remove it."
    return NoSolutionError(message, rows, cols, texts)


def _proof(feasible: FeasibleSet[Knobs], log: StageLog) -> Floats | None:
    """Return checked Farkas multipliers, with which the rows sum to 0 ≤ a negative number."""
    polytope, bound = feasible.polytope, feasible.polytope.bound
    if not (bound < 0).any() or (y := _multipliers(feasible, log)) is None:
        return None
    cancels = np.abs(np.asarray(y @ polytope.sparse)).max() <= 1e-12
    is_proof = cancels and y @ bound < -LIMIT_TOLERANCE - 1e-12 * y @ np.abs(bound)
    return y if is_proof else None


def _multipliers(feasible: FeasibleSet[Knobs], log: StageLog) -> Floats | None:
    """Return candidate multipliers that sum to 1. The LP runs only if nothing quicker decides."""
    differences = Differences.of(feasible)
    if (cycle := differences.negative_cycle()).size:
        return np.bincount(cycle, minlength=len(feasible.polytope.bound)) / len(cycle)
    if differences.is_complete or projected(feasible, feasible.knobs.unchanged) is not None:
        return None
    from evenhand.models.conflict_cvxpy import CONFLICT, Proof

    model = Proof(feasible.polytope)
    options = {"dual_feasibility_tolerance": 1e-10}
    settings = Settings("highs", options, None, verbose=False, refine=False, log=log)
    choose(CONFLICT, "highs", ["cvxpy"]).solve(model.native, settings)
    return None if model.y.value is None else np.maximum(model.y.value, 0)


def _owners(feasible: FeasibleSet[Knobs], multipliers: Floats) -> list[Constraint]:
    return feasible.stating(multipliers > 1e-9)


def _fewest(feasible: FeasibleSet[Knobs], to_beat: int, log: StageLog) -> list[Constraint]:
    """Return the constraints of a shorter proof, if a quick MILP finds one. They are unchecked."""
    from evenhand.models.conflict_cvxpy import CONFLICT, ShortestProof

    model = ShortestProof(feasible.polytope, to_beat)
    options = {"mip_max_nodes": _MOST_NODES}
    settings = Settings("highs", options, _SECONDS_TO_SHORTEN, verbose=False, refine=False, log=log)
    with suppress(SolverError):  # The longer proof stands.
        choose(CONFLICT, "highs", ["cvxpy"]).solve(model.native, settings)
    return [] if model.y.value is None else _owners(feasible, model.y.value)
