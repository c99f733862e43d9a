"""Solve large fights, each beside `linprog` on a sample of its stage games.

Run: python benchmarks/duels.py [WORD]
WORD picks the rows whose name holds it. Each row runs once, in a new process and on one thread. Its
memory is the peak of that whole process.
"""

import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS / "support"))

import numpy as np
from fights import pig
from scipy.optimize import linprog

import evenhand as eh

# The duel, its hit points, and a value that is known from symmetry or from value iteration.
ROWS = {
    "`situations`, 30 × 30": (lambda: eh.example("situations"), 30, 0.5),
    "damages of 605, 850 and 1,234, 10,000 × 10,000": (
        lambda: eh.read_duel(TESTS / "data" / "failing" / "big_numbers.csv"),
        10_000,
        0.5,
    ),
    "the dice game Pig, to 100": (lambda: eh.Duel(pig(100)), 100, 0.5305927253),
}


def measured(name: str) -> str:
    build, hp, known = ROWS[name]
    duel, totals = build(), []
    start = time.process_time()
    fight = eh.solve_duel(duel, (hp, hp), progress=lambda _, total: totals.append(total))
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    low, high = fight.value_interval
    if fight.status != "optimal" or abs(fight.value - known) > 1e-8:
        raise SystemExit(f"{name}: the value is from {low} to {high}, and should be {known}.")

    rng = np.random.default_rng(0)
    games = [
        fight.stage_game(*rng.integers(1, hp + 1, 2), situation=rng.choice(duel.situations)).payoffs
        for _ in range(500)
    ]
    start = time.process_time()
    for game in games:
        linprog(np.ones(len(game)), A_ub=-(game + 1).T, b_ub=-np.ones(game.shape[1]))
    calls = seconds / (time.process_time() - start) * len(games)
    cells = [
        name,
        f"{totals[-1]:,}",
        f"{seconds:.3g} s",
        f"{calls:,.0f}",
        f"{totals[-1] / calls:.3g}",
        f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB",
        f"{high - low:.0e}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print(f"{platform.machine()}, Python {platform.python_version()}, one thread\n")
    print(
        "| Fight | States | Time | In `linprog` calls | Times as fast a state | Memory | Interval |"
    )
    print("|---|---|---|---|---|---|---|")
    for row in ROWS:
        if "".join(sys.argv[1:2]) in row:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(measured, row).result(), flush=True)
