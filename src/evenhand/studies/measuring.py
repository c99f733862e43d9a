"""One trial in a worker process: warm up, time the solver, and score its raw answer."""

import gc
import json
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.problems.errors import EvenhandError, InputError, NoSolutionError, SolverError
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun
from evenhand.solvers.parallel.processes import Lost, checkpoint
from evenhand.studies import environment
from evenhand.studies.iterates import RecordingClock, first_accurate
from evenhand.studies.tasks import TASKS, task_class
from evenhand.trials.runs import Run, Status, Trial
from evenhand.trials.task import Score, Task

_GRACE_SECONDS = 1.0  # For a solver to notice its limit and hand over what it has.
_SECONDS_TO_WARM_UP = 5.0  # Short, since a user's method that hangs costs this in every run.
_SECONDS_TO_IMPORT = 30.0
# A solver measures its error in its own way, so it may need tolerances far below an accuracy.
_MARGINS = (1, 1e2, 1e4)
_LAST_TOLERANCES = (1e-9, 1e-11, 1e-13)  # So that a looser accuracy is never harder to meet.

_warm: set[tuple[object, ...]] = set()  # The solvers and models that this process has run.


@np.errstate(all="ignore")
def measure(trial: Trial) -> Run:
    run = replace(trial.record("failed"), machine=environment.machine())
    checkpoint(run)
    registry.adopt(trial.added)
    solver, kind = None, task_class(trial)
    try:
        trial = trial.drawn()
        if trial.solver == "auto":
            trial = replace(trial, solver=kind.choice_of_auto(trial))
            run = replace(run, chosen=trial.solver)
        solver = kind.find(trial.solver)
        task = kind(trial, solver)
    except NoSolutionError as error:
        return replace(run, status="impossible", reason=str(error))
    except EvenhandError as error:
        return replace(run, status=_refusal(trial, solver), reason=str(error))
    except MemoryError:
        return replace(run, reason="There is too little memory to set up the problem.")
    except Exception as error:  # Even asking whether a solver is installed runs its code.
        return replace(run, reason=f"Setting it up raised {error!r}.")
    run = replace(
        run,
        objective=task.objective,
        modeler=task.route.language if task.route else None,
        versions=environment.versions(trial.solver, task.route.backend if task.route else None),
    )
    _warm_up(trial, solver, run)
    first, *tighter = _tolerances(task, trial)
    kept = _run_once(task, trial, replace(run, tolerance=first))
    for tolerance in tighter:
        if kept.status != "inaccurate":
            break
        again = _run_once(task, trial, replace(run, tolerance=tolerance))
        kept = kept if again.status == "failed" else again
    return kept


def _tolerances(task: Task, trial: Trial) -> list[float | None]:
    """Return the tolerances that change the solver's options, loosest first, or else [None]."""
    found: list[float | None] = []
    seen = [task.passed(_settings(trial, math.inf))]  # No real tolerance gives these options.
    first = [float(f"{trial.accuracy / margin:.12g}") for margin in _MARGINS]
    for tolerance in (*first, *(last for last in _LAST_TOLERANCES if last < first[-1])):
        if (options := task.passed(_settings(trial, tolerance))) not in seen:
            seen.append(options)
            found.append(tolerance)
    return found or [None]


def _settings(trial: Trial, tolerance: float | None) -> Settings:
    return Settings(
        trial.solver,
        trial.options,
        trial.time_limit,
        verbose=False,
        refine=False,
        tolerance=None if trial.is_integer else tolerance,  # A MILP keeps its own gaps.
    )


def _run_once(task: Task, trial: Trial, run: Run) -> Run:
    settings = _settings(trial, run.tolerance or trial.accuracy)
    run = replace(run, passed_options=_plain(task.passed(settings)))
    checkpoint(run, trial.time_limit + _GRACE_SECONDS)
    run, answer, clock = _timed(task, settings, run)
    checkpoint(run)
    if isinstance(clock, RecordingClock) and clock.kept:
        run, answer = first_accurate(task, clock, run, answer)
    return run if answer is None else scored(run, partial(task.score, answer, run.accuracy))


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """Convert options to JSON data. A registered solver's defaults may be any objects."""
    return dict(json.loads(json.dumps(options, default=repr, skipkeys=True), parse_constant=str))


def lost_run(trial: Trial, lost: Lost) -> Run:
    run: Run = lost.state or trial.record("crashed")
    reason = f"{lost.cause[0].upper()}{lost.cause[1:]}."
    if lost.is_overdue:
        reason = f"It went on past the time limit of {trial.time_limit:g} s, and was stopped."
    reason = " ".join(filter(None, [reason, run.reason]))
    return replace(run, status="timeout" if lost.is_overdue else "crashed", reason=reason)


def _refusal(trial: Trial, solver: Solver | None) -> Status:
    if trial.solver == "auto":
        return "unsuited"
    if solver is None or not registry.is_installed(solver):
        return "missing"
    return "missing" if solver.backends and task_class(trial).suits(solver, trial) else "unsuited"


def _warm_up(trial: Trial, solver: Solver, run: Run) -> None:
    """Keep imports and first calls out of the times."""
    kind = task_class(trial)
    model = (kind, run.is_integer, run.handicap, run.limits, run.objective, run.modeler)
    path = (trial.solver, *model)
    if path not in _warm:
        _warm.add(path)
        extra = _SECONDS_TO_WARM_UP if trial.added and not solver.backends else _SECONDS_TO_IMPORT
        warming = replace(run, reason="That was in its warm-up, on a tiny problem.")
        checkpoint(warming, trial.time_limit + extra)
        # A short time limit would cut this off before the last of its imports.
        toy = replace(kind.toy(trial), time_limit=_SECONDS_TO_WARM_UP)
        with suppress(EvenhandError):
            _timed(kind(toy, solver), _settings(toy, toy.accuracy), run)
        gc.collect()
        gc.freeze()  # Or some unlucky run would pay for a search through all the libraries.
    gc.collect()


def _timed(task: Task, settings: Settings, run: Run) -> tuple[Run, Any, Clock]:
    """Return the run with its times, the answer if there is one, and the clock."""
    solves: list[SolverRun] = []
    settings = replace(settings, runs=solves)
    answer, reason = None, None
    kind = RecordingClock if task.judges_iterates and task.route is None else Clock
    start, clock = time.perf_counter(), kind(settings.solver, settings.time_limit)
    try:
        answer = task.attempt(settings, clock)
    except (SolverError, NoSolutionError) as error:
        reason = str(error).split(". Try another")[0].removesuffix(".") + "."
    except BaseException as error:  # A panic in Rust is no `Exception`, and nor is `sys.exit`.
        reason = f"{settings.solver} raised {error!r}."
    seconds = time.perf_counter() - start

    run = replace(run, reason=reason)
    if solves:
        run = replace(run, passed_options=_plain(solves[-1].options))
    if task.route is None:
        iterations = clock.iterations if task.counts_iterations else 0
        run = replace(run, build_seconds=0.0, solve_seconds=seconds, iterations=iterations or None)
    elif solves and solves[-1].seconds is not None:
        solving = sum(solve.seconds or 0.0 for solve in solves)
        counts = [solve.iterations for solve in solves if solve.iterations is not None]
        run = replace(
            run,
            build_seconds=max(seconds - solving, 0.0),
            solve_seconds=solving,
            iterations=sum(counts) if counts else None,
        )
    return within_limit(run, seconds), answer, clock


def within_limit(run: Run, seconds: float) -> Run:
    if seconds < run.time_limit:
        return run
    reason = f"It did not finish within the time limit of {run.time_limit:g} s."
    return replace(run, status="timeout", reason=reason)


def scored(run: Run, scoring: Callable[[], Score]) -> Run:
    try:
        score = scoring()
    except InputError as error:
        return replace(run, reason=run.reason or str(error))
    except Exception as error:  # A wild answer can break the linear algebra.
        return replace(run, reason=run.reason or f"Its answer can't be scored: {error!r}.")
    if not math.isfinite(score.residual):
        return replace(run, reason=run.reason or "Its answer is not finite.")
    run = replace(
        run, residual=score.residual, objective_value=score.objective_value, bound=score.bound
    )
    if score.relative is not None and math.isfinite(score.relative):
        run = replace(run, relative_residual=score.relative)
    if score.distance is not None and math.isfinite(score.distance):
        run = replace(run, distance=score.distance, reference=score.reference)
    if run.status == "timeout":
        return run
    if not score.holds:
        return replace(run, status="inaccurate", reason=score.reason)
    if score.is_unproved or score.is_closest:
        return replace(run, status="feasible" if score.is_unproved else "closest")
    return replace(run, status=TASKS[run.task].certified, **score.quality)
