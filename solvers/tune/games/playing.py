"""Playing batches of games: on the executor, within the budget, and saved as they end."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from evenhand.problems.errors import SolverError
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import current_spelling, option
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import SHARED, patched
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.parallel.processes import Lost
from evenhand.solvers.tune.games.audits import Auditor
from evenhand.solvers.tune.games.calls import SEEDS, Answers, Call, Caller
from evenhand.solvers.tune.games.saved import SavedGames

_SECONDS_A_TASK = 0.25  # Long enough to be worth sending, and no loss if it is cut short.
_MOST_CALLS_A_TASK = 200


class Player:
    """Plays games. Each call has its own seed, so no result depends on where or when it runs."""

    def __init__(
        self,
        problem: TuneProblem,
        caller: Caller,
        executor: Executor | None,
        save: Path | None,
        rng: np.random.Generator,
        progress: Callable[[int], object],
    ) -> None:
        self._problem, self._caller, self._executor = problem, caller, executor
        self._rng, self._progress = rng, progress
        self._saved = SavedGames(save, caller.simulator)
        self._auditor = Auditor(self._uncounted)
        self._seconds_a_call = _SECONDS_A_TASK
        self.games = self.calls = self.restarts = self._inherited = 0
        self.has_seen_chance = False  # Whether any call was not all wins, losses or draws.
        self.most_enumerated = caller.simulator.most_enumerated

    @property
    def is_known_exact(self) -> bool:
        return self._caller.simulator.is_exact

    def play(self, patches: Floats, games: Ints, seats: int) -> Floats:
        """Return the wins of each pair's first strategy, by pair, setting and seat.

        `patches` is by pair, setting and knob, and `games` by pair and setting. With two seats each
        setting is played twice, with either strategy as `a`, in case the first has an advantage.
        """
        is_played = games > 0
        counts, wins = games[is_played], np.zeros((*games.shape, seats))
        calls = self._calls(np.nonzero(is_played)[0].tolist(), patches[is_played], counts, seats)
        wins[is_played] = np.reshape(self._wins(calls), (-1, seats))
        self.has_seen_chance |= bool((2 * wins[is_played] % counts[:, None]).any())
        if seats == 2:
            _check_are_counts(wins[games >= 4])
            self._auditor.check_games_count(calls, wins[is_played].ravel())
        wins[..., 1:] = games[..., None] - wins[..., 1:]
        return wins

    def play_once(self, settings: Sequence[tuple[int, Floats]], seats: int) -> Floats:
        """Return its first strategy's share of one game in each seat, for each pair and patch."""
        pairs, patches = [pair for pair, _ in settings], [patch for _, patch in settings]
        calls = self._calls(pairs, patches, np.ones(len(pairs), int), seats)
        wins = np.reshape(self._wins(calls), (len(settings), seats))
        wins[:, 1:] = 1 - wins[:, 1:]
        return np.asarray(wins.mean(axis=1))

    def play_patch(self, patch: Floats, seats: int) -> Floats:
        """Return each pair's result at one patch of a game without chance."""
        return self.play_once([(pair, patch) for pair in range(len(self._problem.pairs))], seats)

    def drop_doubtful_games(self) -> bool:
        """Forget the saved games if they could be checked only roughly, and say if that was so."""
        if not self._auditor.is_repeatable:
            self._saved.wins.clear()
            self._saved.inherited.clear()
        return not self._auditor.is_repeatable

    def rescue(self) -> str:
        """Keep the games so far in a file, and return how to go on from them, if there are any."""
        if not (current_spelling().offers("save") and (path := self._saved.rescued())):
            return ""
        return (
            f"The {self.games:,} games so far are kept. To go on from them, run this again "
            f"with {option('save', str(path))}."
        )

    def finish(self) -> list[str]:
        """Mark the saved run as finished, and return any notes about it."""
        self._saved.finish()
        notes = []
        if self._inherited:
            notes.append(
                f"{self._inherited:,} of the games were saved before the simulator was edited. If "
                "the edit changed the game, start again with a new file."
            )
        if self.restarts:
            notes.append(
                f"The program ended without an answer {counted(self.restarts, 'time')}. It was "
                "started again and given the same call, so no game was lost."
            )
        return notes

    def _calls(
        self, pairs: list[int], patches: Iterable[Floats], games: Ints, seats: int
    ) -> list[Call]:
        problem, names = self._problem, self._problem.strategies
        seeds = iter(self._rng.integers(SEEDS, size=len(pairs) * seats).tolist())
        calls = []
        for pair, patch, count in zip(pairs, patches, games.tolist(), strict=True):
            (i, j), changes = problem.pairs[pair], tuple(problem.changes(patch))
            for a, b in [(i, j), (j, i)][:seats]:
                calls.append(Call(changes, names[a], names[b], count, next(seeds)))
        return calls

    def _wins(self, calls: list[Call]) -> list[float]:
        """Return each call's wins, and play only the calls that are not saved."""
        self.calls += len(calls)
        keys, saved = self._caller.keys(calls), self._saved
        new = [(call, key) for call, key in zip(calls, keys, strict=True) if key not in saved.wins]
        old = [
            (x, saved.wins[key]) for x, key in zip(calls, keys, strict=True) if key in saved.wins
        ]
        # The digest of a formula or a roster covers all of its rules.
        if old and (saved.inherited or not self.is_known_exact):
            self._auditor.check_saved(old)
        self.games += sum(call.games for call, _ in old)
        self._inherited += sum(
            call.games for call, key in zip(calls, keys, strict=True) if key in saved.inherited
        )

        def keep(first: int, answers: Answers) -> None:
            end = first + len(answers.wins)
            if answers.wins:
                saved.add(dict(zip((key for _, key in new[first:end]), answers.wins, strict=True)))
            self.games += sum(call.games for call, _ in new[first:end])
            if answers.fault:
                raise self._failure(new[end][0], answers.fault) from answers.error
            if answers.seconds:
                self._seconds_a_call = answers.seconds / len(answers.wins)
            self._progress(self.games)

        self._run([call for call, _ in new], keep)
        return [saved.wins[key] for key in keys]

    def _uncounted(self, calls: list[Call]) -> Floats:
        """Play the calls outside the budget, and save nothing."""
        wins = np.zeros(len(calls))

        def keep(first: int, answers: Answers) -> None:
            end = first + len(answers.wins)
            wins[first:end] = answers.wins
            if answers.fault:
                raise self._failure(calls[end], answers.fault) from answers.error
            self._progress(self.games)

        self._run(calls, keep)
        return wins

    def _run(self, calls: list[Call], keep: Callable[[int, Answers], None]) -> None:
        if calls and self._executor:
            self._in_workers(self._executor, calls, keep)
        elif calls:
            self._caller.here(calls, keep)

    def _in_workers(
        self, executor: Executor, calls: list[Call], keep: Callable[[int, Answers], None]
    ) -> None:
        size = int(np.clip(_SECONDS_A_TASK / self._seconds_a_call, 1, _MOST_CALLS_A_TASK))
        tasks = [calls[first : first + size] for first in range(0, len(calls), size)]

        def deliver(index: int, answers: Answers | Lost) -> None:
            if isinstance(answers, Lost):
                answers = self._caller.after_loss(tasks[index], answers)
            self.restarts += answers.restarts
            keep(index * size, answers)

        executor.run([partial(self._caller.in_worker, task) for task in tasks], deliver)

    def _failure(self, call: Call, fault: str) -> SolverError:
        problem = self._problem
        pair = [problem.strategies.index(name) for name in (call.a, call.b)]
        held = np.flatnonzero(problem.holdings[pair].any(axis=0))
        names = {call.a, call.b, SHARED, *(problem.knobs.stats[knob].name for knob in held)}
        stats = patched(self._caller.todays, call.changes)
        shown = json.dumps({k: own for k, own in stats.items() if k in names}, ensure_ascii=False)
        message = (
            f"The simulator {fault}. It was given a={call.a!r}, b={call.b!r}, games={call.games}, "
            f"the seed {call.seed} and, for these two, the stats {shown}."
        )
        return SolverError(f"{message} {self.rescue()}".rstrip())


def _check_are_counts(wins: Floats) -> None:
    """Refuse shares of wins. They would look like an even game that the first player loses."""
    if wins.max(initial=0) <= 1 and (2 * wins % 1).any():
        raise SolverError(
            "The simulator never returned more than 1, however many games it was given. Return "
            "the number of games that a won, and not their share. Then start with no saved games."
        )
