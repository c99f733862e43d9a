"""The whole method: measure today's game, search in rounds, and measure the patch afresh."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers.tune.coordinates import Coordinates
from evenhand.solvers.tune.enumeration import Enumeration
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.measuring import EVEN, Measurement, measure
from evenhand.solvers.tune.region import Region
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.surrogate import Observations, Surrogate

_SHARE_BEFORE, _SHARE_AFTER = 0.06, 0.18  # Of the budget, for measuring today and the patch.
_LEAST_TO_MEASURE, _ENOUGH_BEFORE, _LEAST_A_ROUND = 2, 20, 6  # Games of each pair.
_ROUNDS, _GROWTH = 10, 1.2  # Each round has this many times the games of the one before.
_SHARE_OF_PROBES = 0.65  # The share of a round's games that are played away from the centre.
_RESULTS_AN_EFFECT, _MOST_OPPOSITES = 3, 12  # In a round.
_FINEST_RESOLUTION = 2e-4  # The least difference in a win rate that is worth a change.
_GAMES_IF_EXACT = 1e7  # What an exact result counts as.
_SEARCH_WIDTHS = 1.5  # How far the local search moves, in widths of the probes.
_SIGNIFICANCE = 0.01  # Of the chi-squared test that today's game is uneven.


@dataclass(frozen=True, eq=False)
class Tuned:
    patch: Floats
    before: Measurement
    after: Measurement
    surrogate: Surrogate | None  # None if nothing can move.
    allowed: tuple[Floats, Floats]
    is_best: bool  # Whether every allowed patch was tried on the simulator.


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
    """Spend the games on finding an even patch, and return it with what was measured."""
    patch, each = stepper.start(), games // len(problem.pairs)
    for_before = max(int(_SHARE_BEFORE * each), min(each // 6, _ENOUGH_BEFORE), _LEAST_TO_MEASURE)
    for_after = max(int(_SHARE_AFTER * each), _LEAST_TO_MEASURE)
    seats = 1 if player.is_known_exact else None
    before = measure(problem, player, problem.today, for_before, seats)
    exact_seats = None
    if before.is_exact:
        exact_seats = 2 if before.seats_matter else 1
    surrogate, allowed, is_best = None, problem.box, False
    if problem.is_movable.any():
        rounds = _Rounds(problem, stepper, player, before, each - before.games_a_pair - for_after)
        patch, surrogate = rounds.best_patch(patch, exact_seats or 2, rng)
        allowed = stepper.allowed(surrogate)
        is_certain = before.is_exact or (before.repeats_agree and not player.has_seen_chance)
        if is_certain and (surrogate.is_rough or _worst_edge(surrogate, patch) > EVEN / 2):
            # Half of the last games is plenty to measure a game that has no chance in it.
            spare = games - player.games - len(problem.pairs) * max(for_after // 2, 2)
            calls = min(spare, player.most_enumerated)
            enumeration = Enumeration(
                problem, player, allowed, exact_seats or 2, calls, _FINEST_RESOLUTION
            )
            patch, is_best = enumeration.improved(patch, rng), enumeration.is_complete
    player.drop_doubtful_games()
    left = (games - player.games) // len(problem.pairs)
    after = measure(
        problem, player, patch, left, exact_seats, may_ignore_seeds=before.repeats_agree
    )
    # Which changes are buffs is only the surrogate's view.
    is_best &= bool((problem.may_buff & problem.may_nerf).all())
    is_best &= after.is_exact or not after.shows_chance
    return Tuned(patch, before, after, surrogate, allowed, is_best)


def _worst_edge(surrogate: Surrogate, patch: Floats) -> float:
    """Return the largest edge that the surrogate thinks likely."""
    forecast = surrogate.forecast(patch)
    return float((np.abs(forecast.edges) + 2 * np.sqrt(forecast.variances)).max())


class _Rounds:
    """The trust-region search: each round probes, refits the surrogate and takes a step."""

    def __init__(
        self,
        problem: TuneProblem,
        stepper: Stepper,
        player: Player,
        before: Measurement,
        games: int,
    ) -> None:
        """`games` is the budget of each pair."""
        self._problem, self._stepper, self._player = problem, stepper, player
        self._coordinates, self._is_exact, self._budget = (
            Coordinates(problem),
            before.is_exact,
            games,
        )
        today = np.broadcast_to(problem.today, (len(problem.pairs), 1, len(problem.today)))
        self._observations = self._results(today, before.chances[:, None], [before.games_a_pair])
        noise = 0.5 * np.sqrt((problem.shares**2).sum(axis=1).mean() / games)
        self._resolution = _FINEST_RESOLUTION if self._is_exact else max(noise, _FINEST_RESOLUTION)

    def best_patch(
        self, centre: Floats, seats: int, rng: np.random.Generator
    ) -> tuple[Floats, Surrogate]:
        coordinates, resolution = self._coordinates, self._resolution
        region = Region(coordinates, resolution)
        surrogate, centres = None, [centre]
        for games in self._schedule():
            patches = region.probes(centre, len(games) // 2, rng)
            totals = 2 * np.array(games)
            wins = self._player.play(patches, (totals // seats).tolist(), seats).sum(axis=2)
            self._observations = self._observations.plus(
                self._results(patches, wins / totals, totals.tolist())
            )
            surrogate = Surrogate(coordinates, self._observations, centre, surrogate)
            region.fit_to(surrogate, centre)
            centre = self._stepper.step(surrogate, centre, region.trust, resolution)
            if surrogate.is_rough:
                reach = _SEARCH_WIDTHS * region.widths
                centre = self._stepper.refined(surrogate, centre, reach, resolution, rng)
            centres.append(centre)
            has_settled = len(centres) > 3 and all((x == centre).all() for x in centres[-3:])
            if (
                has_settled
                and self._is_exact
                and surrogate.is_significant.any()
                and not surrogate.is_rough
            ):
                break
        assert surrogate
        return self._chosen(surrogate, centres), surrogate

    def _schedule(self) -> list[list[int]]:
        """Return each round's games in one seat, by setting. The first setting is the centre."""
        rounds = min(_ROUNDS, self._budget // _LEAST_A_ROUND)
        needed = _RESULTS_AN_EFFECT * len(self._coordinates.knobs) / len(self._problem.pairs)
        wanted = min(int(np.ceil((needed + 1) / 2)), _MOST_OPPOSITES)
        shares = _GROWTH ** np.arange(rounds)
        spare = self._budget - _LEAST_A_ROUND * rounds
        schedule = []
        for games in ((_LEAST_A_ROUND + spare * shares / shares.sum()) // 2).astype(int).tolist():
            opposites = min(wanted, (games - 1) // 2)
            each = max(int(games * _SHARE_OF_PROBES) // (2 * opposites), 1)
            schedule.append([games - 2 * opposites * each, *[each] * (2 * opposites)])
        return schedule

    def _results(self, patches: Floats, shares: Floats, games: list[int]) -> Observations:
        counts = np.full(len(games), _GAMES_IF_EXACT) if self._is_exact else np.array(games, float)
        return Observations(
            self._coordinates.in_terms(self._coordinates.z(patches)), shares, counts
        )

    def _chosen(self, surrogate: Surrogate, centres: list[Floats]) -> Floats:
        """Return the best patch that was visited, less the changes that gain less than noise."""
        problem = self._problem
        low, high = self._stepper.allowed(surrogate)

        def cost(patch: Floats) -> float:
            if not problem.allows(patch) or (patch < low).any() or (patch > high).any():
                return np.inf
            return self._stepper.cost(surrogate, patch, self._resolution)

        today, count = surrogate.forecast(problem.today), len(problem.strategies)
        noise = np.mean(today.variances) * chdtri(count - 1, _SIGNIFICANCE) / (count - 1)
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
