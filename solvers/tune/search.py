"""The whole method: measure today's game, search in rounds, and measure the patch afresh."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers import auto
from evenhand.solvers.tune.layout import Layout
from evenhand.solvers.tune.measuring import Measurement, measure
from evenhand.solvers.tune.playing import Player
from evenhand.solvers.tune.polishing import polished
from evenhand.solvers.tune.region import Region
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.surrogate import Games, Surrogate

_BEFORE, _AFTER = 0.06, 0.18  # Their shares of the budget.
_LEAST_TO_MEASURE, _ENOUGH_BEFORE, _LEAST_A_ROUND = 2, 20, 6  # Games of each pair.
_ROUNDS, _GROWTH = 10, 1.2
_PROBING = 0.65  # The share of a round's games that are played away from the centre.
_RESULTS_AN_EFFECT, _MOST_OPPOSITES = 3, 12  # In a round.
FINEST = 2e-4  # The least difference in a win rate that is worth a change.
_GAMES_IF_EXACT = 1e7  # What an exact result counts as.


@dataclass(frozen=True, eq=False)
class Tuned:
    patch: Floats
    before: Measurement
    after: Measurement
    surrogate: Surrogate | None  # None if nothing can move.
    allowed: tuple[Floats, Floats]


def check_budget(problem: TuneProblem, games: int) -> None:
    least = len(problem.pairs) * (2 * _LEAST_TO_MEASURE + _LEAST_A_ROUND)
    if games < least:
        raise InputError(
            f"{games:,} games are too few for {len(problem.pairs):,} matchups. Raise "
            f"{option('games')} to at least {least:,}, and far more for a precise patch."
        )


def search(
    problem: TuneProblem, stepper: Stepper, player: Player, games: int, rng: np.random.Generator
) -> Tuned:
    patch, each = stepper.start(), games // len(problem.pairs)
    for_before = max(int(_BEFORE * each), min(each // 6, _ENOUGH_BEFORE), _LEAST_TO_MEASURE)
    for_after = max(int(_AFTER * each), _LEAST_TO_MEASURE)
    seats = 1 if player.is_known_exact else None
    before = measure(problem, player, problem.today, for_before, seats)
    exact_seats = 1 + before.seats_matter if before.is_exact else None
    surrogate, allowed = None, problem.box
    if problem.is_movable.any():
        rounds = _Rounds(problem, stepper, player, before, each - before.games_a_pair - for_after)
        patch, surrogate = rounds.best_patch(patch, exact_seats or 2, rng)
        allowed = stepper.allowed(surrogate)
    left = each - player.games // len(problem.pairs)
    after = measure(
        problem, player, patch, left, exact_seats, may_ignore_seeds=before.repeats_agree
    )
    return Tuned(patch, before, after, surrogate, allowed)


class _Rounds:
    def __init__(
        self,
        problem: TuneProblem,
        stepper: Stepper,
        player: Player,
        before: Measurement,
        games: int,
    ) -> None:
        """`games` are those of each pair."""
        self._problem, self._stepper, self._player = problem, stepper, player
        self._layout, self._is_exact, self._budget = Layout(problem), before.is_exact, games
        today = np.broadcast_to(problem.today, (len(problem.pairs), 1, len(problem.today)))
        self._games = self._results(today, before.chances[:, None], [before.games_a_pair])
        noise = 0.5 * np.sqrt((problem.shares**2).sum(axis=1).mean() / games)
        self._resolution = FINEST if self._is_exact else max(noise, FINEST)

    def best_patch(
        self, centre: Floats, seats: int, rng: np.random.Generator
    ) -> tuple[Floats, Surrogate]:
        layout, resolution = self._layout, self._resolution
        region = Region(layout, resolution)
        surrogate, centres = None, [centre]
        for games in self._schedule():
            patches = region.probes(centre, len(games) // 2, rng)
            totals = 2 * np.array(games)
            wins = self._player.play(patches, (totals // seats).tolist(), seats).sum(axis=2)
            self._games = self._games.plus(self._results(patches, wins / totals, totals.tolist()))
            surrogate = Surrogate(layout, self._games, centre, surrogate)
            region.fit_to(surrogate, centre)
            centre = self._stepper.step(surrogate, centre, region.trust, resolution)
            if surrogate.is_rough:
                centre = self._refined(surrogate, centre, 1.5 * region.widths, rng)
            centres.append(centre)
            has_settled = len(centres) > 3 and all((x == centre).all() for x in centres[-3:])
            if (
                has_settled
                and self._is_exact
                and surrogate.is_shown.any()
                and not surrogate.is_rough
            ):
                break
        assert surrogate
        return self._chosen(surrogate, centres), surrogate

    def _schedule(self) -> list[list[int]]:
        """For each round, the games in a seat at each setting, of which the centre is the first."""
        rounds = min(_ROUNDS, self._budget // _LEAST_A_ROUND)
        needed = _RESULTS_AN_EFFECT * len(self._layout.knobs) / len(self._problem.pairs)
        wanted = min(int(np.ceil((needed + 1) / 2)), _MOST_OPPOSITES)
        shares = _GROWTH ** np.arange(rounds)
        spare = self._budget - _LEAST_A_ROUND * rounds
        schedule = []
        for games in ((_LEAST_A_ROUND + spare * shares / shares.sum()) // 2).astype(int).tolist():
            opposites = min(wanted, (games - 1) // 2)
            each = max(int(games * _PROBING) // (2 * opposites), 1)
            schedule.append([games - 2 * opposites * each, *[each] * (2 * opposites)])
        return schedule

    def _results(self, patches: Floats, shares: Floats, games: list[int]) -> Games:
        counts = np.full(len(games), _GAMES_IF_EXACT) if self._is_exact else np.array(games, float)
        return Games(self._layout.in_slots(self._layout.z(patches)), shares, counts)

    def _refined(
        self, surrogate: Surrogate, patch: Floats, reach: Floats, rng: np.random.Generator
    ) -> Floats:
        stepper = self._stepper
        with stepper.log.direct(auto.SEARCH):
            other = polished(surrogate, patch, reach, stepper.allowed(surrogate), rng)
        return min(patch, other, key=lambda one: stepper.cost(surrogate, one, self._resolution))

    def _chosen(self, surrogate: Surrogate, centres: list[Floats]) -> Floats:
        """The best that was visited, without the changes that the games give no reason for."""
        problem = self._problem
        low, high = self._stepper.allowed(surrogate)

        def cost(patch: Floats) -> float:
            if not problem.allows(patch) or (patch < low).any() or (patch > high).any():
                return np.inf
            return self._stepper.cost(surrogate, patch, self._resolution)

        today, count = surrogate.forecast(problem.today), len(problem.strategies)
        noise = np.mean(today.variances) * chdtri(count - 1, 0.01) / (count - 1)
        is_even = np.mean(today.edges**2) <= noise and not problem.matchup_range
        if is_even and cost(problem.today) < np.inf:
            return problem.today
        patch = min(centres, key=cost)
        least = cost(patch)
        for knob in np.flatnonzero(patch != problem.today):
            without = np.where(np.arange(len(patch)) == knob, problem.today, patch)
            if (new := cost(without)) <= least + 1 / count:
                patch, least = without, new
        return patch
