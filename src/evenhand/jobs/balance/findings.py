"""From a certified solution to its result, with what is found on the balanced chart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.jobs.balance.groups import group_reports
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.balance.verdicts import fit_report
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.discrete import WholeCosts, base_costs
from evenhand.problems.limits.elements import Elements
from evenhand.problems.messages import Detail, Finding, listing
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option
from evenhand.results import wording
from evenhand.results.earnings import Earnings
from evenhand.results.skill import skill_report
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.diagnostics.confounding import confounded_elements
from evenhand.solvers.balance.diagnostics.hard_counters import (
    MOST_COUNTERS,
    HardCounter,
    hard_counters,
)
from evenhand.solvers.balance.diagnostics.uniqueness import is_only_equilibrium


def balance_result(
    solution: Solution, feasible: BalanceLimits, limits: list[Limit], stages: tuple[Stage, ...]
) -> BalanceResult:
    """The result of a solution. `feasible` and `limits` are as the user stated them."""
    knobs, problem, certificate = solution.knobs, solution.knobs.problem, solution.certificate
    function, within = problem.function, problem.within or 0.0
    is_balanced = solution.status == "balanced" and not within
    row_before, col_before = problem.before
    row_after, col_after = (problem.value + leads for leads in certificate.leads)
    advantages = problem.advantages(*certificate.leads)
    mean_square = problem.weights @ (advantages / problem.scale) ** 2 / problem.weights.sum()
    is_off = certificate.misses[: problem.size] > within + 100 * certificate.tolerance
    too_strong, too_weak = _misses(problem, advantages, is_off)
    unique = is_only_equilibrium(problem, certificate) if is_balanced else None
    counters = hard_counters(problem, certificate.payoffs, is_balanced)
    findings = [_uniqueness_note(unique)] if is_balanced else []
    findings += _counters_notes(counters)
    report, notes = fit_report(problem), list(problem.notes)
    if report:  # Its screen is for the verdicts.
        findings = list(map(Detail, findings))
        notes = [Detail(x) if isinstance(x, Finding) else x for x in notes]
    confounded, relative = confounded_elements(feasible), knobs.relative_handicaps(solution.levels)
    findings += wording.confounding(confounded)
    read = [note for limit in limits if isinstance(limit, Elements) for note in limit.notes]
    return BalanceResult(
        status=solution.status,
        handicap=function.name,
        symmetric=problem.symmetric,
        rows=problem.game.rows,
        cols=problem.game.cols,
        row_handicaps=solution.slot_handicaps[problem.row_slots],
        col_handicaps=solution.slot_handicaps[problem.col_slots],
        unchanged=function.unchanged,
        payoffs=certificate.payoffs,
        value=problem.value,
        residual=certificate.residual,
        tolerance=certificate.tolerance,
        within=problem.within,
        total_change=knobs.total_change(solution.levels) * function.unit if within else None,
        row_weights=problem.row_weights,
        col_weights=problem.col_weights,
        row_before=row_before,
        col_before=col_before,
        row_after=row_after,
        col_after=col_after,
        rms=float(np.sqrt(mean_square)) * problem.scale,
        optimal=solution.is_proved_best or (is_balanced and solution.objective != OWN_OBJECTIVE),
        binding=solution.binding,
        too_strong=too_strong,
        too_weak=too_weak,
        elements=None if knobs.counts is None else _by_label(knobs, solution.handicaps.tolist()),
        row_relative_handicaps=None if relative is None else relative[problem.row_slots],
        col_relative_handicaps=None if relative is None else relative[problem.col_slots],
        confounded_elements=confounded,
        costs=_new_costs(solution, limits),
        unique=unique,
        hard_counters=counters,
        solver=solution.solver,
        stages=stages,
        bound=None if solution.bound is None else solution.bound * problem.scale,
        objective=solution.objective,
        modeler=solution.modeler,
        refined=solution.refined,
        sinkhorn_difference=solution.sinkhorn_difference,
        notes=(*notes, *read, *findings, *solution.notes),
        skill=skill_report(problem.game),
        fit=report,
        _problem=problem if report else None,
        _game=problem.game,
        _payoffs_before=problem.payoffs_before,
        _bounds=function.to_handicaps(np.array(feasible.box)),
        _earnings=Earnings(function.sure_win(problem.game), certificate.tolerance),
        _scale=problem.scale,
        _most_held=1.0 if knobs.counts is None else float(knobs.counts.sum(axis=1).max()),
    )


def as_asked(
    result: BalanceResult, confidence: float | None, by: str | None, verbose: bool
) -> BalanceResult:
    """Return the result with its verdicts at this confidence, and for each part of its log."""
    if result._problem is None or result.fit is None:
        if by is not None:
            raise InputError(f"{option('by')} needs a log of games, and a chart fitted to it.")
        return result
    report = result.fit
    if confidence is not None:
        report = fit_report(result._problem, float(confidence)) or report
    notes = list(result.notes)
    if report.tolerance >= 1:
        notes.append(
            f"The tolerance spans every win rate. For 2 points, give {option('within', '2%')}."
        )
    groups = None if by is None else group_reports(result._game, by, report.confidence, notes)
    return replace(
        result, fit=report, groups=groups, notes=tuple(notes), _problem=None, _is_whole=verbose
    )


def _misses(
    problem: BalanceProblem, advantages: Floats, is_off: Mask
) -> tuple[dict[str, float], dict[str, float]]:
    """Return by how much strategies are too strong, and too weak, each worst first."""
    slots = np.flatnonzero(is_off)
    labels = BalanceKnobs.of_strategies(problem).labels if slots.size else ()
    off = [(labels[slot], float(advantages[slot])) for slot in slots]
    return (
        {name: by for name, by in sorted(off, key=lambda one: -one[1]) if by > 0},
        {name: -by for name, by in sorted(off, key=lambda one: one[1]) if by < 0},
    )


def _new_costs(solution: Solution, limits: list[Limit]) -> dict[str, int] | None:
    for limit in limits:
        if isinstance(limit, WholeCosts):
            costs = base_costs(limit, solution.knobs) * solution.handicaps
            return _by_label(solution.knobs, map(round, costs.tolist()))
    return None


def _by_label(knobs: BalanceKnobs, amounts: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(knobs.labels, amounts, strict=True))


def _uniqueness_note(unique: bool | None) -> str:
    if unique:
        return "The target is the only equilibrium of the balanced chart."
    return (
        f"The target {'may be' if unique is None else 'is'} only one of several equilibria of the "
        "balanced chart, so a solver may leave out strategies that are worth playing. To see how "
        f"much each can be played, run nash on that chart with {option('ranges', True)}."
    )


def _counters_notes(counters: tuple[HardCounter, ...]) -> list[str]:
    def named(fixed: bool, most: int) -> str:
        chosen = [one for one in counters if one.fixed == fixed][:most]
        return listing((f"{one.row} against {one.col} ({one.payoff:.3g})" for one in chosen), most)

    notes = []
    if fixed := named(True, MOST_COUNTERS):
        notes.append(f"The hard counters that no handicap moves at all include {fixed}.")
    if cyclic := named(False, 5):
        notes.append(f"The worst hard counters that no balancing removes: {cyclic}.")
    return notes
