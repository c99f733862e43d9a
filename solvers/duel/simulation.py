"""Play a duel out at random, from the strategies and the rules but none of the solved values."""

from statistics import NormalDist

import numpy as np

from evenhand.problems.numeric import Floats, Ints

CONFIDENCE = 0.95
_FIGHTS_AT_ONCE = 20_000


def play_out(
    probabilities: Floats,
    damages: Ints,
    x: Floats,
    y: Floats,
    fights: int,
    rng: np.random.Generator,
) -> tuple[int, int, int]:
    """Count wins, draws and losses from the last state of the strategy tables `x` and `y`."""
    # Exchanges that hurt nobody change nothing, so only the next one that hurts is drawn.
    hurting = probabilities * damages.any(axis=1)
    wins = losses = 0
    for first in range(0, fights, _FIGHTS_AT_ONCE):
        hp = np.tile(np.array(x.shape[1:]) - 1, (min(_FIGHTS_AT_ONCE, fights - first), 1))
        while len(hp):
            mixes = x[:, *hp.T], y[:, *hp.T]
            running = np.einsum("is,js,ijk->sk", *mixes, hurting, optimize=True).cumsum(axis=1)
            goes_on = running[:, -1] > 0  # The others repeat for ever, and are draws.
            hp, running = hp[goes_on], running[goes_on]
            picks = (running <= rng.random((len(hp), 1)) * running[:, -1:]).sum(axis=1)
            hp = hp - damages[picks]
            row_stands, col_stands = (hp > 0).T
            wins += int((row_stands & ~col_stands).sum())
            losses += int((col_stands & ~row_stands).sum())
            hp = hp[row_stands & col_stands]
    return wins, fights - wins - losses, losses


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """It holds near 0 and 1 too. Draws can only lower the variance, and make it cautious."""
    spread = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    middle, reach = mean + spread / 2, (spread * mean * (1 - mean) + spread**2 / 4) ** 0.5
    return max((middle - reach) / (1 + spread), 0.0), min((middle + reach) / (1 + spread), 1.0)
