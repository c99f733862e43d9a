"""Time whole public calls, certificates included, each beside its peer on the same seeded input.

Run: pip install ".[benchmarks]" && python benchmarks/speed.py [WORD]
WORD picks the rows whose name holds it. Times are the best of a few runs, in CPU seconds.
"""

import os
import platform
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import nashpy
import numpy as np
import ot
from scipy.optimize import linprog, root
from scipy.special import expit, logit

import evenhand as eh


def seconds(call: Callable[[], object], budget: float = 3.0) -> float:
    times: list[float] = []
    while len(times) < 2 or (sum(times) < budget and len(times) < 200):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def win_rates(size: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    strength, noise = 0.4 * rng.normal(size=size), 0.5 * rng.normal(size=(size, size))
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


def lm_logistic(a: np.ndarray) -> object:
    """The paper's method: one handicap fixed, and an analytic Jacobian."""
    leads = logit(a)

    def payoffs(h: np.ndarray) -> np.ndarray:
        h = np.append(0, h)
        return expit(leads + h - h[:, None])

    def jacobian(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        slopes = f * (1 - f) / len(a)
        return (slopes - np.diag(slopes.sum(axis=1)))[:, 1:]

    return root(
        lambda h: payoffs(h).mean(axis=1) - 0.5, np.zeros(len(a) - 1), jac=jacobian, method="lm"
    )


def lm_multiplicative(a: np.ndarray) -> object:
    height, width = a.shape

    def payoffs(h: np.ndarray) -> np.ndarray:
        h = np.exp(np.append(0, h))
        return a * h[height:] / h[:height, None]

    def residuals(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        return np.append(f.mean(axis=1) - 1, 1 - f.mean(axis=0))

    def jacobian(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        blocks = [[-np.diag(f.mean(axis=1)), f / width], [f.T / height, -np.diag(f.mean(axis=0))]]
        return np.block(blocks)[:, 1:]

    return root(residuals, np.zeros(height + width - 1), jac=jacobian, method="lm")


def pot_sinkhorn(a: np.ndarray) -> object:
    weights = np.full(len(a), 1 / len(a))
    return ot.sinkhorn(weights, weights, -np.log(a), 1.0, stopThr=1e-12, log=True)


def linprog_seconds_a_state(duel: eh.Duel) -> float:
    fight = eh.solve_duel(duel, (30, 30))
    games = [fight.stage_game(h1, h2).payoffs + 1 for h1, h2 in np.ndindex(30, 30) if h1 * h2]
    ones = np.ones(len(games[0]))
    return seconds(lambda: [linprog(ones, -game.T, -ones) for game in games[::8]]) / len(games[::8])


def balancing(
    a: np.ndarray, peer: Callable[[np.ndarray], object], **arguments
) -> tuple[float, float]:
    game = eh.Game(a)
    return seconds(partial(eh.balance, game, **arguments)), seconds(partial(peer, a))


def paper_examples() -> tuple[float, float]:
    names = ["pokemon", "pokemon-dual", "wh40k-7", "wh40k-8"]
    times = [
        balancing(
            eh.example(name).payoffs,
            lm_multiplicative,
            handicap="multiplicative",
            value=1,
            solver="newton",
        )
        for name in names
    ]
    times.append(balancing(eh.example("ssf2t").payoffs / 10, lm_logistic, solver="newton"))
    return max(times, key=lambda pair: pair[0] / pair[1])


def dueling(duel: eh.Duel, hp: int, solver: str) -> tuple[float, float]:
    ours = seconds(partial(eh.solve_duel, duel, (hp, hp), solver=solver))
    return ours, linprog_seconds_a_state(duel) * hp**2


def solving(size: int) -> tuple[float, float]:
    a = np.random.default_rng(0).normal(size=(size, size))
    return seconds(partial(eh.nash, a)), seconds(nashpy.Game(a).linear_program)


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


STREET_FIGHT = eh.example("street-fight")
ROWS: dict[str, tuple[str, Callable[[], tuple[float, float]]]] = {
    "logistic, 1,000 strategies": ("LM", lambda: balancing(win_rates(1000), lm_logistic)),
    "logistic, 1,000 strategies, bounds ±0.5": (
        "LM without bounds",
        lambda: balancing(win_rates(1000), lm_logistic, limits=[eh.Bounds(-0.5, 0.5)]),
    ),
    "multiplicative 2,000 × 2,000": (
        "POT's `sinkhorn`",
        lambda: balancing(damages(2000), pot_sinkhorn),
    ),
    "multiplicative 300 × 300, `ipopt`": (
        "LM",
        lambda: balancing(damages(300), lm_multiplicative, solver="ipopt"),
    ),
    "the paper's examples, `newton`, the worst": ("LM", paper_examples),
    "duel 100 × 100, `highs`": ("`linprog` a state", lambda: dueling(STREET_FIGHT, 100, "highs")),
    "duel 1,000 × 1,000": ("`linprog` a state", lambda: dueling(STREET_FIGHT, 1000, "auto")),
    "duel 200 × 200, 12 moves a side": (
        "`linprog` a state",
        lambda: dueling(duel_with(12), 200, "auto"),
    ),
    "Nash 300 × 300": ("Nashpy's `linear_program`", lambda: solving(300)),
}
GROWTH: dict[str, Callable[[], Callable[[], object]]] = {
    **{
        f"growth: logistic, {n:,}": lambda n=n: partial(eh.balance, eh.Game(win_rates(n)))
        for n in (1581, 5000)
    },
    **{
        f"growth: multiplicative, {n:,} a side": lambda n=n: partial(
            eh.balance, eh.Game(damages(n))
        )
        for n in (1581, 5000)
    },
    **{
        f"growth: duel, {n:,} a side": lambda n=n: partial(eh.solve_duel, STREET_FIGHT, (n, n))
        for n in (316, 1000)
    },
}

if __name__ == "__main__":
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    print(f"{platform.machine()}, Python {platform.python_version()}, one thread\n")
    print("| Work | evenhand | Peer | Times as fast |\n|---|---|---|---|")
    for name, (peer, measure) in ROWS.items():
        if word in name:
            ours, theirs = measure()
            print(
                f"| {name} | {ours:.2g} s | {peer}, {theirs:.3g} s | {theirs / ours:.3g} |",
                flush=True,
            )
    print("\n| Work | Time | Peak memory beyond the input |\n|---|---|---|")
    for name, make in GROWTH.items():
        if word in name:
            call, label = make(), name.removeprefix("growth: ")
            print(
                f"| {label} | {seconds(call):.2g} s | {peak_megabytes(call):.0f} MB |", flush=True
            )
