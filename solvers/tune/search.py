"""The whole method: measure today's game, search in rounds, and measure the patch afresh."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers import auto
from evenhand.solvers.tune.enumeration import Enumeration
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.measuring import EVEN, Measurement, measure
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.polishing import growing_patches
from evenhand.solvers.tune.pruning import Pruner
from evenhand.solvers.tune.rounds import LEAST_A_ROUND, Rounds
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.surrogate import Surrogate

_SHARE_BEFORE, _SHARE_AFTER = 0.06, 0.18  # Of the budget, for measuring today and the patch.
_LEAST_TO_MEASURE, _ENOUGH_BEFORE = 2, 20  # Games of each pair.


@dataclass(frozen=True, eq=False)
class Tuned:
    patch: Floats
    before: Measurement
    after: Measurement
    surrogate: Surrogate | None  # None if nothing can move.
    allowed: tuple[Floats, Floats]
    is_best: bool  # Whether every allowed patch was tried on the simulator.
    partial_patches: tuple[tuple[Floats, Floats], ...] = ()  # Each with its edges.


def check_budget(problem: TuneProblem, games: int, searches: bool) -> None:
    each = 2 * _LEAST_TO_MEASURE + LEAST_A_ROUND if searches else _LEAST_TO_MEASURE
    least = len(problem.pairs) * each
    if games < least:
        raise InputError(
            f"{games:,} games are too few for {len(problem.pairs):,} matchups. Raise "
            f"{option('games')} to at least {least:,}, and far more for precise win rates."
        )


def measure_today(problem: TuneProblem, player: Player, games: int) -> Tuned:
    """Spend all the games on measuring today's stats, and change nothing."""
    each, seats = games // len(problem.pairs), 1 if player.is_known_exact else None
    found = measure(problem, player, problem.today, each, seats)
    if player.drop_doubtful_games():  # They may be another game's, and so count for nothing.
        player.games = player.calls = 0
        found = measure(problem, player, problem.today, each, seats)
    return Tuned(problem.today, found, found, None, (problem.today, problem.today), is_best=False)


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
    partial_patches: list[tuple[Floats, Floats]] = []
    if problem.is_movable.any():
        rounds = Rounds(problem, stepper, player, before, each - before.games_a_pair - for_after)
        patch, surrogate = rounds.best_patch(patch, exact_seats or 2, rng)
        allowed = stepper.allowed(surrogate)
        is_certain = before.is_exact or (before.repeats_agree and not player.has_seen_chance)
        # Half of the last games is plenty to measure a game that has no chance in it.
        for_the_end = len(problem.pairs) * max(for_after // 2, 2)
        objective, seats = rounds.objective, exact_seats or 2
        is_even = not surrogate.is_rough and _worst_miss(surrogate, objective, patch) <= EVEN / 2
        last_game = min(games - for_the_end, player.games + player.most_enumerated)
        if is_certain and not is_even:
            enumeration = Enumeration(objective, player, allowed, seats, last_game - player.games)
            with stepper.log.direct(auto.SEARCH):
                patch = enumeration.improved(patch, rng)
            is_best = enumeration.is_complete
        if is_certain and not is_best:
            pruner = Pruner(surrogate, objective, stepper, player, seats)
            patch = pruner.pruned(patch, last_game - player.games)
        patches = growing_patches(surrogate, objective, patch)
        calls = len(patches) * len(problem.pairs) * seats
        if is_certain and calls <= games - player.games - for_the_end:
            played = [(x, player.play_patch(x, seats)) for x in patches]
            partial_patches = [(x, problem.shares @ (chances - 0.5)) for x, chances in played]
        else:
            partial_patches = [(x, surrogate.forecast(x).edges) for x in patches]
    player.drop_doubtful_games()
    left = (games - player.games) // len(problem.pairs)
    after = measure(
        problem, player, patch, left, exact_seats, may_ignore_seeds=before.repeats_agree
    )
    # Which changes are buffs is only the surrogate's view.
    is_best &= bool((problem.may_buff & problem.may_nerf).all())
    is_best &= after.is_exact or not after.shows_chance
    return Tuned(patch, before, after, surrogate, allowed, is_best, tuple(partial_patches))


def _worst_miss(surrogate: Surrogate, objective: Objective, patch: Floats) -> float:
    """Return the largest miss that the surrogate thinks likely."""
    forecast = surrogate.forecast(patch)
    return float((objective.misses(forecast.edges) + 2 * np.sqrt(forecast.variances)).max())
