"""How far a fight's value may be off, when its probabilities were estimated from a log.

Each pair of moves gets a Dirichlet posterior: its counts, and one more exchange that is shared
among the outcomes that it might have had. Those are all that the situation has shown, to either
fighter, and a clean hit by either. Tables are drawn from the posterior, and each is solved.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from evenhand.problems.duel.duel import Duel, is_plain, tabulated
from evenhand.problems.duel.fight import Fight
from evenhand.problems.duel.outcomes import Outcome
from evenhand.problems.numeric import Floats

CONFIDENCE = 0.95
FEWEST_SAMPLES = 39  # The lowest and the highest of 39 draws hold 95% between them.
_USUAL_SAMPLES = 199
_PRIOR_EXCHANGES = 1.0
_LEAST_CHANCE = 1e-6  # A drawn chance that is any smaller would be lost to rounding in a cycle.
# Work is counted in waves of a plain duel, of which some 2,000 take a second.
_MOST_WORK = {_USUAL_SAMPLES: 6_000, FEWEST_SAMPLES: 60_000}
_STATES_IN_A_WAVE = 500
_CYCLIC_SLOWDOWN = 30


def default_samples(fight: Fight) -> int:
    """Return how many tables to draw: fewer for a large fight, and 0 if that is still slow."""
    work = sum(fight.size) * fight.rounds**2 + fight.states / _STATES_IN_A_WAVE
    if not is_plain(fight.duel):
        work *= _CYCLIC_SLOWDOWN
    return next((samples for samples, most in _MOST_WORK.items() if samples * work <= most), 0)


def log_interval(
    fight: Fight, samples: int, value_of: Callable[[Fight], float]
) -> tuple[float, float]:
    """Return the central interval of the values of `samples` drawn tables. The draws are seeded."""
    values = []
    for duel in _drawn_duels(fight.duel, samples, np.random.default_rng(0)):
        drawn = replace(fight, duel=duel)
        drawn.check_size()
        values.append(value_of(drawn))
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(values, [tail, 1 - tail], method="weibull")
    return float(low), float(high)


def _drawn_duels(duel: Duel, samples: int, rng: np.random.Generator) -> Iterator[Duel]:
    counted = [row._replace(weight=row.times_seen or 0) for row in duel._outcomes]
    mean = tabulated([*counted, *_prior_outcomes(counted)], duel.resources, is_log=True)
    totals: dict[tuple[str, str, str], float] = defaultdict(lambda: _PRIOR_EXCHANGES)
    for row in counted:
        totals[row.pair] += row.weight
    concentrations = []
    for one in mean._situations:
        exchanges = [[totals[one.name, a, b] for b in one.col_moves] for a in one.row_moves]
        concentrations.append(one.probabilities * np.array(exchanges)[..., None])
    for _ in range(samples):
        situations = tuple(
            replace(one, probabilities=_dirichlet(own, rng))
            for one, own in zip(mean._situations, concentrations, strict=True)
        )
        drawn = copy(mean)
        vars(drawn).update(_situations=situations, probabilities=situations[0].probabilities)
        yield drawn


def _prior_outcomes(counted: list[Outcome]) -> Iterator[Outcome]:
    """Yield what each pair might have done. Resources stay, so that the same moves are legal."""
    seen = sorted((row for row in counted if row.weight), key=lambda row: row.weight)
    commonest = {row.pair: row for row in seen}
    hit, no_heals = max(1, *(max(row.taken, row.dealt) for row in seen)), (0, 0)
    results = {
        row.situation: {(0, hit, no_heals, row.situation), (hit, 0, no_heals, row.situation)}
        for row in seen
    }
    for row in seen:
        for view in (row, row.mirrored()):
            results[row.situation].add((view.taken, view.dealt, view.heals, view.next))
    for usual in commonest.values():
        possible = sorted(results[usual.situation])
        weight = _PRIOR_EXCHANGES / len(possible)
        for taken, dealt, heals, following in possible:
            yield usual._replace(
                taken=taken, dealt=dealt, heals=heals, next=following, weight=weight
            )


def _dirichlet(concentrations: Floats, rng: np.random.Generator) -> Floats:
    """Draw once along the last axis, and leave every possible outcome some chance."""
    draws = rng.gamma(concentrations)
    shares = draws / draws.sum(axis=-1, keepdims=True) + _LEAST_CHANCE * (concentrations > 0)
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))
