"""Calls to a simulator, in this process or in a worker, and the ways in which one can fail."""

import json
import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import number_or_none
from evenhand.problems.options import option
from evenhand.problems.tune.stats import Stats, patched
from evenhand.solvers.parallel.processes import Lost, checkpoint
from evenhand.solvers.tune.games.simulators import Crash, Simulator, SimulatorFault, digest_of

# The default time for one call.
_SECONDS, _SECONDS_A_GAME = 60, 0.1
_SECONDS_BETWEEN_REPORTS = 0.2
_MOST_RESTARTS = 3  # For one call.
SEEDS = 2**31  # Any language can hold one.


class Call(NamedTuple):
    changes: tuple[tuple[str, str, float], ...]  # From today's stats.
    a: str
    b: str
    games: int
    seed: int


@dataclass(frozen=True)
class Answers:
    """The wins of some calls in order, and what the simulator did in the next if it failed."""

    wins: list[float]
    seconds: float = 0
    fault: str | None = None
    error: BaseException | None = None  # Only from this process, since it may not pickle.
    restarts: int = 0


@dataclass(frozen=True)
class Caller:
    """Calls a simulator within a time limit, and checks what it answers."""

    simulator: Simulator
    todays: Stats
    timeout: float | None

    def keys(self, calls: Sequence[Call]) -> list[str]:
        """Return the digests that the calls are saved under."""
        todays = digest_of(json.dumps(self.todays, sort_keys=True))
        return [digest_of(todays, json.dumps(call)) for call in calls]

    def in_worker(self, calls: Sequence[Call]) -> Answers:
        """Make the calls in a worker process, which its pool ends if one is overdue."""
        wins: list[float] = []
        start, restarts, crashes = time.perf_counter(), 0, 0
        while len(wins) < len(calls):
            call = calls[len(wins)]
            checkpoint(wins, self._seconds_for(call))
            try:
                wins.append(self._wins(call))
                crashes = 0
            except InputError:
                raise
            except Crash as crash:  # The call keeps its seed, so a crash changes no result.
                if crashes == _MOST_RESTARTS:
                    return Answers(wins, fault=f"{crash}, {crashes + 1} times in a row")
                restarts, crashes = restarts + 1, crashes + 1
            except (Exception, SystemExit) as error:
                return Answers(wins, fault=_fault(error))
        return Answers(wins, time.perf_counter() - start, restarts=restarts)

    def after_loss(self, calls: Sequence[Call], lost: Lost) -> Answers:
        """Return the answers that a worker had reported before it hung or died."""
        wins = lost.state or []
        if lost.is_overdue:
            return Answers(wins, fault=self._overdue(calls[len(wins)]))
        return Answers(wins, fault=f"gave no answer: {lost.cause}")

    def here(self, calls: Sequence[Call], keep: Callable[[int, Answers], object]) -> None:
        """Make the calls in a thread of this process, so that one that hangs can be left behind.

        `keep` gets each batch of answers, after the index of its first call.
        """
        answers: queue.SimpleQueue[float | BaseException] = queue.SimpleQueue()
        is_over, has_ended = threading.Event(), threading.Event()
        deadline = [time.monotonic() + self._seconds_for(calls[0])]

        def play() -> None:
            try:
                for call in calls:
                    if not is_over.is_set():
                        deadline[0] = time.monotonic() + self._seconds_for(call)
                        answers.put(self._wins(call))
            except BaseException as error:
                answers.put(error)
            has_ended.set()

        done = 0

        def report(is_overdue: bool) -> None:
            nonlocal done
            ready = list(_drained(answers))
            wins = [one for one in ready if isinstance(one, float)]
            error = next((one for one in ready if isinstance(one, BaseException)), None)
            first, done = done, done + len(wins)  # Before `keep`, which may be interrupted.
            fault = self._overdue(calls[first]) if is_overdue and not ready else None
            keep(first, Answers(wins, fault=_fault(error) if error else fault, error=error))

        threading.Thread(target=play, daemon=True).start()
        try:
            while done < len(calls):
                has_ended.wait(_SECONDS_BETWEEN_REPORTS)
                report(time.monotonic() > deadline[0])
        except KeyboardInterrupt:
            report(False)
            raise
        finally:
            is_over.set()

    def _wins(self, call: Call) -> float:
        stats = patched(self.todays, call.changes)
        answer = self.simulator.wins(stats, call.a, call.b, call.games, call.seed)
        is_number = not isinstance(answer, str | bytes) and (
            not isinstance(answer, bool | np.bool_) or call.games == 1
        )
        wins = number_or_none(answer) if is_number else None
        if wins is not None and wins / call.games > 1 + 1e-9:
            raise SimulatorFault(
                f"returned {answer!r:.80}, which is more wins than games. It ignores `games`, or "
                "counts something other than the games that a won"
            )
        if wins is None or not wins / call.games >= -1e-9:
            raise SimulatorFault(
                f"returned {answer!r:.80}, where the games that a won were due: a number from 0 "
                f"to {call.games}"
            )
        return min(max(wins, 0.0), float(call.games))

    def _seconds_for(self, call: Call) -> float:
        return self.timeout or _SECONDS + _SECONDS_A_GAME * call.games

    def _overdue(self, call: Call) -> str:
        mend = f"If it needs longer, raise {option('timeout')}"
        return f"gave no answer within {self._seconds_for(call):g} s. {mend}"


def _fault(error: BaseException) -> str:
    if isinstance(error, SimulatorFault):
        return str(error)
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"raised {error!r:.300} in {last.name}, at line {last.lineno} of {last.filename}"


def _drained(items: queue.SimpleQueue[Any]) -> Iterator[Any]:
    for _ in range(items.qsize()):
        yield items.get()
