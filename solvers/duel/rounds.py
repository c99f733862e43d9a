"""Solve a whole fight, from its last possible round back to its first."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.duel.duel import is_plain, moves_of
from evenhand.problems.duel.fight import Fight, Score
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel import backward_induction
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.solution import Continuation, RoundSolution
from evenhand.solvers.nash.batch import BatchSolver
from evenhand.solvers.nash.certificate import GAP_TOLERANCE
from evenhand.solvers.nash.solve import nash_route

WIDEST_OPTIMAL = 1e-8
# A plain duel's interval adds up the worst gaps of all its waves, and so is far too cautious.
_WIDEST_OPTIMAL_IF_PLAIN = 1e-6


@dataclass(frozen=True, eq=False)
class FightSolution:
    fight: Fight
    rounds: Mapping[Score, RoundSolution]

    @property
    def first(self) -> RoundSolution:
        return self.rounds[0, 0]

    @property
    def start(self) -> int:
        return int(self.fight.at_full_hp(self.fight.start_mode))

    @property
    def chances(self) -> Floats:
        return self.first.chances[:, self.start].copy()

    @property
    def value(self) -> float:
        return float(self.first.values(self.fight.draw_value, self.start))

    @property
    def interval(self) -> tuple[float, float]:
        return self.first.interval(self.fight.draw_value, self.start)

    @property
    def gap(self) -> float:
        return max(one.gap for one in self.rounds.values())

    @property
    def holds(self) -> bool:
        low, high = self.interval
        return high - low <= self._widest and all(one.holds for one in self.rounds.values())

    def holds_to(self, accuracy: float) -> bool:
        """Whether no state's gap is above it. The value's interval may widen in step with it."""
        low, high = self.interval
        widest = self._widest * max(accuracy / GAP_TOLERANCE, 1)
        return self.gap <= accuracy and high - low <= widest

    @property
    def _widest(self) -> float:
        return _WIDEST_OPTIMAL_IF_PLAIN if is_plain(self.fight.duel) else WIDEST_OPTIMAL

    def strategies(self, score: Score, state: int) -> tuple[Floats, Floats]:
        """Return each side's mix at a state, over all its moves of every situation."""
        menu, mixes = self.fight.menu(state % len(self.fight.modes)), []
        for side in (0, 1):
            rates = self.rounds[score].rates(menu, side, np.array([state]))[:, 0]
            named = dict(zip(menu.situation.moves(side), rates, strict=True))
            mixes.append(np.array([named.get(one, 0.0) for one in moves_of(self.fight.duel, side)]))
        return mixes[0], mixes[1]

    def values(self, mode: int | None = None) -> Floats:
        """Return the first round's values by the two rungs. The default mode is the start's."""
        mode = self.fight.start_mode if mode is None else mode
        states = slice(mode, None, len(self.fight.modes))
        return self.first.values(self.fight.draw_value, states).reshape(self.fight.shape[:2])


def solver_for(
    fight: Fight, name: str, languages: Sequence[Language], needs_lp: bool = True
) -> str:
    """Return the solver's name. Cycles take many LPs a state, so `auto` then declares none."""
    return auto.for_duel(name, languages, fight.size, needs_lp and is_plain(fight.duel)).solver


def batch_solver(
    settings: Settings, languages: Sequence[Language], fight: Fight, needs_lp: bool = True
) -> BatchSolver:
    name = solver_for(fight, settings.solver, languages, needs_lp)
    route, clock = nash_route(name, languages, settings), Clock(name, settings.time_limit)
    if route is None:
        return BatchSolver(name, None, settings, clock, registry.find(name).nash_method)
    if route.backend.name.upper() == "HIGHS":
        route = route.with_defaults({"presolve": "off"})  # It takes longer than tiny games do.
        if isinstance(route.backend, CvxpyBackend):
            route = replace(route, backend=ResumingHighs.of(route.backend))
    if route.backend.name == "CVXOPT":  # On degenerate LPs, rounding breaks its Cholesky factor.
        route = route.with_defaults({"kktsolver": "robust"})
    return BatchSolver(name, route, settings, clock)


@np.errstate(all="ignore")
def solve_fight(
    fight: Fight,
    solver: BatchSolver,
    progress: Callable[[int], object] = lambda _: None,
    corners: Corners | None = None,
) -> FightSolution:
    """Solve every round. `progress` is told how many more states are done."""
    if is_plain(fight.duel):
        solve_round = backward_induction.solve_round
    else:
        from evenhand.solvers.duel import cyclic_induction  # It loads SciPy.

        solve_round = cyclic_induction.solve_round
    solved: dict[Score, RoundSolution] = {}
    for score in reversed(fight.scores):
        endings = _endings(fight, score, solved)
        solved[score] = solve_round(fight, endings, solver, progress, corners)
    return FightSolution(fight, solved)


def _endings(fight: Fight, score: Score, solved: Mapping[Score, RoundSolution]) -> Continuation:
    chances, slack = (np.zeros((count, 3, len(fight.modes))) for count in (3, 2))
    starts = fight.at_full_hp(fight.restarts)
    for ending in range(3):
        following = fight.following(score, ending)
        if isinstance(following, int):
            chances[following, ending] = 1
        else:
            chances[:, ending] = solved[following].chances[:, starts]
            slack[:, ending] = solved[following].slack[:, starts]
    return Continuation(chances, slack)
