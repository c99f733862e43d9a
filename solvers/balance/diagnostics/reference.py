"""The second check of multiplicative handicaps: a plain Sinkhorn must find the same payoffs."""

import numpy as np

from evenhand.problems.messages import Detail
from evenhand.solvers.balance.core.certificate import LEVEL_TOLERANCE
from evenhand.solvers.balance.core.objectives import PotentialObjective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct import sinkhorn

SINKHORN_TOLERANCE = 10 * LEVEL_TOLERANCE
_NO_SECOND_CHECK = "so the answer rests on its certificate alone."


def agrees_with_sinkhorn(posed: PosedProblem, solution: Solution) -> bool:
    """Return whether it agrees, or there is no reference. Record the difference and a note."""
    played, slots = posed.problem.played, posed.problem.weights > 0
    box, kind = None, ""
    if posed.is_limited and solution.status != "balanced":
        if solution.is_cut_short:
            return True  # Nothing is claimed that it could check.
        if not _is_clipped_sinkhorns_problem(posed):
            solution.notes.append(
                Detail(f"No reference Sinkhorn solves this problem, {_NO_SECOND_CHECK}")
            )
            return True
        box, kind = np.array(posed.feasible.box)[:, slots], ", within the same bounds,"
    levels = np.log(solution.slot_handicaps[slots])
    difference = solution.sinkhorn_difference = sinkhorn.difference(played, levels, box)
    if difference is None:
        sweeps = sinkhorn.budget(played)
        solution.notes.append(
            f"The reference Sinkhorn did not converge within {sweeps:,} sweeps, {_NO_SECOND_CHECK}"
        )
        return True
    solution.notes.append(
        Detail(
            f"The reference Sinkhorn's handicaps{kind} differ from these by {difference:.2g}, "
            "relative."
        )
    )
    noise = 8 * solution.certificate.level_noise
    return difference <= max(SINKHORN_TOLERANCE, 10 * posed.accuracy) + noise


def _is_clipped_sinkhorns_problem(posed: PosedProblem) -> bool:
    """Return whether the problem is the potential within bounds and locks alone."""
    problem, feasible = posed.problem, posed.feasible
    if posed.needs_model or not isinstance(posed.objective, PotentialObjective):
        return False
    # The model pins the offset of a block whose two sides' weights differ, and Sinkhorn does not.
    surplus = np.bincount(
        problem.blocks, problem.by_slot(problem.row_weights, -problem.col_weights)
    )
    return feasible.is_box and feasible.knobs.counts is None and np.abs(surplus).max() < 1e-12
