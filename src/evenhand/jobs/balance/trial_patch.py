"""A patch from sampled or simulated games, as a task of a study, with its baselines."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from evenhand.jobs.balance.function import balance
from evenhand.jobs.tune.function import tune
from evenhand.models.base import ModelSpec
from evenhand.problems.errors import SolverError
from evenhand.problems.examples import made_up
from evenhand.problems.examples.made_up import HANDICAP_PER_LOG_HP, KnownGame
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.stats import Stats
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import PatchMethod, Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.trials.oracle import SamplingOracle, checked_patch, quality
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task

_LOG_ODDS_PER_WIN_RATE = 4.0  # Near an even game.


def unchanged(oracle: SamplingOracle) -> Floats:
    return np.zeros(oracle.size)


def observed(oracle: SamplingOracle) -> Floats:
    """Spend all games on today's game, and balance its chart as if that were exact."""
    wins = oracle.wins + oracle.play_all(unchanged(oracle), oracle.games_left)
    found = balance(game_of_wins(wins), as_observed=True, samples=0, solver="newton")
    return found.row_handicaps.clip(-oracle.bound, oracle.bound)


def feedback(
    oracle: SamplingOracle, rounds: int = 20, gain: float = _LOG_ODDS_PER_WIN_RATE
) -> Floats:
    """Nerf each strategy by its edge, over several rounds of games if there is a budget."""

    def move(wins: Floats) -> Floats:
        games = (wins + wins.T).sum(axis=1)
        edges = (wins.sum(axis=1) - games / 2) / games.clip(1)
        return np.asarray(gain * edges * (1 - 1 / oracle.size))  # Its mirror match is even.

    if not oracle.games_left:
        return move(oracle.wins)
    rounds = max(min(rounds, oracle.games_left // math.comb(oracle.size, 2)), 1)
    rounds_left, bounds = iter(range(rounds, 0, -1)), np.full(oracle.size, oracle.bound)

    def played_move(patch: Floats) -> Floats:
        return move(oracle.play_all(patch, oracle.games_left // next(rounds_left)))

    return averaged_steps(played_move, -bounds, bounds, rounds)


def averaged_steps(
    move: Callable[[Floats], Floats], low: Floats, high: Floats, rounds: int
) -> Floats:
    """Step from 0 by a noisy `move` within the bounds, and average the later half of the points."""
    points = [np.zeros(len(low))]
    for _ in range(rounds):
        points.append((points[-1] + move(points[-1])).clip(low, high))
    return np.asarray(np.mean(points[(rounds + 1) // 2 :], axis=0))


def default(oracle: SamplingOracle) -> Floats | tuple[Floats, Any]:
    """What a user gets from `tune` with a simulator, and otherwise from `balance`."""
    if oracle.games_left:
        return _tuned(oracle)
    # Sampling would add intervals, which change neither the handicaps nor the verdicts.
    found = balance(game_of_wins(oracle.wins), samples=0)
    return found.row_handicaps, found.verdicts


def _tuned(oracle: SamplingOracle) -> Floats:
    """Tune each unit's hit points, as a share of today's."""
    places = {f"U{unit}": unit for unit in range(oracle.size)}
    most = math.exp(oracle.bound / HANDICAP_PER_LOG_HP)

    def patch(stats: Stats) -> Floats:
        return -HANDICAP_PER_LOG_HP * np.log([stats[name]["hp"] for name in places])

    def simulate(stats: Stats, a: str, b: str, games: int, _: object) -> int:
        return oracle.play(patch(stats), places[a], places[b], games)

    with TemporaryDirectory() as folder:
        lines = [f"{name},hp,1.0,{1 / most},{most}," for name in places]
        sheet = Path(folder) / "stats.csv"
        sheet.write_text("\n".join(["name,stat,value,min,max,step", *lines]), encoding="utf-8")
        seed = int(oracle.rng.integers(2**31))
        return patch(tune(sheet, simulate, oracle.games_left, seed).stats)


def game_of_wins(wins: Floats) -> Game:
    """The observed chart, with a win and a loss added to each matchup, and its true counts."""
    counts = np.stack([wins, wins.T, 0 * wins], axis=2)
    return Game((wins + 1) / (wins + wins.T + 2), out_of=1, counts=counts)


_BASELINES = {
    method.__name__: Solver(method.__name__, patch_method=PatchMethod(method))
    for method in (unchanged, observed, feedback, default)
}


class Patching(Task):
    """A method sees only games. Its time includes the playing of those that it asks for."""

    model = "patch"
    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert isinstance(trial.source, KnownGame)
        if solver.patch_method is None:
            raise SolverError(
                f"{solver.name} makes no patch from games. Choose among "
                f"{', '.join(_BASELINES)}, or register a patch_method."
            )
        self._method: PatchMethod = solver.patch_method
        self._game, self._seed = trial.source, trial.seed

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return []

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver.patch_method is not None

    @staticmethod
    def solvers() -> list[Solver]:
        return [*_BASELINES.values(), *registry.registered()]

    @staticmethod
    def find(name: str) -> Solver:
        return registry.added(name) or _BASELINES.get(name) or registry.find(name)

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        return default.__name__

    @staticmethod
    def toy(trial: Trial) -> Trial:
        if isinstance(trial.source, made_up.Arena):
            return replace(trial, source=made_up.drawn_arena(2, 500, 0.5, seed=0))
        return replace(trial, source=made_up.season(3, 100, 0.5, 0, 0, seed=0))

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Any, int]:
        oracle = SamplingOracle(self._game, self._seed, clock)
        answer = self._method.solve(settings.solver, oracle, settings)
        if answer is None:
            raise SolverError(f"{settings.solver} returned no patch.")
        return answer, self._game.budget - oracle.games_left

    def score(self, answer: tuple[Any, int], accuracy: float) -> Score:
        given, played = answer
        has_verdicts = isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) == 1
        handicaps, verdicts = given if has_verdicts else (given, None)
        scores = quality(self._game, checked_patch(self._game, handicaps), verdicts)
        scores["games"] = int(self._game.wins.sum()) + played
        return Score(True, scores.pop("residual"), quality=scores)
