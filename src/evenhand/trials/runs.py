"""A study's unit of work, and its record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from evenhand.problems.duel.duel import Duel
from evenhand.problems.examples.generated import Generated
from evenhand.problems.examples.made_up import KnownGame
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.limits.base import Limit
from evenhand.problems.matches import Matches
from evenhand.problems.tune.stats import StatSheet
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE

ACCURACY = RESIDUAL_TOLERANCE  # What the certificate asks outside a study.
STARTS = ("cold", "warm")

Source: TypeAlias = Game | Duel | Family | Generated | Matches | StatSheet | KnownGame
Status: TypeAlias = Literal[
    "balanced",
    "closest",
    "optimal",
    "scored",
    "feasible",
    "inaccurate",
    "failed",
    "timeout",
    "crashed",
    "missing",
    "unsuited",
    "impossible",
]


@dataclass(frozen=True, kw_only=True)
class Run:
    """One solver on one problem. What does not apply, or is unknown, is None.

    Attributes:
        problem: The problem's name.
        task: "balance", "nash", "duel", "band", "edit", "teams", "skill", "tune" or "patch".
        handicap: The name of the handicap function.
        shape: The numbers of rows and columns, of the two fighters' moves, of a log's distinct
            records and strategies, or of a sheet's units and stats with a range.
        hp: A duel's hit points.
        family, difficulty: What a generated problem was drawn from.
        seed: It draws a family's problem, and numbers the repeats of any other.
        limits: The name of the limits file, or the kinds of the limits.
        arguments: What else was given to pose the task, such as its `levels` or its `team`.
        is_integer: Whether the model has integer variables.
        solver: The solver that was asked for.
        chosen: The solver that "auto" stood for.
        objective, modeler: The balancing model, and the model's language.
        options, time_limit: The options that were given for the solver, and the seconds allowed.
        accuracy: What the answer was scored by.
        tolerance: What the solver's own tolerances were set to, where it takes one so tight.
        passed_options: All the options that the solver was passed.
        start: For balancing, "cold" or "warm".
        status: "balanced", "closest" or "optimal" if the certificate holds to the accuracy, and
            "inaccurate" if not. "feasible" keeps integer limits, but is not proved the best.
            A patch has no certificate, and is "scored".
            Without an answer it is "failed", "timeout", "crashed", "missing", "unsuited" or
            "impossible".
        reason: What went wrong, in words.
        residual: A balance's residual, a Nash gap, or the largest gap at any state of a duel.
            For a patch, the largest true distance of a win rate from 50%.
        relative_residual: The figure that is held against the accuracy.
        distance: The largest distance from the reference, in handicaps (relative for ratios), play
            rates or a duel's values.
        reference: Whose answer that is, of "planted", "sinkhorn" and "newton".
        objective_value, bound: The answer's objective, and what the solver has proved that none
            goes below.
        solve_seconds: The time in the solver, after imports and a warm-up. For a method that
            reports its iterates, it ends at the first that is certified.
        build_seconds: The time to declare and compile the model, and to form a duel's stage games.
        iterations: The solver's own count, summed over a duel.
        trace: The seconds, the number and the relative residual of those iterates.
        imbalance_before, imbalance: The root mean square of the true win rates' distances from
            50%, without the patch and with it.
        change: The mean size of the patch's handicaps.
        false_verdicts: The strategies that it nerfs or buffs, and that are not off that way.
        missed_verdicts: Those that are over two points off, and lack the right verdict.
        games: The games that the patch was made from.
        machine, versions: Where it ran, and with which versions of the packages.
    """

    problem: str
    task: str
    handicap: str | None
    shape: tuple[int, int]
    hp: tuple[int, int] | None
    family: str | None
    difficulty: float | None
    seed: int
    solver: str
    objective: str | None
    modeler: str | None
    status: Status
    reason: str | None = None
    residual: float | None = None
    distance: float | None = None
    reference: str | None = None
    build_seconds: float | None = None
    solve_seconds: float | None = None
    iterations: int | None = None
    time_limit: float
    options: dict[str, Any]
    machine: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    chosen: str | None = None
    limits: str | None = None
    accuracy: float = ACCURACY
    tolerance: float | None = None
    passed_options: dict[str, Any] | None = None
    start: str | None = None
    objective_value: float | None = None
    bound: float | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    is_integer: bool = False
    relative_residual: float | None = None
    trace: tuple[tuple[float, int, float], ...] | None = None
    imbalance_before: float | None = None
    imbalance: float | None = None
    change: float | None = None
    false_verdicts: int | None = None
    missed_verdicts: int | None = None
    games: int | None = None

    @property
    def is_certified(self) -> bool:
        """Whether the answer passed the certificate."""
        return self.status in ("balanced", "closest", "optimal")

    @property
    def has_finished(self) -> bool:
        """Whether the solver gave an answer, accurate or not."""
        return self.is_certified or self.status in ("scored", "feasible", "inaccurate")

    @property
    def has_run(self) -> bool:
        """Whether the solver was started at all."""
        return self.status not in ("missing", "unsuited", "impossible")

    @property
    def seconds(self) -> float:
        """The time to build and solve. An unknown part counts as 0."""
        return (self.build_seconds or 0.0) + (self.solve_seconds or 0.0)


@dataclass(frozen=True, eq=False)
class LimitSet:
    name: str
    limits: tuple[Limit, ...]
    files: tuple[Path, ...] = ()  # The limits file, if there is one, and the files that it names.


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """All that a worker needs for one run. An objective or modeler of None is the solver's best."""

    problem: str
    source: Source
    task: str
    handicap: str | None
    seed: int
    solver: str = "auto"
    added: Solver | None = None  # The solver itself, if the user registered it.
    objective: str | None = None
    modeler: str | None = None
    time_limit: float
    options: Mapping[str, Any] = field(default_factory=dict)
    limits: LimitSet | None
    accuracy: float
    start: str | None
    custom: HandicapFunction | None  # The handicap function itself, if it is the user's.
    arguments: Mapping[str, Any]
    is_integer: bool = False

    @property
    def function(self) -> HandicapFunction:
        return self.custom or BUILT_IN[str(self.handicap)]()

    @property
    def stated_limits(self) -> tuple[Limit, ...]:
        return self.limits.limits if self.limits else ()

    @property
    def untimed(self) -> Settings:
        """The settings for posing it, and for scoring a raw answer."""
        return Settings(self.solver, {}, None, verbose=False, refine=False)

    @property
    def hp(self) -> tuple[int, int] | None:
        """The one argument that a run records apart from the others, as part of its size."""
        return self.arguments.get("hp")

    def drawn(self) -> "Trial":
        """Return the trial with a generated problem drawn, which is how tasks see it."""
        if isinstance(self.source, Generated):
            return replace(self, source=self.source.draw(self.seed))
        return self

    def record(self, status: Status) -> Run:
        """Return the run, as far as it is known without running."""
        family = self.source if isinstance(self.source, Family | Generated) else None
        return Run(
            problem=self.problem,
            task=self.task,
            handicap=self.handicap,
            shape=shape_of(self.source),
            hp=self.hp,
            family=family.name if family else None,
            difficulty=family.difficulty if family else None,
            seed=self.seed,
            solver=self.solver,
            objective=self.objective,
            modeler=self.modeler,
            status=status,
            time_limit=self.time_limit,
            options=dict(self.options),
            limits=self.limits.name if self.limits else None,
            accuracy=self.accuracy,
            start=self.start,
            arguments={key: item for key, item in self.arguments.items() if key != "hp"},
            is_integer=self.is_integer,
        )


def shape_of(source: Source) -> tuple[int, int]:
    if isinstance(source, Duel):
        return len(source.row_moves), len(source.col_moves)
    if isinstance(source, KnownGame):
        return len(source.wins), len(source.wins)
    if isinstance(source, Matches):
        return len(source.results), len(source.names)
    if isinstance(source, StatSheet):
        return len(source.names), sum(one.range is not None for one in source.stats)
    if isinstance(source, Family | Generated):
        return source.shape
    return len(source.rows), len(source.cols)
