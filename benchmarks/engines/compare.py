"""Tune two engines that others wrote, Pokémon Showdown and pyminion's Dominion, beside feedback.

Run: pip install ".[benchmarks]" && npm install --prefix benchmarks/engines
     python benchmarks/engines/compare.py [levels] [stats] [costs] [challengers] [--method NAME]

Each figure is the median of three seeds, and each patch is scored on fresh games. Finished runs are
kept in build/engines, so the same command goes on where it stopped. Delete them to start again.
"""

import argparse
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import combinations
from pathlib import Path

import dominion
import numpy as np

import evenhand as eh
from evenhand.reading.stats import read_stats

FOLDER = Path(__file__).parent
KEPT = FOLDER.parents[1] / "build" / "engines"
SEEDS = range(3)
FRESH_GAMES, FRESH_SEED = 11_000, 99
FEEDBACK_ROUNDS = 10


@cache
def _showdown_process() -> subprocess.Popen:
    command = ["node", FOLDER / "showdown.js"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def showdown(stats: dict, a: str, b: str, games: int, rng: np.random.Generator) -> float:
    process = _showdown_process()
    request = {"stats": stats, "a": a, "b": b, "games": games, "seed": int(rng.integers(2**31))}
    print(json.dumps(request), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())["wins"]


@dataclass
class Row:
    """One game with its ranges and budget.

    Attributes:
        nudged: Feedback's rule: a stat's next value, from its value and its holder's edge.
        challengers: Strategies outside the field. They are always scored.
        tells_challengers: Whether `tune` is given them.
    """

    file: Path
    simulate: Callable
    vary: dict
    games: int
    nudged: Callable | None
    challengers: Path | None = None
    tells_challengers: bool = False

    def __post_init__(self) -> None:
        self.sheet = read_stats(self.file, self.vary, None)
        self.names = self.sheet.names

    def lead(self, stats: dict, a: str, b: str, games: int, rng: np.random.Generator) -> float:
        """Return a's win rate against b less ½, from half of the games in each seat."""
        each = games // 2
        first, second = (self.simulate(stats, *seats, each, rng) for seats in ((a, b), (b, a)))
        return (first - second) / (2 * each)

    def edges(self, stats: dict, games: int, rng: np.random.Generator) -> np.ndarray:
        pairs = list(combinations(range(len(self.names)), 2))
        leads = np.zeros((len(self.names),) * 2)
        for i, j in pairs:
            leads[i, j] = self.lead(stats, self.names[i], self.names[j], games // len(pairs), rng)
        return (leads - leads.T).mean(axis=1)

    def score(self, stats: dict) -> dict[str, float]:
        rng = np.random.default_rng(FRESH_SEED)
        edges = 100 * self.edges(stats, FRESH_GAMES, rng)
        moves = [abs(stats[one.name][one.stat] - one.value) for one in self.sheet.stats]
        score = {
            "root mean square": float(np.sqrt(np.mean(edges**2))),
            "worst edge": float(np.abs(edges).max()),
            "changes": int(np.count_nonzero(moves)),
            "total change": sum(moves),
        }
        if self.challengers:
            decks = eh.read_elements(self.challengers).table
            each = FRESH_GAMES // 3 // (len(decks) * len(self.names))
            leads = [[self.lead(stats, a, b, each, rng) for b in self.names] for a in decks]
            score["best challenger"] = 50 + 100 * float(np.mean(leads, axis=1).max())
        return score


def today(row: Row, seed: int) -> dict:
    return row.sheet.todays


def tune(row: Row, seed: int) -> dict:
    told = {"challengers": row.challengers} if row.tells_challengers else {}
    return eh.tune(row.file, row.simulate, row.games, seed, vary=row.vary, **told).stats


def feedback(row: Row, seed: int) -> dict:
    """Nudge each stat by its holder's edge, and average the later half of the iterates."""
    rng, knobs = np.random.default_rng(seed), [one for one in row.sheet.stats if one.range]
    holders = [row.names.index(one.name) for one in knobs]
    low, high = np.array([[one.range.low, one.range.high] for one in knobs]).T

    def stats_at(values: np.ndarray) -> dict:
        stats = row.sheet.todays
        for one, value in zip(knobs, values.clip(np.ceil(low), np.floor(high)), strict=True):
            stats[one.name][one.stat] = round(value)
        return stats

    iterates = [np.array([one.value for one in knobs], float)]
    for _ in range(FEEDBACK_ROUNDS):
        edges = row.edges(stats_at(iterates[-1]), row.games // FEEDBACK_ROUNDS, rng)
        iterates.append(row.nudged(iterates[-1], edges[holders]).clip(low, high))
    return stats_at(np.mean(iterates[-FEEDBACK_ROUNDS // 2 :], axis=0))


def scaled(gain: float) -> Callable:
    return lambda values, edges: values * np.exp(-gain * edges)


def shifted(gain: float) -> Callable:
    return lambda values, edges: values + gain * edges


SPECIES, KINGDOM, DECKS = (FOLDER / f"{name}.csv" for name in ("species", "kingdom", "challengers"))
BASE_STATS = dict.fromkeys(["hp", "atk", "def", "spa", "spd", "spe"], ("50%", "200%"))
# Feedback is told which way is a nerf, and its gains are the best of several that were tried.
ROWS = {
    "levels": Row(SPECIES, showdown, {"level": (30, 100)}, 9_000, scaled(0.2)),
    "stats": Row(SPECIES, showdown, BASE_STATS, 18_000, scaled(0.5)),
    "costs": Row(KINGDOM, dominion.play, {"cost": (2, 7)}, 5_600, shifted(4), DECKS),
    "challengers": Row(KINGDOM, dominion.play, {"cost": (2, 7)}, 5_600, None, DECKS, True),
}
METHODS = {method.__name__: method for method in (today, feedback, tune)}


def kept(name: str, compute: Callable, *arguments: object) -> dict:
    """Return what an earlier run has computed under this name, or else compute and keep it."""
    file = KEPT / f"{name}.json"
    if not file.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(compute(*arguments)))
    return json.loads(file.read_text())


def compare(title: str, row: Row, method: str) -> None:
    scores = []
    for seed in SEEDS:
        stats = kept(f"{method}-{title}-{seed}", METHODS[method], row, seed)
        digest = sha256(json.dumps(stats).encode()).hexdigest()[:16]  # One patch has one score.
        scores.append(kept(f"score-{digest}", row.score, stats))
    print(f"{title}, {row.games:,} games, {method}")
    for key in scores[0]:
        figures = [score[key] for score in scores]
        each = " ".join(f"{figure:.1f}" for figure in figures)
        print(f"  {key:17}{np.median(figures):7.1f}  ({each})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--method", choices=METHODS, action="append")
    given = parser.parse_args()
    for title in given.rows:
        for method in given.method or METHODS:
            if method != "feedback" or ROWS[title].nudged:
                compare(title, ROWS[title], method)
