"""The public way to compare solvers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.problems.duel.duel import Duel
from evenhand.problems.game import Game
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.base import Limit
from evenhand.problems.options import option
from evenhand.solvers.backends.stages import Stage, StageLog
from evenhand.solvers.balance.discrete.solver_alone import agree
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.parallel.processes import Lost
from evenhand.solvers.progress import Progress, count, reports_progress
from evenhand.studies.measuring import lost_run, measure
from evenhand.studies.plan import plan, read_problems
from evenhand.studies.results import StudyResult
from evenhand.studies.saved.journal import SavedRuns
from evenhand.studies.sources import Reading
from evenhand.studies.summaries import grouped, instance
from evenhand.studies.tasks import task_class
from evenhand.trials.runs import Run, Trial

Problem: TypeAlias = str | os.PathLike[str] | Game | Duel | Mapping[str, Game | Duel]
_RUNS = "Runs"  # The label of a study's progress.


@reports_progress(_RUNS)
def compare(
    problems: Problem | Iterable[Problem],
    *,
    solvers: Iterable[str] | None = None,
    tasks: Iterable[str] | None = None,
    handicaps: Iterable[str | Custom] | Custom | None = None,
    objectives: Iterable[str] | None = None,
    modelers: Iterable[str] | None = None,
    seeds: int | Iterable[int] | None = None,
    time_limit: float | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    limits: str | os.PathLike[str] | Iterable[Limit] | Limit | None = None,
    accuracies: float | Iterable[float] | None = None,
    start: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    save: str | os.PathLike[str] | None = None,
    progress: Progress = None,
    **arguments: Any,
) -> StudyResult:
    """Run solvers on problems, and score each raw answer by the same certificate.

    A solver that is missing, unsuited, crashes or runs out of time gets a run that says so.
    Arguments override the keys of a study file.

    Args:
        problems: Examples' names, files of charts or move tables, families such as
            "sparse:10,30:2", generated problems such as "blotto:10:4" or "season:20:2000", .toml
            study files, `Game`s, `Duel`s, or dicts of those two by name.
        solvers: The default is every built-in or registered solver that suits a problem. In a
            list, "usual" stands for those.
        tasks: Of "balance", "nash", "duel", "band", "edit", "teams", "skill", "tune" and
            "patch". The default balances charts and families. The last three take a log, a stat
            sheet, and a season or an arena.
        handicaps: For balancing: names, or your own `OneParameter` and `TwoParameter` functions.
            The default is chosen from each chart.
        objectives: The balancing models. The default is each solver's best.
        modelers: For every task but "balance". The default is the first that reaches a solver.
        seeds: How many, or which. Each draws a family's problem, and repeats any other.
        time_limit: The seconds for building and solving, in each run. The default is 60.
        options: By solver, such as `{"scs": {"eps_abs": 1e-6}}`.
        limits: For "balance", "band" and "tune": design limits, such as `[Bounds(-1, 1)]`, or a
            TOML file of them.
        accuracies: One or several, from 1e-12 to 1e-2. Each sets the solvers' tolerances, and
            scores their answers. The default is 1e-9.
        start: Where balancing sets out: "cold", the default, knows nothing of the chart, and
            "warm" is the first guess that `balance` makes.
        jobs: How many local processes run at once. The default, 1, gives the truest times.
        scheduler: Instead of `jobs`, the address of a Dask scheduler.
        save: A file that keeps each run as it ends. Runs that it already holds are not repeated.
        progress: Called with the runs that are done, and their total.
        **arguments: The tasks' own options, which mean what they do in each task's job. They
            include `hp` for "duel", `play_range` for "band", `levels` for "edit" and `team` for
            "teams". The manual's page on studies lists them all, with their defaults.

    Returns:
        A `StudyResult`, with a `Run` for each problem, formulation, solver and seed.

    Raises:
        InputError: An argument or a file is wrong, or no scheduler answers. Nothing has run.
        SolverError: The cluster was lost.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[5, 8], [2, 5]], out_of=10)
        >>> study = eh.compare(game, solvers=["newton", "sinkhorn"], handicaps=["logistic"])
        >>> [(run.solver, run.status) for run in study.runs]  # Sinkhorn only multiplies.
        [('newton', 'balanced'), ('sinkhorn', 'unsuited')]
    """
    executor = Executor.checked(jobs, scheduler)
    study = Study.checked(
        problems,
        None,
        solvers=solvers,
        tasks=tasks,
        handicaps=handicaps,
        objectives=objectives,
        modelers=modelers,
        seeds=seeds,
        time_limit=time_limit,
        options=options,
        limits=limits,
        accuracies=accuracies,
        start=start,
        **arguments,
    )
    return study.run(executor, None if save is None else Path(save))


@dataclass(frozen=True)
class Study:
    trials: list[Trial]
    files: list[Path]  # Those that it read, which no output may overwrite.
    notes: list[str]

    @classmethod
    def checked(cls, problems: Any, reading: Reading | None = None, **choices: Any) -> "Study":
        given = {key: item for key, item in choices.items() if item is not None}
        entries = read_problems(problems, given, reading)
        notes = [f"{entry.name}: {note}" for entry in entries for note in entry.notes]
        files = [path.resolve() for entry in entries for path in entry.inputs]
        return cls(plan(entries, given), files, list(dict.fromkeys(notes)))

    def run(self, executor: Executor, save: Path | None) -> StudyResult:
        trials, notes = self.trials, list(self.notes)
        saved = SavedRuns(save, trials) if save else None
        runs = dict(saved.reusable) if saved else {}
        if saved:
            notes += saved.notes()
        waiting = [index for index in range(len(trials)) if index not in runs]

        def keep(position: int, outcome: Run | Lost) -> None:
            index = waiting[position]
            runs[index] = lost_run(trials[index], outcome) if isinstance(outcome, Lost) else outcome
            if saved:
                saved.add(index, runs[index])
            count(_RUNS, len(runs), len(trials))

        if waiting:
            executor.run([partial(measure, trials[index]) for index in waiting], keep)
        if waiting and (executor.jobs or 1) > 1:
            alone = option("jobs", 1)
            notes.append(f"Runs shared the machine, which can slow them. {alone} times them best.")
        if len({run.machine for run in runs.values()} - {None}) > 1:
            notes.append(
                "The runs were made on different machines, so their times may not compare."
            )
        in_order = _cross_checked([runs[index] for index in range(len(trials))])
        return StudyResult(
            runs=in_order,
            stages=_stages(trials, in_order),
            solver=", ".join(
                sorted({run.chosen or run.solver for run in runs.values() if run.has_run})
            ),
            notes=tuple(notes),
            _inputs=(*self.files, *([save.resolve()] if save else [])),
        )


def _stages(trials: Sequence[Trial], runs: Sequence[Run]) -> tuple[Stage, ...]:
    """Sum the runs up as stages. Their statuses are the certificate's, and not the solvers'."""
    log = StageLog()
    for trial, run in zip(trials, runs, strict=True):
        if run.has_run:
            model = (run.objective or task_class(trial).model) if run.modeler else None
            log.add([Stage(run.chosen or run.solver, model, run.status, run.seconds)])
    return log.stages


def _cross_checked(runs: Sequence[Run]) -> tuple[Run, ...]:
    """Mark as inaccurate each run whose bound is refuted by a better answer to its problem."""
    valid = (run for run in runs if run.objective_value is not None and run.status != "inaccurate")
    answered = grouped(valid, instance)

    def checked(run: Run) -> Run:
        if run.bound is None or instance(run) not in answered:
            return run
        best = min(answered[instance(run)], key=lambda other: other.objective_value or 0.0)
        least = best.objective_value or 0.0
        if run.bound <= least or agree(run.bound, least):
            return run
        reason = f"Its bound is wrong: {best.solver} found an answer below it."
        return replace(run, status="inaccurate", reason=reason)

    return tuple(map(checked, runs))
