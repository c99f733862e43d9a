"""Time whole public calls, certificates included, each beside its peer on the same seeded input.

Run: pip install ".[benchmarks]" && python benchmarks/speed.py [WORD]
WORD picks the rows whose name holds it. The two take turns, and each time is the best of a few
runs, in CPU seconds on one thread.
"""

import os
import platform
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import nashpy
import numpy as np
import pandas as pd
from peers import lm_logistic, lm_multiplicative, pot_sinkhorn
from scipy.optimize import linprog
from scipy.special import expit

import evenhand as eh
from evenhand.problems.examples.planted import Family
from evenhand.problems.examples.real_games import blotto
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.direct import newton

Call = Callable[[], object]
Times = tuple[float, float]


def seconds(*calls: Call, budget: float = 4.0, least_rounds: int = 3) -> list[float]:
    rounds: list[list[float]] = []
    while len(rounds) < least_rounds or (np.sum(rounds) < budget and len(rounds) < 300):
        rounds.append([])
        for call in calls:
            start = time.process_time()
            call()
            rounds[-1].append(time.process_time() - start)
    return np.min(rounds, axis=0).tolist()


def win_rates(size: int, spread: float = 0.5) -> np.ndarray:
    rng = np.random.default_rng(0)
    strength, noise = 0.4 * rng.normal(size=size), spread * rng.normal(size=(size, size))
    return expit(strength[:, None] - strength + noise - noise.T)


def damages(size: int) -> np.ndarray:
    return np.exp(np.random.default_rng(0).normal(size=(size, size)))


def duel_with(moves: int) -> eh.Duel:
    rng = np.random.default_rng(0)
    rows = []
    for i, j in np.ndindex(moves, moves):
        p = rng.uniform(0.1, 0.9)
        rows += [(i, j, p, 0, rng.integers(1, 7)), (i, j, 1 - p, rng.integers(1, 7), 0)]
    return eh.Duel(rows)


def balancing(a: np.ndarray, peer: Callable[[np.ndarray], object], **arguments: Any) -> Times:
    """Ours starts from the bare array too, so that checking and copying it count."""
    ours, theirs = seconds(partial(eh.balance, a, **arguments), partial(peer, a))
    return ours, theirs


def limited(a: np.ndarray, limit: eh.Limit, objective: str | None = None) -> Times:
    """A limit that holds the answer back, beside LM on 1,000 strategies without any."""
    call = partial(eh.balance, a, limits=[limit], objective=objective)
    if call().status != "closest":
        raise SystemExit("The limit does not bind, so this would measure nothing.")
    ours, theirs = seconds(call, partial(lm_logistic, win_rates(1000)))
    return ours, theirs


def paper_example(name: str) -> Times:
    a = eh.example(name).payoffs
    if name == "ssf2t":
        return balancing(a / 10, lm_logistic, solver="newton")
    return balancing(a, lm_multiplicative, handicap="multiplicative", value=1, solver="newton")


def paper_examples() -> Times:
    ours, theirs = np.sum([paper_example(name) for name in PAPER_EXAMPLES], axis=0)
    return ours, theirs


def linprog_calls(duel: eh.Duel) -> tuple[Call, int]:
    """One call a state for a sample of stage games, and the size of the sample."""
    fight = eh.solve_duel(duel, (30, 30))
    games = [fight.stage_game(h1, h2).payoffs + 1 for h1, h2 in np.ndindex(30, 30) if h1 * h2][::4]
    ones = np.ones(len(games[0]))
    return lambda: [linprog(ones, -game.T, -ones) for game in games], len(games)


def dueling(duel: eh.Duel, hp: int, solver: str) -> Times:
    peer, states = linprog_calls(duel)
    ours, theirs = seconds(partial(eh.solve_duel, duel, (hp, hp), solver=solver), peer)
    return ours, theirs / states * hp**2


def solving(size: int) -> Times:
    a = np.random.default_rng(0).normal(size=(size, size))
    # Nashpy takes half a minute on the largest, so it runs as rarely as it may.
    (theirs,) = seconds(nashpy.Game(a).linear_program, least_rounds=1)
    return seconds(partial(eh.nash, a))[0], theirs


def published_blotto(coins: int, fields: int) -> np.ndarray:
    """Blotto over 3, with thirds that are off in the last digit, as published tables have them."""
    won = blotto(coins, fields)
    return np.sign(won) * (1 - (3 - np.abs(won)) / 3)


def averaging(a: np.ndarray) -> Times:
    import pyspiel
    from open_spiel.python.algorithms.nash_averaging import nash_averaging

    game = pyspiel.create_matrix_game(a.tolist(), (-a).tolist())
    ours, theirs = seconds(partial(eh.nash, a, maxent=True), partial(nash_averaging, game))
    return ours, theirs


def ranging(a: np.ndarray) -> Times:
    """The peer finds both ends of one side's ranges, in a game whose value it is told is 0."""
    size, sample = len(a), np.eye(len(a))[:: len(a) // 10]
    safe = -a.T, np.zeros(size), np.ones((1, size)), [1]
    ours, theirs = seconds(
        partial(eh.nash, a, ranges=True), lambda: [linprog(c, *safe) for c in (*sample, *-sample)]
    )
    return ours, theirs / len(sample) * size


def newton_iterations(family: Family, seed: int) -> int:
    clock = Clock("newton", None)
    newton.solve(family.balancing("multiplicative", seed)[0], clock)
    return clock.iterations


def in_teams(a: np.ndarray, size: int) -> Times:
    ours, theirs = seconds(partial(eh.nash, a, team=size), partial(eh.nash, a))
    return ours, theirs


def reading(size: int) -> Times:
    names = [f"S{i}" for i in range(size)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chart.csv")
        pd.DataFrame(win_rates(size).round(3), names, names).to_csv(path)
        ours, theirs = seconds(
            partial(eh.read_game, path), partial(pd.read_csv, path, index_col=0), budget=10
        )
    return ours, theirs


def peak_megabytes(call: Call) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def shown(time: float) -> str:
    return f"{time * 1000:.3g} ms" if time < 0.9995 else f"{float(f'{time:.3g}'):,g} s"


STREET_FIGHT = eh.example("street-fight")
PAPER_EXAMPLES = ["pokemon", "pokemon-dual", "wh40k-7", "wh40k-8", "ssf2t"]
BLOTTOS = published_blotto(5, 5), published_blotto(10, 4)
BOUNDS = [eh.Bounds(-0.5, 0.5)]
RANGE = eh.MatchupRange(0.15, 0.85)
ROWS: dict[str, tuple[str, Callable[[], Times]]] = {
    "logistic, 1,000 strategies": ("LM", lambda: balancing(win_rates(1000), lm_logistic)),
    "logistic, 1,000 strategies, bounds ±0.5": (
        "LM without bounds",
        lambda: balancing(win_rates(1000), lm_logistic, limits=BOUNDS),
    ),
    "logistic, 170 strategies, bounds ±0.5, `worst-case`": (
        "LM on 1,000",
        lambda: limited(win_rates(170), *BOUNDS, "worst-case"),
    ),
    "logistic, 170 strategies, matchup range": (
        "LM on 1,000",
        lambda: limited(win_rates(170, 0.33), RANGE),
    ),
    "logistic, 1,000 strategies, matchup range": (
        "LM on 1,000",
        lambda: limited(win_rates(1000, 0.28), RANGE),
    ),
    "multiplicative 2,000 × 2,000": (
        "POT's `sinkhorn`",
        lambda: balancing(damages(2000), pot_sinkhorn),
    ),
    "multiplicative 300 × 300, `ipopt`": (
        "LM",
        lambda: balancing(damages(300), lm_multiplicative, solver="ipopt"),
    ),
    "the paper's examples together, `newton`": ("LM", paper_examples),
    **{f"`{name}` alone": ("LM", partial(paper_example, name)) for name in PAPER_EXAMPLES},
    "duel 100 × 100, `highs`": ("`linprog` a state", lambda: dueling(STREET_FIGHT, 100, "highs")),
    "duel 1,000 × 1,000": ("`linprog` a state", lambda: dueling(STREET_FIGHT, 1000, "auto")),
    "duel 200 × 200, 12 moves a side": (
        "`linprog` a state",
        lambda: dueling(duel_with(12), 200, "auto"),
    ),
    "Nash 300 × 300": ("Nashpy's `linear_program`", lambda: solving(300)),
    "Nash 1,000 × 1,000": ("Nashpy's `linear_program`", lambda: solving(1000)),
    **{
        f"Nash `maxent`, Blotto with {len(a)} strategies": ("OpenSpiel", partial(averaging, a))
        for a in BLOTTOS
    },
    **{
        f"Nash `ranges`, Blotto with {len(a)} strategies": ("`linprog` an end", partial(ranging, a))
        for a in BLOTTOS
    },
    "teams of 30 from 300": ("a plain `nash`", lambda: in_teams(win_rates(300), 30)),
    "reading a CSV of 3,000 × 3,000": ("pandas' `read_csv`", lambda: reading(3000)),
}
GROWTH: dict[str, tuple[tuple[int, int], Callable[[int], Call]]] = {
    "logistic": ((1581, 5000), lambda n: partial(eh.balance, win_rates(n))),
    "logistic, bounds ±0.5": (
        (1581, 5000),
        lambda n: partial(eh.balance, win_rates(n), limits=BOUNDS),
    ),
    "logistic, matchup range": (
        (316, 1000),
        lambda n: partial(eh.balance, win_rates(n, 0.28), limits=[RANGE]),
    ),
    "multiplicative": ((1581, 5000), lambda n: partial(eh.balance, damages(n))),
    "duel": ((316, 1000), lambda n: partial(eh.solve_duel, STREET_FIGHT, (n, n))),
}

if __name__ == "__main__":
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    print(f"{platform.machine()}, Python {platform.python_version()}, one thread\n")
    print("| Work | evenhand | Peer | Times as fast |\n|---|---|---|---|")
    for name, (peer, measure) in ROWS.items():
        if word in name:
            ours, theirs = measure()
            cells = [name, shown(ours), f"{peer}, {shown(theirs)}", f"{theirs / ours:.3g}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    if word in "iterations of newton":
        counts = [newton_iterations(Family("sparse", 100, 2), seed) for seed in range(100)]
        print(f"\n`newton` on `sparse:100:2`, 100 seeds: at most {max(counts)} iterations")
    print("\n| Growth | Size a side | Time | Peak memory beyond the input |\n|---|---|---|---|")
    for name, (sizes, make) in GROWTH.items():
        if word in f"growth: {name}":
            calls = [make(size) for size in sizes]
            cells = [
                name,
                " → ".join(f"{size:,}" for size in sizes),
                " → ".join(map(shown, seconds(*calls))),
                " → ".join(f"{peak_megabytes(call):.0f} MB" for call in calls),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
