"""Balance a large seeded roster, beside one `linprog` call a state on a sample of its stage games.

Run: python benchmarks/roster.py [FIGHTERS]
"""

import os
import platform
import resource
import sys
import time

import numpy as np
from scipy.optimize import linprog

import evenhand as eh

MOVES, HP = ["a", "b", "c", "d", "e"], (100, 75, 125)


def seeded_roster(count: int) -> eh.Roster:
    rng = np.random.default_rng(0)
    damage = {(f"F{k}", move): int(rng.integers(7, 12)) for k in range(count) for move in MOVES}

    def outcomes(a: str, b: str, move: str, reply: str) -> list[tuple[float, int, int]]:
        lead = (MOVES.index(move) - MOVES.index(reply)) % 5
        p = 0.5 if lead == 0 else rng.uniform(0.7, 0.9) if lead < 3 else rng.uniform(0.1, 0.3)
        return [(p, 0, damage[a, move]), (1 - p, damage[b, reply], 0)]

    return eh.Roster.from_function({f"F{k}": HP for k in range(count)}, MOVES, outcomes)


def peer_seconds_a_state(roster: eh.Roster) -> float:
    fight = eh.solve_duel(roster.duel("F0", "F1"), (100, 100))
    games = [fight.stage_game(h1, h2).payoffs for h1 in range(5, 101, 5) for h2 in range(5, 101, 5)]
    start = time.perf_counter()
    for game in games:
        linprog(np.ones(5), A_ub=-(game + 1).T, b_ub=-np.ones(5))
    return (time.perf_counter() - start) / len(games)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    roster = seeded_roster(count)
    start = time.perf_counter()
    result = eh.balance_roster(roster, jobs=2)
    seconds = time.perf_counter() - start
    own, worker = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    megabytes = (own + 2 * worker) / (2**20 if sys.platform == "darwin" else 2**10)
    states = count * (count - 1) // 2 * HP[2] ** 2
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{count} fighters, {states:,} states: {seconds:.0f} s, at most {megabytes:.0f} MB")
    print(f"worst edge {result.residual_before:.2%} -> {result.residual:.2%}")
    print(f"{peer_seconds_a_state(roster) * states / seconds:.0f} times as fast as linprog alone")
