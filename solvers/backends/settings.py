"""How a solver is to be run, the clocks that time it, and its own account of a run."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from evenhand.problems.errors import InputError, TimeLimitError
from evenhand.problems.numeric import to_positive
from evenhand.problems.options import option
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.progress import check_cancelled, under_way

# Refining a raw answer that is further off than this would amount to swapping the solver.
NEAR = 1e-3
_NO_TIME = 1e-9  # Solvers take a limit of 0 seconds for none.
_SHARE_FOR_SOLVING = 0.9  # Of a time limit. The rest is for certifying and explaining.


class Ending(Enum):
    """How a run ended, by the solver's own claim."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"  # Our objectives are bounded, so "or unbounded" means this too.
    LIMIT = "limit"  # On time, iterations or nodes. There may still be a point.
    FAILED = "failed"


@dataclass(frozen=True)
class SolverRun:
    """A solver's own account of a run. Only a certificate decides whether its answer stands."""

    status: str  # In the words of the solver or its modeling language, for stages and messages.
    ending: Ending
    has_point: bool = False
    seconds: float | None = None  # Without the modeling language's compilation, if that is known.
    iterations: int | None = None
    bound: float | None = None  # For a MILP that minimizes: no point is better, by its proof.
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # All that it was passed.

    @property
    def claims_optimal(self) -> bool:
        return self.ending is Ending.OPTIMAL

    @property
    def is_infeasible(self) -> bool:
        return self.ending is Ending.INFEASIBLE


@dataclass(frozen=True)
class Settings:
    """Which solver the user asks for, and how to run it."""

    solver: str
    options: Mapping[str, Any]
    time_limit: float | None
    verbose: bool
    refine: bool
    tolerance: float | None = None  # If given, what the solver's own tolerances are set to.
    runs: list[SolverRun] | None = None  # If given, each run of a declared model is added to it.
    log: StageLog = field(default_factory=StageLog)  # Copies of these settings share it.
    notes: list[str] = field(default_factory=list)  # Those of all runs, once each. Shared too.
    start: float = field(default_factory=time.monotonic)  # When the time limit began to run.

    def restarted(self) -> "Settings":
        return replace(self, start=time.monotonic())

    def seconds_left(self, *, for_solving: bool = True) -> float | None:
        """Return what is left of the whole call's time limit: None without one, and never 0."""
        if self.time_limit is None:
            return None
        allowed = self.time_limit * (_SHARE_FOR_SOLVING if for_solving else 1)
        return max(self.start + allowed - time.monotonic(), _NO_TIME)

    def clock(self, solver: str, *, is_search: bool = False) -> "Clock":
        """Return a clock for the time left for solving, whose error names the user's limit."""
        left = self.seconds_left()
        clock = SearchClock(left) if is_search else Clock(solver, left)
        clock.solver, clock.limit = solver, self.time_limit or math.inf
        return clock

    @classmethod
    def checked(
        cls,
        solver: str,
        options: Mapping[str, Any] | None,
        time_limit: float | None,
        verbose: bool,
        refine: bool,
    ) -> "Settings":
        solver = str(solver).lower()
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"The options are {options!r}. Give a dict of names and values.")
        if options and solver == "auto":
            raise InputError(f"Options belong to one solver. Name it with {option('solver')}.")
        seconds = None if time_limit is None else to_positive(time_limit, "The time limit")
        return cls(solver, dict(options or {}), seconds, verbose, refine)


class Clock:
    """Counts down a time limit from the moment that it is made.

    A direct method checks it once an iteration, so it counts those too.
    """

    def __init__(self, solver: str, time_limit: float | None) -> None:
        self.solver, self.limit = solver, time_limit or math.inf
        self._end = time.monotonic() + self.limit
        self.iterations = 0

    @property
    def has_run_out(self) -> bool:
        return time.monotonic() >= self._end

    @property
    def seconds_left(self) -> float | None:
        """None without a limit, and never 0."""
        return None if self._end == math.inf else max(self._end - time.monotonic(), _NO_TIME)

    def part(self, share: float) -> "SearchClock":
        """Return a clock for this share of the time that is left."""
        left = self.seconds_left
        return SearchClock(None if left is None else share * left)

    def says_stop(self) -> bool:
        """Whether to end early with the answer so far. Only a `SearchClock` allows that."""
        self.check()
        return False

    def check(self) -> None:
        check_cancelled()
        if self.has_run_out:
            raise self.error()
        self.iterations += 1

    def report(self, iterate: Callable[[], Any]) -> None:
        """Offer a method's current answer. Only a study's clock calls for it, and keeps it."""

    def error(self) -> TimeLimitError:
        """Return the error for a time-out, which names the stage that is running."""
        stage = ", ".join(name for name in under_way() if name != self.solver)
        where = f" (stage: {stage})" if stage else ""
        return TimeLimitError(
            f"{self.solver} had no certified answer within the time limit of {self.limit:g} s"
            f"{where}. Allow more time, or choose another solver."
        )


class SearchClock(Clock):
    """For a search whose best answer so far will do: running out of time is no error."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__("The search", seconds)

    def says_stop(self) -> bool:
        check_cancelled()
        return self.has_run_out
