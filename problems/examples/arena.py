"""A made-up unit battle whose chances are also known exactly.

Both sides swing each round. A double kill or a time-out is a coin toss. Each unit deals bonus
damage to the next one in the stats. With a `spread` of 0, hit points act in steps.
"""

import numpy as np

from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.stats import SHARED, Stats

ROUNDS = 60


def _blows(stats: Stats, a: str, b: str) -> Ints:
    """The equally likely damages of one hit by a on b."""
    shared, names = stats[SHARED], [name for name in stats if name != SHARED]
    has_bonus = b == names[(names.index(a) + 1) % len(names)]
    base = stats[a]["damage"] * (shared["bonus"] if has_bonus else 1)
    middle, reach = base - shared["plating"] * stats[b]["armour"], base * shared["spread"]
    return np.asarray(np.maximum(1, np.arange(round(middle - reach), round(middle + reach) + 1)))


def fight(stats: Stats, a: str, b: str, games: int, rng: np.random.Generator) -> int:
    """How many of the games a wins."""

    def rounds_survived(attacker: str, target: str) -> Ints:
        hits = rng.random((games, ROUNDS)) < stats[attacker]["accuracy"]
        dealt = hits * rng.choice(_blows(stats, attacker, target), hits.shape)
        return np.asarray((dealt.cumsum(axis=1) < round(stats[target]["hp"])).sum(axis=1))

    lead = rounds_survived(b, a) - rounds_survived(a, b)
    return int((lead > 0).sum() + rng.binomial((lead == 0).sum(), 0.5))


def _lifetime(stats: Stats, attacker: str, target: str) -> Floats:
    """The chances that the target survives exactly 0, 1, ..., ROUNDS rounds."""
    from scipy.stats import binom

    hp, damages = round(stats[target]["hp"]), _blows(stats, attacker, target)
    taken, alive = np.eye(1, hp)[0], np.zeros(ROUNDS + 1)
    for hits in range(min(ROUNDS, (hp - 1) // damages.min()) + 1):
        alive[hits] = taken.sum()
        taken = np.convolve(taken, np.bincount(damages) / len(damages))[:hp]
    counts = np.arange(ROUNDS + 1)
    survives = binom.pmf(counts, counts[:, None], stats[attacker]["accuracy"]) @ alive
    return np.asarray(-np.diff(survives, append=0))


def exact(stats: Stats, a: str, b: str) -> float:
    """The true chance that a beats b."""
    mine, theirs = _lifetime(stats, b, a), _lifetime(stats, a, b)
    return float(mine @ (theirs.cumsum() - theirs / 2))
