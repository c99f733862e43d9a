"""What is installed on this machine, and what each solver can solve here."""

from dataclasses import dataclass

from evenhand.models.balance.catalog import formulations
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import OneParameter
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Solver


@dataclass(frozen=True)
class SolverInfo:
    """One line of `evenhand solvers`.

    Attributes:
        name: What `solver=` calls it.
        installed: Whether it can be used at all.
        modelers: The languages through which it can be reached. Empty for a direct method.
        solves: "nash", "duel" and the handicap functions that it takes. "custom" is your own.
        note: What is missing, and how to get it.
    """

    name: str
    installed: bool
    modelers: tuple[str, ...]
    solves: tuple[str, ...]
    note: str


def list_solvers() -> list[SolverInfo]:
    """List the registered solvers, and the others that CVXPY or Pyomo has installed.

    Returns:
        A list of `SolverInfo`. It includes built-in solvers that are not installed.

    Example:
        >>> import evenhand as eh
        >>> solvers = {solver.name: solver for solver in eh.list_solvers()}
        >>> solvers["sinkhorn"].installed, solvers["sinkhorn"].solves
        (True, ('multiplicative',))
    """
    return [_info(solver) for solver in registry.known()]


def _info(solver: Solver) -> SolverInfo:
    usable = [backend for backend in solver.backends if backend.obstacle() is None]
    modelers = tuple(dict.fromkeys(backend.language for backend in usable))
    functions = [*(make() for make in BUILT_IN.values()), OneParameter(lambda a, d: a + d)]
    takes_lps = any("linear" in backend.kinds for backend in usable)
    solves = ["nash", "duel"] if takes_lps or solver.is_simplex or solver.nash_method else []
    solves += [
        function.name
        for function in functions
        if selection.has_method(solver, function)
        or solver.limited_method
        or any(selection.installed_backend(solver, model) for model in formulations(function))
    ]
    missing = [backend for backend in solver.backends if backend.language not in modelers]
    note = ""
    if missing and (not usable or registry.is_built_in(solver.name)):
        note = f"{missing[-1].obstacle()}. {missing[-1].how_to_get}"
    return SolverInfo(solver.name, registry.is_installed(solver), modelers, tuple(solves), note)
