"""The least total change, where cells may take any payoff within their bounds."""

from dataclasses import replace

import numpy as np
from cvxpy import OPTIMAL_INACCURATE

from evenhand.models.edit.compact import CompactEdit, CompactGentlestEdit
from evenhand.models.edit.least_edit import LeastEdit, multipliers
from evenhand.models.edit.program import EditProgram
from evenhand.problems.errors import SolverError
from evenhand.problems.game import extremes
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.edit.certificate import Edit, cell_slopes, lower_bound
from evenhand.solvers.edit.cleaning import cleaned, try_to_solve
from evenhand.solvers.edit.running import EditDeclaration, EditSolver
from evenhand.solvers.edit.ties import without_ties
from evenhand.solvers.solve import choose

GAP = 1e-6  # An edit is optimal if its cost is within this share of the bound.
# The gentlest edit may need room under its cutoff: for rounding, or for an interior-point solver.
_CUTOFF_SLACKS = (0, 1e-11, GAP / 10)
_NO_REDUCED_COST = 1e-4  # As a share of the cell's price. Erring upwards costs only time.


def least_change(solver: EditSolver) -> tuple[Edit, float]:
    """Return the least edit, and a lower bound on the cost of any."""
    problem, program = solver.problem, solver.program
    model, run = solver.solve(program)
    if run.is_infeasible:
        raise solver.impossible()
    if not run.has_point or (changes := cleaned(solver, program, model.changes())) is None:
        raise solver.uncertified()
    cost = program.cost(changes)
    bound, duals = proved_bound(solver, model, cost)
    face = program if duals is None else _optimal_face(program, duals)
    if problem.margin and not problem.is_margin_stated and not program.is_played.all():
        # A margin that the user did not ask for must not raise the bound.
        bound, _ = _reference_bound(solver, replace(program, margin=0), cost)
    if changes.any():
        changes = _gentlest(solver, face, changes)
    if problem.unique and not solver.certified(changes).unique:
        changes = without_ties(solver, changes)
    return solver.certified(changes), bound * program.price_unit * program.unit


def proved_bound(
    solver: EditSolver, model: LeastEdit | CompactEdit, cost: float, gap: float = GAP
) -> tuple[float, Floats | None]:
    """Return a lower bound on the solved model's cost, and multipliers if they prove `cost`."""
    program, bound, duals = model.program, 0.0, None
    if solver.route.backend.gives_duals and not solver.added:
        duals = multipliers(program, model.constraints)
        bound = lower_bound(program, duals, cost)
    if not bound >= cost * (1 - gap / 2):
        bound, duals = _reference_bound(solver, program, cost)
    return bound, duals if bound >= cost * (1 - gap / 2) else None


def _reference_bound(
    solver: EditSolver, program: EditProgram, cost: float
) -> tuple[float, Floats | None]:
    """Return a bound and its multipliers from auto's solver, without any options of the user's.

    Any multipliers give a bound, so it may lend them. With added constraints the bound is its own.
    """
    spec, asked = solver.route.spec, solver.settings
    settings = Settings("auto", {}, asked.time_limit, False, False, start=asked.start)
    try:
        route = choose(spec, "auto") if spec.kind != "quadratic" else solver.route
        model, run = EditSolver(solver.problem, route, settings, solver.added).solve(program)
    except SolverError:
        return 0.0, None
    if spec.is_integer:
        return run.bound or 0.0, None
    if not run.claims_optimal or model.native.status == OPTIMAL_INACCURATE:
        return 0.0, None
    if solver.added:
        return float(model.native.value), None
    duals = multipliers(program, model.constraints)
    return lower_bound(program, duals, cost), duals


def _optimal_face(program: EditProgram, duals: Floats) -> EditProgram:
    """Return the program within bounds that every least edit meets, by reduced-cost fixing."""
    slopes = cell_slopes(program, duals) / program.prices
    to_raise, to_lower = 1 + slopes, 1 - slopes  # The reduced costs.
    low, high, nearest = program.low, program.high, program.A.clip(program.low, program.high)
    must_rise = (to_raise < -_NO_REDUCED_COST) & np.isfinite(high)
    must_fall = (to_lower < -_NO_REDUCED_COST) & np.isfinite(low)
    return replace(
        program,
        low=np.select([must_rise, to_lower > _NO_REDUCED_COST], [high, nearest], low),
        high=np.select([must_fall, to_raise > _NO_REDUCED_COST], [low, nearest], high),
    )


def _gentlest(solver: EditSolver, face: EditProgram, changes: Floats) -> Floats:
    """Choose among the edits that cost no more than this one, which all lie within `face`.

    First comes no negative cell in a chart that has none, then the least largest change, and then
    no cell beyond today's lowest and highest.
    """
    program, (lowest, highest) = solver.program, extremes(solver.problem.game)
    cost = program.cost(changes)

    def as_cheap(model: EditDeclaration) -> Floats | None:
        found = try_to_solve(solver, model)
        return None if found is None or program.cost(found) > cost * (1 + GAP / 2) else found

    if lowest >= 0 and (floored := face.within(*program.nearest_range(0, np.inf))):
        found = changes if solver.chart(changes).min() >= 0 else as_cheap(solver.declare(floored))
        if found is not None:
            face, changes = floored, found
    for slack in _CUTOFF_SLACKS:
        gentlest = replace(face, minimizes_largest=True, cutoff=cost * (1 + slack))
        if solver.is_compact(gentlest):
            found = as_cheap(CompactGentlestEdit(gentlest, float(np.abs(changes).max())))
        else:
            found = as_cheap(solver.declare(gentlest))
        if found is not None:
            changes = found
            break
    else:
        solver.settings.notes.append(
            f"{solver.route.solver} did not get to the edit of this cost whose largest change is "
            "least."
        )
    cells, largest = solver.chart(changes), np.abs(changes).max()
    if lowest <= cells.min() and cells.max() <= highest:
        return changes
    low, high = program.nearest_range(lowest, highest)
    in_range = face.within(low.clip(min=program.A - largest), high.clip(max=program.A + largest))
    found = as_cheap(solver.declare(in_range)) if in_range else None
    return changes if found is None else found
