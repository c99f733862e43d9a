"""The trust-region search: each round probes, refits the surrogate and takes a step."""

import numpy as np
from scipy.special import chdtri

from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers import auto
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.tune.coordinates import Coordinates
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.measuring import Measurement
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.polishing import Polisher
from evenhand.solvers.tune.region import Region
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.surrogate import Observations, Surrogate

LEAST_A_ROUND = 6  # Games of each pair: the centre and two opposite probes, in both seats.
_FEWEST_ROUNDS, _MOST_ROUNDS = 6, 10
_GROWTH = 1.2  # Each round has this many times the games of the one before.
_GAMES_A_CALL = 5  # With fewer on average, there are fewer rounds and fewer probes.
_SHARE_OF_PROBES = 0.65  # The share of a round's games that are played away from the centre.
_RESULTS_AN_EFFECT, _MOST_OPPOSITES = 3, 12  # In a round.
_FINEST_RESOLUTION = 2e-4  # The least difference in a win rate that is worth a change.
_GAMES_IF_EXACT = 1e7  # What an exact result counts as.
_SEARCH_WIDTHS = 1.5  # How far the local search moves, in widths of the probes.
_SIGNIFICANCE = 0.01  # Of the chi-squared test that today's game is uneven.
_Z_OF_A_THREAT = 1  # A challenger within so many standard errors of its ceiling is one.


class Rounds:
    """The search of one run.

    Challengers are handled as by a double oracle. Each plays the field at every round's centre.
    One that may beat it is a *threat* from then on: it is probed too, and constrains the steps.
    """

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
        self._coordinates, self._budget = Coordinates(problem), games
        self._is_exact = before.is_exact
        # Without chance, a larger call tells no more.
        self._games_a_call = 1 if before.is_exact or before.repeats_agree else _GAMES_A_CALL
        today = np.broadcast_to(problem.today, (len(problem.pairs), 1, len(problem.today)))
        # The surrogate has no term for a stat that is held at a new value, so today's games of its
        # holders would mislead it.
        is_reset = ~problem.is_movable & (problem.box[0] != problem.today)
        is_outdated = problem.holdings[problem.pairs][..., is_reset].any(axis=(1, 2))
        counts = np.where(is_outdated, 0, before.games_a_pair)[:, None]
        self._observations = self._results(today, before.chances[:, None], counts)
        noise = 0.5 * np.sqrt((problem.shares**2).sum(axis=1).mean() / games)
        resolution = _FINEST_RESOLUTION if self._is_exact else max(noise, _FINEST_RESOLUTION)
        self.objective = Objective(problem, resolution)
        self._threats = self._may_win(before.edges, before.covariance.diagonal())

    def best_patch(
        self, centre: Floats, seats: int, rng: np.random.Generator
    ) -> tuple[Floats, Surrogate]:
        region = Region(self._coordinates, self.objective)
        surrogate, centres = None, [centre]
        schedule = self._schedule()
        # Early steps try knobs on a hunch, which tests them. The last needs significance.
        strictnesses = np.linspace(1, 0, len(schedule))[::-1]
        for budget, strictness in zip(schedule, strictnesses, strict=True):
            games = self._games(budget)
            patches = region.probes(centre, games.shape[1] // 2, rng)
            wins = self._player.play(patches, games // seats, seats).sum(axis=2)
            shares = np.where(games > 0, wins / games.clip(1), 0.5)
            self._observations = self._observations.plus(self._results(patches, shares, games))
            surrogate = Surrogate(self._coordinates, self._observations, centre, surrogate)
            region.fit_to(surrogate, centre)
            useful = surrogate.is_promising(strictness)
            centre = self._step(surrogate, centre, region, useful, rng)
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

    def _step(
        self,
        surrogate: Surrogate,
        centre: Floats,
        region: Region,
        useful: Mask,
        rng: np.random.Generator,
    ) -> Floats:
        """Return the next centre. A challenger that may win there is added, and the step redone."""
        patch, has_stepped = centre, False
        while True:
            forecast = surrogate.forecast(patch)
            new = self._may_win(forecast.edges, forecast.variances) & ~self._threats
            if has_stepped and not new.any():
                break
            self._threats |= new
            patch = self._stepper.step(
                surrogate, self.objective, centre, region.trust, useful, self._threats
            )
            has_stepped = True
        polisher = self._polisher(surrogate)
        if surrogate.is_rough:
            with self._stepper.log.direct(auto.SEARCH):
                patch = polisher.searched(patch, _SEARCH_WIDTHS * region.widths, rng)
        return self._descended(polisher, patch)

    def _descended(self, polisher: Polisher, patch: Floats) -> Floats:
        better = polisher.descended(patch)
        if (better != patch).any():
            self._credit_search()
        return better

    def _credit_search(self) -> None:
        """Record that a patch is our own search's, and not the solver's."""
        self._stepper.log.add([Stage(auto.SEARCH, None, "finished", None)])

    def _may_win(self, edges: Floats, variances: Floats) -> Mask:
        highest = edges + _Z_OF_A_THREAT * np.sqrt(variances)
        return np.asarray(self._problem.is_challenger & (highest > self.objective.ceiling))

    def _polisher(self, surrogate: Surrogate) -> Polisher:
        return Polisher(surrogate, self.objective, self._stepper.allowed(surrogate))

    def _schedule(self) -> list[int]:
        """Return the games that each round has for a pair, on average and in one seat."""
        wanted = max(self._budget // (LEAST_A_ROUND * self._games_a_call), _FEWEST_ROUNDS)
        rounds = min(wanted, _MOST_ROUNDS, self._budget // LEAST_A_ROUND)
        shares, spare = _GROWTH ** np.arange(rounds), self._budget - LEAST_A_ROUND * rounds
        return [int(games // 2) for games in LEAST_A_ROUND + spare * shares / shares.sum()]

    def _games(self, budget: int) -> Ints:
        """Return a round's games by pair and setting: the centre, and then opposite probes."""
        problem = self._problem
        is_probed = problem.is_field_pair | self._threats[problem.pairs[:, 1]]
        to_watch = max(int(budget * (1 - _SHARE_OF_PROBES)), 1)
        games = to_watch + (budget - to_watch) * len(is_probed) // is_probed.sum()
        needed = _RESULTS_AN_EFFECT * len(self._coordinates.knobs) / len(problem.pairs)
        wanted = min(int(np.ceil((needed + 1) / 2)), _MOST_OPPOSITES)
        for_probes = int(games * _SHARE_OF_PROBES)
        opposites = max(min(wanted, for_probes // (2 * self._games_a_call)), 1)
        each = max(for_probes // (2 * opposites), 1)
        probed = [games - 2 * opposites * each, *[each] * (2 * opposites)]
        watched = np.pad([to_watch], (0, 2 * opposites))
        return 2 * np.where(is_probed[:, None], probed, watched)

    def _results(self, patches: Floats, shares: Floats, games: Ints) -> Observations:
        counts = _GAMES_IF_EXACT * (games > 0) if self._is_exact else games
        z = self._coordinates.in_terms(self._coordinates.z(patches))
        return Observations(z, shares, counts.astype(float))

    def _chosen(self, surrogate: Surrogate, centres: list[Floats]) -> Floats:
        """Return today's stats unless they are shown to be uneven, or else the best visited.

        The last step was never played, so the centre before it counts whole. Earlier ones count
        without the changes whose effect was never shown.
        """
        problem, polisher = self._problem, self._polisher(surrogate)
        if self._seems_even(surrogate) and polisher.cost(problem.today) < np.inf:
            return problem.today
        visited = [np.where(surrogate.is_significant, one, problem.today) for one in centres]
        patch = min([*visited, centres[0], *centres[-2:]], key=polisher.cost)
        if not any((patch == one).all() for one in centres):
            self._credit_search()
        return self._descended(polisher, patch)

    def _seems_even(self, surrogate: Surrogate) -> bool:
        """Whether noise explains how far today's edges are beyond the tolerance."""
        problem, count = self._problem, self._problem.field_size
        _, edges, variances = surrogate.forecast(problem.today)
        beyond = (np.abs(edges[:count]) - (problem.within or 0)).clip(0)
        noise = np.mean(variances[:count]) * chdtri(count - 1, _SIGNIFICANCE) / (count - 1)
        is_beaten = (edges[count:] > problem.tolerance).any()
        return bool(np.mean(beyond**2) <= noise and not is_beaten and not problem.matchup_range)
