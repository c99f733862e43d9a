"""Explain: add to a certified solution what a designer needs in order to trust it."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from traceback import walk_stack

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import MonotonicityWarning
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.certificate import LEVEL_TOLERANCE
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Binding, Solution
from evenhand.solvers.balance.diagnostics.binding import binding_limits, tight_limits

_OWN_FRAMES = ("evenhand.", "contextlib", "numpy.")


def explain(posed: PosedProblem, solution: Solution) -> None:
    """Add the binding limits, and notes on reversed slopes and on ill-determined handicaps."""
    problem = posed.problem
    if solution.status == "closest":
        solution.binding = _binding(posed, solution)
    if problem.function.watches_slopes:
        _probe_slopes(problem, problem.function.to_levels(solution.slot_handicaps))
    if warning := problem.function.reversal_warning():
        solution.notes.append(warning)
    if solution.status == "balanced" and solution.certificate.level_noise > LEVEL_TOLERANCE:
        solution.notes.append(
            "The payoffs barely depend on some handicaps, so quite different ones would balance "
            "this game as well as floating point can tell."
        )


def _binding(posed: PosedProblem, solution: Solution) -> tuple[Binding, ...]:
    is_unverified = posed.needs_model and not solution.refined
    if solution.is_cut_short or is_unverified:  # Multipliers are known only at an optimum.
        return tight_limits(posed.feasible, solution.levels)
    seconds = posed.settings.seconds_left(for_solving=False)
    return binding_limits(posed.objective, posed.feasible, solution.levels, seconds)


@contextmanager
def warning_of_reversals(problem: BalanceProblem) -> Iterator[None]:
    """Warn of a user's function that is not monotone, whether or not the solve succeeds."""
    try:
        if problem.function.watches_slopes:
            _probe_slopes(problem, problem.start)
        yield
    finally:
        if warning := problem.function.reversal_warning():
            warnings.warn(warning, MonotonicityWarning, stacklevel=_level_of_caller())


def _level_of_caller() -> int:
    """Return the `stacklevel` at which a warning points at the user's own code."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe(1)))
    return 1 + len(list(takewhile(lambda name: name.startswith(_OWN_FRAMES), modules)))


def _probe_slopes(problem: BalanceProblem, levels: Floats) -> None:
    """Call `slopes` between the start and `levels`, since a declared model never does."""
    for share in np.linspace(0, 1, 9):
        between = problem.start + share * (levels - problem.start)
        problem.slopes(between, problem.payoffs(between))
