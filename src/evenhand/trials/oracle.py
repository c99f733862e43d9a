"""What a method gets in the task "patch", and how its answer is scored on the truth."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.examples.made_up import KnownGame
from evenhand.problems.numeric import Floats, whole_number
from evenhand.solvers.backends.settings import Clock

_TOLERANCE = 0.02  # In win rate. It is that of the verdicts of `balance`.
_ROUNDING = 1e-12
_DIRECTIONS = {"nerf": 1, "buff": -1, "watch": 0, "leave": 0}


class SamplingOracle:
    """Samples of a symmetric game, which a method must balance without its true win rates.

    The strategies are numbered from 0. A patch is a handicap for each. A handicap of 0 changes
    nothing, and one of `h` takes about `h` off the strategy's log odds of winning.

    Attributes:
        size: The number of strategies.
        wins: `wins[a, b]` has the games that `a` has won against `b` in the unpatched game.
        games_left: How many more games may be played, at any patch.
        bound: No handicap may be larger than this, either way. It is infinite in a season.
        rng: A seeded NumPy generator, for a method's own random choices.
    """

    def __init__(self, game: KnownGame, seed: int, clock: Clock) -> None:
        self._game, self._clock, self._played = game, clock, 0
        self._dice, self.rng = np.random.default_rng(seed).spawn(2)
        self.size, self.wins, self.bound = len(game.wins), game.wins.copy(), game.bound

    @property
    def games_left(self) -> int:
        """What is left of the budget."""
        return self._game.budget - self._played

    def play(self, handicaps: Any, a: int, b: int, games: int) -> int:
        """Play `a` against `b` at this patch, and return the wins of `a`."""
        self._clock.check()
        games = whole_number(games, "The number of games")
        if games > self.games_left:
            raise InputError(f"It asked for {games:,} games, with {self.games_left:,} left.")
        if a == b or a not in range(self.size) or b not in range(self.size):
            raise InputError(f"{a} and {b} are not two strategies from 0 to {self.size - 1}.")
        self._played += games
        return self._game.play(checked_patch(self._game, handicaps), a, b, games, self._dice)

    def play_all(self, handicaps: Any, games: int) -> Floats:
        """Share at most `games` evenly among all pairs, and return the wins as in `wins`."""
        pairs = list(combinations(range(self.size), 2))
        wins, each = np.zeros((self.size, self.size)), games // len(pairs)
        for a, b in pairs:
            wins[a, b] = self.play(handicaps, a, b, each)
            wins[b, a] = each - wins[a, b]
        return wins


def checked_patch(game: KnownGame, handicaps: Any) -> Floats:
    patch = np.array(handicaps, float)
    if patch.shape != (len(game.wins),):
        raise InputError(f"Its patch has the shape {patch.shape}, not ({len(game.wins)},).")
    if not np.isfinite(patch).all():
        raise InputError("Its patch is not finite.")
    if np.abs(patch).max() > game.bound + _ROUNDING:
        raise InputError(f"Its patch has a handicap beyond the bound of {game.bound:.3g}.")
    return patch


def quality(game: KnownGame, patch: Floats, verdicts: Sequence[str] | None) -> dict[str, Any]:
    """Score a patch on the true win rates, as the fields of a `Run`.

    Without verdicts, a patch nerfs or buffs those whose win rate it moves beyond the tolerance.
    """
    before, after = (game.chances(one).mean(axis=1) - 0.5 for one in (0 * patch, patch))
    if verdicts is None:
        claimed = np.sign(before - after) * (np.abs(before - after) > _TOLERANCE)
    elif len(verdicts) == len(patch) and set(verdicts) <= _DIRECTIONS.keys():
        claimed = np.array([_DIRECTIONS[verdict] for verdict in verdicts])
    else:
        raise InputError(f"Its verdicts are not one of {', '.join(_DIRECTIONS)} for each strategy.")
    is_right = claimed * before > _ROUNDING
    return {
        "residual": float(np.abs(after).max()),
        "imbalance_before": float(np.sqrt(np.mean(before**2))),
        "imbalance": float(np.sqrt(np.mean(after**2))),
        "change": float(np.abs(patch).mean()),
        "false_verdicts": int(np.sum((claimed != 0) & ~is_right)),
        "missed_verdicts": int(np.sum((np.abs(before) > _TOLERANCE) & ~is_right)),
    }
