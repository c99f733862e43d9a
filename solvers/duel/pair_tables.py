"""Solve each pair's duel once, up to the most hit points, and keep only what balancing needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from evenhand.models.base import languages
from evenhand.problems.duel.duel import Duel, common_factors, in_units
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.duel.backward_induction import batch_solver, check_size, solve_plainly
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.parallel.processes import Lost

_LEAST_STATES_IN_PARALLEL = 300_000  # Below this, starting the workers costs more than it saves.


@dataclass(frozen=True, eq=False)
class PairTable:
    """Indexed by the two fighters' candidate hit points."""

    values: Floats
    used: tuple[dict[str, Mask], dict[str, Mask]]  # By move: whether any state up to here plays it.
    only_near_optimal: bool
    stages: tuple[Stage, ...]  # A worker process has no share in the caller's log.


def pair_tables(
    roster: Roster,
    candidates: Mapping[str, Ints],
    solver: str,
    executor: Executor,
    progress: Callable[[int, int], object] | None,
) -> dict[tuple[str, str], PairTable]:
    from joblib import cpu_count  # It heeds a container's share of the cores.

    pairs = list(combinations(roster.fighters, 2))
    tasks = [(roster.duel(a, b), candidates[a], candidates[b]) for a, b in pairs]
    states = 0
    for duel, *hp in tasks:
        size = _size(_reduced(duel, *hp))
        check_size(size, len(duel.row_moves) + len(duel.col_moves))
        states += size[0] * size[1]
    tables: dict[tuple[str, str], PairTable] = {}

    def keep(index: int, table: PairTable | Lost) -> None:
        if isinstance(table, Lost):
            raise SolverError(
                f"The duel of {' against '.join(pairs[index])} was not solved: {table.cause}. "
                "Try fewer jobs, or another duel solver."
            )
        tables[pairs[index]] = table
        if progress:
            progress(len(tables), len(pairs))

    calls = [partial(_solve, *task, solver, registry.added(solver)) for task in tasks]
    jobs = executor.jobs or (cpu_count() if states >= _LEAST_STATES_IN_PARALLEL else 1)
    if jobs == 1 and executor.scheduler is None:
        for index, call in enumerate(calls):
            keep(index, call())
    else:
        replace(executor, jobs=jobs).run(calls, keep)
    return {pair: tables[pair] for pair in pairs}


def _reduced(duel: Duel, row_hp: Ints, col_hp: Ints) -> tuple[Ints, Ints]:
    units = common_factors(duel)
    return in_units(row_hp, units[0]), in_units(col_hp, units[1])


def _size(reduced: tuple[Ints, Ints]) -> tuple[int, int]:
    return int(reduced[0].max()), int(reduced[1].max())


@np.errstate(all="ignore")
def _solve(duel: Duel, row_hp: Ints, col_hp: Ints, solver: str, added: Solver | None) -> PairTable:
    registry.adopt(added)
    reduced = _reduced(duel, row_hp, col_hp)
    size, at = _size(reduced), np.ix_(*reduced)
    settings = Settings.checked(solver, None, None, False, True)
    batch = batch_solver(settings, languages(None), size, True)
    solution = solve_plainly(duel, size, batch)

    def so_far(moves: tuple[str, ...], played: Mask) -> dict[str, Mask]:
        played = np.logical_or.accumulate(np.logical_or.accumulate(played, axis=1), axis=2)
        return dict(zip(moves, played[:, at[0], at[1]], strict=True))

    rows, cols = solution.played(0.5)
    return PairTable(
        solution.values(0.5)[at],
        (so_far(duel.row_moves, rows), so_far(duel.col_moves, cols)),
        solution.near_optimal_states > 0,
        settings.log.stages,
    )
