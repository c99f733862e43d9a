"""Every decision that `solver="auto"` makes. A solver that the user names is never swapped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.models.balance.catalog import Formulation
from evenhand.models.base import KINDS, Kind, Language, ModelSpec
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection

# The first that can take the model, in a language that is allowed.
_OPEN_SOLVERS: dict[Kind, tuple[str, ...]] = {
    "linear": ("highs",),
    "quadratic": ("clarabel", "ipopt", "highs"),
    "exponential": ("clarabel",),
    "nonlinear": ("ipopt",),
}
# Beyond this many cells, building a balancing model takes longer than Newton's whole solve.
_MOST_DECLARED_CELLS = 10_000
# Beyond this many, IPOPT is several times as quick as Clarabel on the potential.
_MOST_CONIC_CELLS = 500
# Additive handicaps in steps are an exact MILP, which HiGHS proves where the search can't.
_MOST_EXACT_MILP_CELLS, _LEAST_EXACT_MILP_SECONDS = 1_000, 5.0
# PIQP's time on a Nash LP grows with the cube of the rows, and HiGHS's with the strategies that are
# played. So PIQP gets games of this many strategies a side, unless they are sparse or far too tall.
_LEAST_PIQP_STRATEGIES, _LEAST_PIQP_DENSITY, _MOST_PIQP_ROWS_A_COLUMN = 100, 0.1, 3
# PIQP can't be stopped. For each rows² × columns, a time limit must allow several times its need.
_PIQP_SECONDS = 4e-9
_MOST_EXACT_STRATEGIES = 30
# Beyond this sum of hit points, a duel's declared LPs give way to the batched simplex.
_MOST_DECLARED_HIT_POINTS = 24
# The MILP rarely beats the search, so most of the time is left for the proof.
_MOST_MILP_SECONDS = 1.5
_MILP_SHARE = 0.45  # Of the time left.
# The proof gets this share of the time first. Where that is enough, no MILP could help.
SHARE_BEFORE_MILP = 0.3

SEARCH = "search"  # Our own search under integer limits.
INTERIOR = "interior"  # Our own interior-point method for games. It can't be asked for by name.
SLSQP = "scipy"  # The direct method for a band of play rates, and for a tolerance.
ROSTER_DUELS = "simplex"  # A roster has too many duels to declare their LPs.


@dataclass(frozen=True)
class Choice:
    """The solver to run, and the one that takes over if it fails."""

    solver: str
    fallback: str | None = None
    notes: tuple[str, ...] = ()
    reserves: tuple[str, ...] = ()  # They take over in turn, if the fallback fails too.

    @classmethod
    def in_turn(cls, *solvers: str, notes: tuple[str, ...] = ()) -> "Choice":
        return cls(solvers[0], solvers[1] if len(solvers) > 1 else None, notes, solvers[2:])

    def after(self, error: SolverError) -> "Choice":
        """Return the fallback, with a note. Raise `error` if there is none, or no time is left."""
        if self.fallback is None or isinstance(error, TimeLimitError):
            raise error
        cause = str(error).split(". ")[0].rstrip(".")
        note = f"Used {self.fallback}, after this: {cause}."
        return Choice.in_turn(self.fallback, *self.reserves, notes=(*self.notes, note))


def open_solver(spec: ModelSpec, languages: Sequence[Language]) -> str:
    """Return the solver for a model that has no rule of its own."""
    if spec.kind == "exponential" and "cvxpy" not in languages:  # Pyomo has no cones.
        return _OPEN_SOLVERS["nonlinear"][0]
    return _OPEN_SOLVERS[spec.kind][0]


def for_model(
    name: str, spec: ModelSpec, languages: Sequence[Language], fallback: str | None = None
) -> Choice:
    """Return the usual solver for the model's kind, with a direct method in reserve if given."""
    return Choice(open_solver(spec, languages), fallback) if name == "auto" else Choice(name)


def for_nash(
    a: Floats, languages: Sequence[Language], time_limit: float | None, prefers_vertex: bool
) -> Choice:
    """Return the solvers that "auto" tries in turn on a game. Exact arithmetic is the last."""
    if not prefers_vertex and _suits_piqp(a, languages, time_limit):
        return Choice.in_turn("piqp", INTERIOR, "highs", "simplex")
    if is_slow_exactly(a):
        return Choice.in_turn("highs", INTERIOR, "simplex")
    return Choice.in_turn("highs", "simplex")


def is_slow_exactly(a: Floats) -> bool:
    """Whether exact arithmetic can take over a second on this game."""
    return bool(min(a.shape) > _MOST_EXACT_STRATEGIES)


def _suits_piqp(a: Floats, languages: Sequence[Language], time_limit: float | None) -> bool:
    """Whether the game is large and dense, and has no saddle point."""
    rows, cols = a.shape
    maximin, minimax = a.min(axis=1).max(), a.max(axis=0).min()
    return bool(
        "cvxpy" in languages
        and min(rows, cols) >= _LEAST_PIQP_STRATEGIES
        and rows <= _MOST_PIQP_ROWS_A_COLUMN * cols
        and maximin < minimax
        and np.mean(a != maximin) >= _LEAST_PIQP_DENSITY  # The LP's cells are less the maximin.
        and (time_limit is None or time_limit >= _PIQP_SECONDS * rows**2 * cols)
        and registry.is_installed(registry.find("piqp"))
    )


def for_balance(
    name: str,
    models: Sequence[Formulation],
    cells: int,
    *,
    asks_for_model: bool,
    needs_model: bool = False,
    has_time_limit: bool = False,
    feasible: BalanceLimits | None = None,
    direct: str = "newton",
) -> Choice:
    """Return an open solver for the first model's objective if that is quick, or else `direct`.

    `asks_for_model` is for a user who has said how to declare it. `needs_model` is for constraints
    or an objective that no direct method can read. A time limit goes to Newton, which always has a
    point: nothing interrupts the building of a model, and a solver that is stopped may have none.
    """
    if name != "auto":
        return Choice(name)
    if (cells > _MOST_DECLARED_CELLS or has_time_limit) and not (asks_for_model or needs_model):
        return Choice(direct)
    models = [model for model in models if model.objective == models[0].objective]
    kind = min((model.kind for model in models), key=KINDS.index)
    wanted = _OPEN_SOLVERS[kind]
    # IPOPT can stall where elements overlap, and what a user has added may not be smooth.
    is_coupled = feasible is not None and (feasible.knobs.counts is not None or not feasible.is_box)
    is_plain = not (is_coupled or needs_model)
    prefers_ipopt = kind == "exponential" and cells > _MOST_CONIC_CELLS and is_plain
    for solver in ("ipopt", *wanted) if prefers_ipopt else wanted:
        if any(selection.installed_backend(registry.find(solver), model) for model in models):
            return Choice(solver, fallback=None if needs_model else direct)
    if needs_model:
        return Choice(wanted[0])  # Its refusal says how to get it.
    where = f" for {models[0].language}" if registry.is_installed(registry.find(wanted[0])) else ""
    return Choice(direct, notes=(f"Used {direct}, since {wanted[0]} is not installed{where}.",))


def for_integer(
    name: str,
    languages: Sequence[Language],
    feasible: BalanceLimits | None = None,
    time_limit: float | None = None,
) -> Choice:
    """Return the first solver under integer limits. Naming a modeler asks for the MILP."""
    if name != "auto":
        return Choice(name)
    has_time = time_limit is None or time_limit >= _LEAST_EXACT_MILP_SECONDS
    pays = has_time and feasible is not None and _is_small_exact_milp(feasible)
    return Choice("highs" if pays or len(languages) == 1 else SEARCH)


def _is_small_exact_milp(feasible: BalanceLimits) -> bool:
    problem = feasible.knobs.problem
    is_additive = problem.function.is_linear and problem.function.one_parameter
    is_small = problem.game.payoffs.size <= _MOST_EXACT_MILP_CELLS
    return bool(feasible.grids) and is_additive and is_small


def milp_seconds(name: str, feasible: BalanceLimits, objective: str, available: float) -> float:
    """Return how long a MILP may try to beat an unproved answer of the search, which may be 0.

    Local moves get stuck where knobs must move together, on the flats of a table, and between the
    worst case's choices of a few knobs. Elsewhere the MILP was never seen to do better.
    """
    knobs = feasible.knobs
    are_coupled = knobs.counts is not None or (feasible.polytope.lengths > 1).any()
    is_rugged = not knobs.problem.function.is_continuous or (
        objective == "worst-case" and feasible.most_changes < knobs.size
    )
    if name != "auto" or not (are_coupled or is_rugged):
        return 0
    return min(_MILP_SHARE * available, _MOST_MILP_SECONDS)


def for_skill(name: str, spec: ModelSpec, languages: Sequence[Language]) -> Choice:
    """Return Newton unless a modeler is named: learning the priors all but finishes its fit."""
    if name != "auto":
        return Choice(name)
    if len(languages) > 1:
        return Choice("newton")
    has_ipopt = selection.installed_backend(registry.find("ipopt"), spec, languages) is not None
    return Choice("ipopt" if has_ipopt or "cvxpy" not in languages else "clarabel")


def for_duel(
    name: str, languages: Sequence[Language], size: tuple[int, int], needs_lp: bool = True
) -> Choice:
    """Return HiGHS for a small duel or a named modeler, and otherwise the batched simplex."""
    if name != "auto":
        return Choice(name)
    is_small = needs_lp and sum(size) <= _MOST_DECLARED_HIT_POINTS
    return Choice("highs" if is_small or len(languages) == 1 else "simplex")
