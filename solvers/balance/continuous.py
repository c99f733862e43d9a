"""Balancing within limits: check them, choose a solver, and certify and explain its answer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evenhand.models.base import DeclaredBalance
from evenhand.models.catalog import default_objective, formulations
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Clock, Solver, failure
from evenhand.solvers.balance.certification import Found, verdict
from evenhand.solvers.balance.core.cost_scale import anchored, positive_costs
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.solution import (
    NEAR,
    OPEN_SOLVER,
    Answer,
    Job,
    by_any,
    skips_model,
    stopped,
)
from evenhand.solvers.balance.direct.sqp import descend, least_change, projected
from evenhand.solvers.balance.direct.starting_points import settled, slsqp, starts
from evenhand.solvers.balance.discrete.search import solve_integer
from evenhand.solvers.limits.conflicts import check_consistent

_ADDED_TOLERANCE = 1e-7


def solve_limited(job: Job, added: list[Rule], has_others: bool) -> Answer:
    """`added` are the user's linear constraints, and `has_others` says if there are more."""
    for rule in added:
        if np.isnan([rule.low, rule.high, *rule.terms.values()]).any():
            raise InputError(f"There is a NaN in {rule.text}. Give numbers.")
    rules = job.rules.plus([*added, *positive_costs(job.rules)])
    name = job.objective or default_objective(rules, job.settings.solver)
    best = formulations(job.problem.function, name)[0]
    objective = Objective(name, rules.knobs)
    check_consistent(rules)
    if rules.is_integer:
        if has_others:
            raise SolverError(
                "With steps or a limit on changes, added constraints must be linear in the "
                "handicaps alone. Rewrite them, or leave those limits out."
            )
        return verdict(objective, rules, solve_integer(objective, rules, job.settings))

    anchor, notes = anchored(rules, has_others)
    rules = replace(rules.plus(anchor), built_in=tuple(anchor))
    declared_rules = rules.only(
        [item for item in rules.items if all(item is not own for own in added)]
    )

    def by(solver: Solver) -> Answer:
        if solver.name in ("newton", "scipy") and not has_others:
            found = _solve_directly(job, objective, rules, solver.name)
        else:
            found = _solve_declared(job, objective, rules, declared_rules, solver, has_others)
        return verdict(objective, rules, replace(found, notes=(*notes, *found.notes)))

    if job.settings.solver != "auto":
        return by(registry.find(job.settings.solver))
    if has_others:
        return by(registry.find(OPEN_SOLVER[best.kind]))
    is_large = skips_model(job.problem.game.payoffs.size, job.objective, is_limited=True)
    return by_any(by, best, is_large)


def _solve_directly(job: Job, objective: Objective, rules: Rules, name: str) -> Found:
    clock, options = Clock(name, job.settings.time_limit), job.settings.options
    if name == "scipy" and objective.name == "potential":
        raise SolverError("scipy does not minimize the potential. Choose newton, or least-squares.")

    def run(start: Floats) -> Floats:
        try:
            method = slsqp if name == "scipy" else descend
            return method(objective, rules, start, clock, **options)
        except TypeError as error:
            raise failure(name, error, job.settings) from error

    return _best_of(job, objective, rules, name, run)


def _solve_declared(
    job: Job,
    objective: Objective,
    rules: Rules,
    declared_rules: Rules,
    solver: Solver,
    has_others: bool,
) -> Found:
    function, name = job.problem.function, solver.name
    if not solver.routes:
        raise SolverError(
            f"{name} solves no declared model, so it would drop the limits or added constraints. "
            "Leave the solver to auto, or name one that takes the model."
        )
    models = formulations(function, objective.name)
    formulation, route = selection.balance_route(
        solver, function, models[:1] if job.model else models
    )
    model = job.model or formulation.declare(job.problem)
    model.limit(declared_rules, is_limited=True)
    clock = Clock(name, job.settings.time_limit)

    def run(start: Floats) -> Floats:
        model.move_to(start)
        report = route.solve(
            name, model.native, replace(job.settings, time_limit=clock.seconds_left)
        )
        if not report.claims_optimal:
            clock.check()
        if not report.has_point or (has_others and not report.claims_optimal):
            raise stopped(name, report)
        return np.where(np.isnan(z := model.knobs()), start, z)

    if not has_others:
        return _best_of(job, objective, rules, name, run)

    def follow(z: Floats) -> None:
        with model.held_at(z) as native:
            route.solve(name, native, job.settings)

    return _solve_opaque(job, objective, rules, model, name, run, follow)


def _solve_opaque(
    job: Job,
    objective: Objective,
    rules: Rules,
    model: DeclaredBalance,
    name: str,
    run: Callable[[Floats], Floats],
    follow: Callable[[Floats], None],
) -> Found:
    """With constraints that only the model knows. `follow` moves the user's own variables."""
    clock = Clock(name, job.settings.time_limit)

    def allows(z: Floats) -> bool:
        model.move_to(z)
        return model.violation() <= _ADDED_TOLERANCE * job.problem.function.unit

    raw = run(starts(objective, rules, clock)[0])
    if not allows(raw) or rules.violation(raw) > _ADDED_TOLERANCE:
        raise SolverError(
            f"The answer of {name} breaks the added constraints or the limits. Try another solver, "
            "or tighten its tolerances."
        )
    # If the constraints that can't be read here do not bind, the refined answer meets them too.
    if job.settings.refine and (inside := projected(rules, raw)) is not None:
        refined = descend(objective, rules, inside, clock)
        if _moved_little(objective, raw, refined):
            for z in (settled(objective, rules, refined), refined):
                if not allows(z):
                    follow(z)
                if allows(z):
                    return Found(z, name, refined=True, notes=(_refined_note(name),))
            run(raw)
    note = (
        "Some added constraints are not linear in the handicaps alone. They hold, but that nothing "
        f"better meets them is the word of {name}."
    )
    raw = centred if allows(centred := least_change(rules, raw)) else raw
    return Found(raw, name, is_opaque=True, notes=(note,))


def _best_of(
    job: Job, objective: Objective, rules: Rules, name: str, run: Callable[[Floats], Floats]
) -> Found:
    """Run the solver from each start, refine what it finds, and keep the best."""
    clock = Clock(name, job.settings.time_limit)
    points, errors = [], []
    for start in starts(objective, rules, clock):
        try:
            raw = run(start)
            refine = job.settings.refine and name != "newton"
            points.append(_refined(objective, rules, raw, name, clock) if refine else raw)
        except SolverError as error:
            errors.append(error)
        if len(errors) > 1:
            break
        if points and (clock.has_run_out or objective.root_mean_square(points[-1]) < 1e-12):
            break
    if not points:
        raise errors[0]
    z = points[0]
    if len(points) > 1:
        z = min(points, key=lambda point: round(objective.value(point), 9))
    if not job.settings.refine:
        return Found(z, name, is_raw=True)
    notes = () if name == "newton" else (_refined_note(name),)
    return Found(settled(objective, rules, z), name, refined=bool(notes), notes=notes)


def _refined(objective: Objective, rules: Rules, raw: Floats, name: str, clock: Clock) -> Floats:
    inside = projected(rules, raw) if np.isfinite(raw).all() else None
    if inside is not None and _moved_little(
        objective, raw, z := descend(objective, rules, inside, clock)
    ):
        return z
    raise SolverError(
        f"{name} stopped far from the best handicaps within the limits. Try the solver newton, or "
        "--no-refine (refine=False) to see the raw answer."
    )


def _moved_little(objective: Objective, raw: Floats, refined: Floats) -> bool:
    if objective.name == "worst-case":  # Its optimum leaves most residuals free.
        return abs(objective.value(raw) - objective.value(refined)) <= NEAR
    change = objective.residuals(raw) - objective.residuals(refined)
    return bool(np.sqrt(objective.weights @ change**2) <= NEAR)


def _refined_note(name: str) -> str:
    return f"Newton steps refined the answer of {name}, within the limits."
