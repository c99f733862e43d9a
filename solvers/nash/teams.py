"""From a matrix to an equilibrium between teams, without listing them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from evenhand.models.base import Language
from evenhand.models.nash.specs import BEST_TEAM
from evenhand.problems.errors import InputError, NoSolutionError, SolverError, TimeLimitError
from evenhand.problems.numeric import EPSILON, LARGEST_WHOLE, Floats, Ints
from evenhand.problems.options import option
from evenhand.problems.play_constraints import PlayConstraint, both_sides
from evenhand.problems.teams import Pool
from evenhand.solvers.backends.base import try_another
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.certificate import GAP_TOLERANCE, as_mix
from evenhand.solvers.nash.constrained import solve_constrained
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.solve import FARTHEST, NashSolution, safe_size
from evenhand.solvers.nash.team_certificate import certify_teams, gains_against
from evenhand.solvers.solve import choose

_DEFAULT_SECONDS = 60.0  # For the double oracle.
_CELLS_A_ROUND = 20_000  # The LP without a budget takes about one round's time for so many cells.
_MOST_IDLE_ROUNDS = 3
_NEGLIGIBLE_WEIGHT = 1e-11  # A team of less weight is left by rounding.
# The MILP sees the stakes and the budget at this size, well above its absolute tolerances.
_MILP_UNIT = 1e3
_BASE, _DIGITS = 1000, 6  # Of the exact budget. A digit is small beside a solver's tolerance.


class TeamMix(NamedTuple):
    teams: Ints  # [team, strategy]: the number of copies.
    weights: Floats

    @property
    def shares(self) -> Floats:
        return as_mix(self.weights @ self.teams)

    def only(self, pool: Pool) -> "TeamMix":
        """Return the teams that are legal and played."""
        kept = pool.admits(self.teams) & (self.weights > _NEGLIGIBLE_WEIGHT)
        return TeamMix(self.teams[kept], as_mix(self.weights[kept]))


def solve_teams(
    a: Floats,
    pools: Sequence[Pool],
    constraints: Sequence[PlayConstraint],
    languages: Sequence[Language],
    settings: Settings,
) -> tuple[NashSolution, list[TeamMix]]:
    if pools[0].points < math.inf:
        if constraints:
            raise InputError(
                f"{option('rates')} can't be combined with {option('points')}. Leave one of them "
                "out. To ban a strategy, give it a cost above the budget."
            )
        return _within_budget(a, pools, languages, settings)
    answer, mixes = _by_lp(a, pools, constraints, languages, settings)
    if not all(len(mix.teams) for mix in mixes):
        raise SolverError(f"The raw answer of {answer.solver} holds no team. {try_another()}")
    return answer, mixes


def _by_lp(
    a: Floats,
    pools: Sequence[Pool],
    constraints: Sequence[PlayConstraint],
    languages: Sequence[Language],
    settings: Settings,
) -> tuple[NashSolution, list[TeamMix]]:
    """Solve one constrained Nash LP, which ignores any budget, and list the legal teams of it."""
    caps = [cap for pool in pools for cap in pool.caps()]
    allowed = both_sides({pool.side: pool.names for pool in pools}, [*constraints, *caps])
    try:
        answer = solve_constrained(a, allowed, languages, settings)
    except NoSolutionError as error:
        why = f"In a team, a strategy fills at most {pools[0].copies} of the {pools[0].size} slots."
        raise NoSolutionError(f"{error} {why}", error.rows, error.cols) from None
    shares = answer.equilibrium.x, answer.equilibrium.y
    return answer, [_sampled(*pair) for pair in zip(pools, shares, strict=True)]


def _sampled(pool: Pool, shares: Floats) -> TeamMix:
    """Systematic sampling: lay the mean copies end to end, and pick at u, u + 1, u + 2 and so on.

    The team changes only where u passes an end, so there are no more teams than strategies.
    """
    ends = np.r_[0, np.cumsum(pool.size * shares)]
    cuts = np.unique(np.r_[ends % 1, 1])
    u = (cuts[:-1] + cuts[1:]) / 2
    return TeamMix(np.diff(np.ceil(ends - u[:, None])).astype(int), np.diff(cuts)).only(pool)


def _within_budget(
    a: Floats, pools: Sequence[Pool], languages: Sequence[Language], settings: Settings
) -> tuple[NashSolution, list[TeamMix]]:
    """Run the double oracle. If time runs out, return each side's best mix and the proved gap."""
    size, seconds = safe_size(a), settings.time_limit or _DEFAULT_SECONDS
    shared = SharedSolver(languages, replace(settings, time_limit=seconds))
    oracles = [_Oracle(pool, shared) for pool in pools]
    best: dict[int, tuple[float, TeamMix]] = {}
    kept: dict[int, TeamMix] = {}
    stop = "The search found no better team"
    try:
        for side, conceded, mix in _double_oracle(a / size, oracles, shared):
            kept[side] = mix
            if conceded <= best.get(side, (math.inf,))[0]:
                best[side] = conceded, mix
    except TimeLimitError:
        if len(best) < len(pools):
            raise shared.clock.error() from None
        kept = {side: mix for side, (_, mix) in best.items()}
        stop = f"The search reached its time limit of {seconds:g} s"
    mixes = [kept[0], kept[1]]
    found = certify_teams(a / size, pools, *(mix.shares for mix in mixes)).times(size)
    note = f"{stop}. The value is proved only to within the gap, {found.gap:.2g}."
    notes = tuple(shared.notes) if found.holds else (*shared.notes, note)
    solver, language = "+".join(shared.credited), oracles[0].route.language
    return NashSolution(found, solver, language, shared.is_refined, notes), mixes


class _Oracle:
    """A side's best reply, from the declared MILP on the strategies that can be in it."""

    def __init__(self, pool: Pool, shared: SharedSolver) -> None:
        self.pool, self._shared = pool, shared
        self.route = choose(BEST_TEAM, shared.solver, shared.languages)
        self._is_budget_exact = False

    def reply(self, gains: Floats, stakes: float) -> Ints:
        unit = stakes or np.abs(gains).max() or 1
        gains = _MILP_UNIT * np.clip(gains / unit, -FARTHEST, FARTHEST)
        team = self._solve(gains)
        if not (self.pool.admits(team) or self._is_budget_exact):  # That model is slower.
            self._is_budget_exact = True
            team = self._solve(gains)
        if not self.pool.admits(team):
            name = self._shared.solver
            raise SolverError(f"{name} returned a team that breaks the rules. {try_another()}")
        return team

    def _solve(self, gains: Floats) -> Ints:
        from evenhand.models.nash.team_cvxpy import BestTeam

        pool, kept = self.pool, self.pool.contenders(gains)
        # Any cost above the budget rules a strategy out, so a huge one is clipped.
        costs = _MILP_UNIT * np.minimum(pool.costs[kept] / pool.points, 2)
        model = BestTeam(gains[kept], pool.size, pool.copies, costs, _MILP_UNIT)
        if self._is_budget_exact:
            cost_digits, budget_digits = _in_digits(pool)
            model.add_exact_budget(cost_digits[:, kept], budget_digits, _BASE)
        self._shared.solve(self.route, model.native)
        team = np.zeros(len(gains), int)
        team[kept] = np.rint(model.team())
        return team


def _in_digits(pool: Pool) -> tuple[Ints, Ints]:
    """Return the costs and the budget as whole numbers, in digits from the lowest."""
    amounts = np.minimum(np.append(pool.costs, pool.most_spent), 2 * pool.most_spent + 1)
    if pool.has_whole_costs:
        wholes = np.floor(amounts).astype(np.int64)
    else:
        wholes = np.ceil(np.minimum(amounts / pool.most_spent, 2) * LARGEST_WHOLE).astype(np.int64)
    digits = wholes // _BASE ** np.arange(_DIGITS)[:, None] % _BASE
    return digits[:, :-1], digits[:, -1]


def _is_symmetric(a: Floats) -> bool:
    """Whether opposite cells have one sum, but for the last digits."""
    return bool((np.abs(a + a.T - 2 * a[0, 0]) <= 16 * EPSILON * (np.abs(a) + np.abs(a.T))).all())


def _double_oracle(
    a: Floats, oracles: Sequence[_Oracle], shared: SharedSolver
) -> Iterator[tuple[int, float, TeamMix]]:
    """Solve the game between the teams so far, and add each side's best reply while that gains.

    It yields each side's mixes, and what they concede. The teams of the game without a budget end
    the search at once if the budget does not bind. On a large chart their LP costs as much as many
    rounds, so it waits until those have been spent.
    """
    pools = [oracle.pool for oracle in oracles]
    lists = [_TeamList(pool) for pool in pools]
    leads = a - np.quantile(a, 0.5, method="lower")
    # If a roster plays itself, one mix serves both sides, and one reply a round will do.
    is_mirror = pools[0].names == pools[1].names and _is_symmetric(a)
    twin = 0 if is_mirror else 1
    for rounds in count():
        if rounds == a.size // _CELLS_A_ROUND:
            shared.clock.check()
            _, starts = _by_lp(a, pools, (), shared.languages, shared.settings)
            for teams, start in zip(lists, starts, strict=True):
                teams.add(start.teams)
        answer = shared.equilibrium(_between(lists[0].teams, leads, lists[twin].teams))
        shared.is_refined |= answer.refined
        weights = answer.equilibrium.x, answer.equilibrium.y
        mixes = [TeamMix(lists[side].teams, weights[side]).only(pools[side]) for side in (0, twin)]
        gains, stakes = gains_against(a, *(mix.shares for mix in mixes))
        lead, is_growing = mixes[0].shares @ leads @ mixes[1].shares, False
        for side, sign in enumerate((1, -1)[: twin + 1]):
            pool, reply = pools[side], oracles[side].reply(gains[side], stakes)
            gain = gains[side] @ reply / pool.size
            for other in {1 - side, twin - side}:
                yield other, float(sign * lead + gain), mixes[other]
            replies = np.vstack([reply, _swapped(mixes[side].teams, pool, gains[side])])
            is_better = replies @ gains[side] / pool.size > GAP_TOLERANCE * stakes / 4
            if is_better[0]:
                lists[side].drop_idle(weights[side])
                is_growing |= lists[side].add(replies[is_better])
        if not is_growing:
            return


def _between(row_teams: Ints, a: Floats, col_teams: Ints) -> Floats:
    """Return the chart between these teams."""
    rows, cols = row_teams.any(axis=0), col_teams.any(axis=0)
    x, y = (
        teams / teams.sum(axis=1, keepdims=True)
        for teams in (row_teams[:, rows], col_teams[:, cols])
    )
    return np.asarray(x @ a[np.ix_(rows, cols)] @ y.T)


def _swapped(teams: Ints, pool: Pool, gains: Floats) -> Ints:
    """Return each team after its best swap of one member. Many replies a round save rounds."""
    swapped = teams.copy()
    for team in swapped:
        members, spare = np.flatnonzero(team), pool.most_spent - team @ pool.costs
        fits = (pool.costs - pool.costs[members, None] <= spare) & (team < pool.copies)
        rises = np.where(fits, gains - gains[members, None], -np.inf)
        leaving, joining = np.unravel_index(rises.argmax(), rises.shape)
        team[members[leaving]] -= 1
        team[joining] += 1
    return swapped[pool.admits(swapped)]


class _TeamList:
    """One side's teams so far. A team is dropped at most once, so the search can't cycle."""

    def __init__(self, pool: Pool) -> None:
        self.teams = pool.cheapest()[None]
        self._idle_rounds = np.zeros(1, int)
        self._dropped: set[bytes] = set()

    def add(self, teams: Ints) -> bool:
        """Add those that are new, and return whether there were any."""
        listed = {team.tobytes(): team for team in (*self.teams, *teams)}
        added = len(listed) - len(self.teams)
        self.teams = np.array(list(listed.values()))
        self._idle_rounds = np.pad(self._idle_rounds, (0, added))
        return added > 0

    def drop_idle(self, weights: Floats) -> None:
        """Drop the teams that have long gone unplayed, to keep the LP small."""
        self._idle_rounds = np.where(weights > 0, 0, self._idle_rounds + 1)
        is_back = np.array([team.tobytes() in self._dropped for team in self.teams])
        kept = is_back | (self._idle_rounds <= _MOST_IDLE_ROUNDS)
        self._dropped.update(team.tobytes() for team in self.teams[~kept])
        self.teams, self._idle_rounds = self.teams[kept], self._idle_rounds[kept]
