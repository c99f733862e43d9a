"""Tune the two made-up games in games/, beside Optuna's TPE, CMA-ES and plain feedback.

Run: python benchmarks/tune.py [arena] [steps] [coverage] [cards]

Each figure is the median of five seeds, scored on the truth. The peers spend all their games on the
search, while `tune` keeps a quarter to measure the game before and after.
"""

import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import cma
import numpy as np
import optuna
from games import cards

import evenhand as eh
from evenhand.jobs.balance.trial_patch import averaged_steps
from evenhand.problems.examples import arena
from evenhand.reading.stats import read_stats

FOLDER = Path(__file__).with_name("games")
UNITS = read_stats(FOLDER / "arena.csv", None, None).names
SEEDS = range(5)
GAMES_FOR_TRUTH = 250  # Of each pair of decks, for which there is no formula.


@dataclass
class Game:
    """A point is each knob's change from today: in logs for the arena, in mana for the cards."""

    file: Path
    simulate: Callable
    strategies: list[str]
    elements: dict | None = None
    most_changes: int | None = None

    def __post_init__(self) -> None:
        self.sheet = read_stats(self.file, None, None)
        self.knobs = [one for one in self.sheet.stats if one.range]
        self.today = np.array([one.value for one in self.knobs], float)
        ends = np.array([[one.range.low, one.range.high] for one in self.knobs]).T
        self.low, self.high = ends - self.today if self.elements else np.log(ends / self.today)
        self.pairs = list(combinations(range(len(self.strategies)), 2))

    def stats(self, point: np.ndarray) -> dict:
        point = point.clip(self.low, self.high)
        if self.most_changes:
            point[np.argsort(-np.abs(point))[self.most_changes :]] = 0
        values = self.today + point if self.elements else self.today * np.exp(point)
        stats = self.sheet.todays
        for one, value in zip(self.knobs, values, strict=True):
            stats[one.name][one.stat] = round(value)
        return stats

    def edges(self, chance: Callable[[str, str], float]) -> np.ndarray:
        leads = np.zeros((len(self.strategies),) * 2)
        for i, j in self.pairs:
            leads[i, j] = chance(self.strategies[i], self.strategies[j]) - 0.5
        return (leads - leads.T).mean(axis=1)

    def played(self, stats: dict, games: int, rng: np.random.Generator) -> np.ndarray:
        each = games // len(self.pairs)
        return self.edges(lambda a, b: self.simulate(stats, a, b, each, rng) / each)

    def score(self, stats: dict) -> float:
        """In points: the arena's worst edge, or the decks' standard deviation less its noise."""
        if not self.elements:
            return 100 * np.abs(self.edges(lambda a, b: arena.exact(stats, a, b))).max()
        games, rng = GAMES_FOR_TRUTH * len(self.pairs) // 2, np.random.default_rng(99)
        return 100 * np.mean(self.played(stats, games, rng) * self.played(stats, games, rng)) ** 0.5

    def trials(self, budget: int) -> int:
        return min(200, budget // (5 * len(self.pairs)))


def tuned(game: Game, budget: int, seed: int) -> eh.TuneResult:
    limits = [eh.MaxChanges(game.most_changes)] if game.most_changes else []
    return eh.tune(game.file, game.simulate, budget, seed, game.elements, limits)


def evenhand(game: Game, budget: int, seed: int) -> dict:
    return tuned(game, budget, seed).stats


def feedback(game: Game, budget: int, seed: int) -> dict:
    """Nerf each knob by its holders' edge, and average the later half of the iterates."""
    rng, rounds = np.random.default_rng(seed), 20
    parts = game.elements or {name: [name] for name in game.strategies}
    holds = np.array([[one.name in parts[name] for name in parts] for one in game.knobs])
    gain = 8 if game.elements else -1  # It is told which way is a nerf, and by about how much.

    def move(point: np.ndarray) -> np.ndarray:
        edges = game.played(game.stats(point), budget // rounds, rng)
        return gain * (holds @ edges) / holds.sum(axis=1).clip(1)

    return game.stats(averaged_steps(move, game.low, game.high, rounds))


def tpe(game: Game, budget: int, seed: int) -> dict:
    rng, trials, size = np.random.default_rng(seed), game.trials(budget), len(game.knobs)

    def point(trial: optuna.Trial) -> np.ndarray:
        if not game.most_changes:
            ends = enumerate(zip(game.low, game.high, strict=True))
            return np.array([trial.suggest_float(f"x{k}", low, high) for k, (low, high) in ends])
        moves = np.zeros(size)
        for k in range(game.most_changes):
            knob = trial.suggest_categorical(f"knob{k}", range(size))
            moves[knob] = trial.suggest_int(f"move{k}", -2, 2)
        return moves

    def loss(trial: optuna.Trial) -> float:
        return np.mean(game.played(game.stats(point(trial)), budget // trials, rng) ** 2)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    moves = [f"move{k}" for k in range(game.most_changes or 0)] or [f"x{k}" for k in range(size)]
    study.enqueue_trial(dict.fromkeys(moves, 0))  # Today's stats.
    study.optimize(loss, trials)
    return game.stats(point(study.best_trial))


def cma_es(game: Game, budget: int, seed: int) -> dict:
    rng, trials = np.random.default_rng(seed), game.trials(budget)
    options = {"bounds": [game.low - 1e-6, game.high + 1e-6], "seed": seed + 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(len(game.knobs)), game.high.max() / 3, options)
    generations = trials // search.popsize
    games = budget // (generations * search.popsize)
    for _ in range(generations):
        points = search.ask()
        search.tell(points, [np.mean(game.played(game.stats(x), games, rng) ** 2) for x in points])
    return game.stats(np.array(search.result.xfavorite))


def compare(title: str, game: Game, budgets: list[int]) -> None:
    print(f"{title}, from {game.score(game.sheet.todays):.1f} points", flush=True)
    for budget in budgets:
        for method in (evenhand, feedback, cma_es, tpe):
            scores = [game.score(method(game, budget, seed)) for seed in SEEDS]
            each = " ".join(f"{score:.2f}" for score in scores)
            print(
                f"{budget:>11,} {method.__name__:9}{np.median(scores):6.2f}  ({each})", flush=True
            )


def coverage(game: Game, budget: int, runs: int) -> None:
    covered = []
    for seed in range(runs):
        result = tuned(game, budget, seed)
        truth = 0.5 + game.edges(lambda a, b, stats=result.stats: arena.exact(stats, a, b))
        low, high = result.win_rate_intervals.T
        covered += list((low <= truth) & (truth <= high))
    print(f"{budget:>11,} games: {np.mean(covered):.1%} of {len(covered)} intervals", flush=True)


def without_spread(folder: Path) -> Path:
    file = folder / "arena.csv"
    file.write_text((FOLDER / "arena.csv").read_text().replace("spread,0.5", "spread,0"))
    return file


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    versions = f"Optuna {optuna.__version__}, cma {cma.__version__}"
    print(f"{platform.machine()}, Python {platform.python_version()}, {versions}")
    parts = sys.argv[1:] or ["arena", "steps", "coverage", "cards"]
    units = Game(FOLDER / "arena.csv", arena.fight, UNITS)
    if "arena" in parts:
        compare("arena, worst edge", units, [10_000, 100_000, 300_000, 1_000_000])
    if "steps" in parts:
        with TemporaryDirectory() as folder:
            stepped = Game(without_spread(Path(folder)), arena.fight, UNITS)
            compare("arena with spread 0, worst edge", stepped, [100_000])
    if "coverage" in parts:
        print("arena, 95% intervals that hold the truth")
        for budget in (10_000, 100_000):
            coverage(units, budget, 50)
    if "cards" in parts:
        decks = Game(FOLDER / "cards.csv", cards.play, list(cards.DECKS), cards.DECKS, 5)
        compare("cards, 5 changes, standard deviation", decks, [250_000])
