"""The runs, grouped into the tables and the curves that people read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import geometric_mean, median, median_low
from typing import TypeVar

from evenhand.problems.messages import listing
from evenhand.results.tables import Column, Table
from evenhand.studies.runs import Run

_Key = TypeVar("_Key", bound=Hashable)
_SHORTEST_TIME = 1e-9  # In seconds. It keeps a time of 0 out of ratios and logarithms.


def grouped(runs: Iterable[Run], key: Callable[[Run], _Key]) -> dict[_Key, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def task_name(run: Run) -> str:
    if run.limits:  # Then the objective is part of the problem.
        return f"{run.handicap} {run.objective} within {run.limits}"
    return f"duel {run.hp[0]} x {run.hp[1]}" if run.hp else run.handicap or run.task


def instance(run: Run) -> tuple[str, str, int]:
    """The same for runs that solved the very same thing."""
    return run.problem, task_name(run), run.seed


def by_solver(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """One task's runs that took place, by solver, and by model too if a solver tried several."""
    real = [run for run in runs if run.has_run]
    meetings = Counter((run.solver, instance(run)) for run in real)
    varied = {solver for (solver, _), count in meetings.items() if count > 1}
    return grouped(
        real,
        lambda run: (
            f"{run.solver} ({model})"
            if run.solver in varied and (model := run.objective or run.modeler)
            else run.solver
        ),
    )


def performance_ratios(runs: Sequence[Run]) -> dict[str, list[float]]:
    """Dolan and Moré's ratios for one task: each time over the best on the same problem.

    Every solver gets one for every problem, which is infinite without a certified answer.
    """
    times = {
        name: {instance(run): max(run.seconds, _SHORTEST_TIME) for run in own if run.is_certified}
        for name, own in by_solver(runs).items()
    }
    best = {
        problem: min((own[problem] for own in times.values() if problem in own), default=1.0)
        for problem in grouped((run for run in runs if run.has_run), instance)
    }
    return {
        name: sorted(own.get(problem, math.inf) / least for problem, least in best.items())
        for name, own in times.items()
    }


def details(runs: Sequence[Run]) -> Table:
    """A line for each problem and solver, over all seeds."""
    lines = grouped(
        runs, lambda r: (r.problem, task_name(r), _solver_label(r), r.objective or r.modeler or "")
    )
    groups = list(lines.values())
    headings = ("Problem", "Task", "Solver", "Model")
    counts = [[run.iterations for run in group if run.iterations is not None] for group in groups]
    return Table(
        [
            *map(Column, headings, zip(*lines, strict=True)),
            Column("Status", [_statuses(group) for group in groups]),
            _worst("Residual", groups, lambda run: run.residual),
            _worst("Distance", groups, lambda run: run.distance),
            _milliseconds("Build ms", groups, lambda run: run.build_seconds, median),
            _milliseconds("Solve ms", groups, lambda run: run.solve_seconds, median),
            Column("Iterations", [str(median_low(own)) if own else "" for own in counts], ">"),
        ]
    )


def ranking(runs: Sequence[Run]) -> Table:
    """A line for each task and solver, over all problems."""
    names, groups, wins = [], [], []
    for task, own in grouped(runs, lambda run: run.task).items():
        ratios = performance_ratios(own)
        for name, group in by_solver(own).items():
            names.append((task, name))
            groups.append(group)
            wins.append(ratios[name].count(1))
    certified = [f"{sum(run.is_certified for run in group)} of {len(group)}" for group in groups]
    finished = [[run for run in group if run.has_finished] for group in groups]
    return Table(
        [
            Column("Task", [task for task, _ in names]),
            Column("Solver", [name for _, name in names]),
            Column("Certified", certified, ">"),
            Column("Fastest", wins, "d"),
            _worst("Residual", groups, lambda run: run.residual),
            _milliseconds("Build ms", finished, lambda run: run.build_seconds, _geometric_mean),
            _milliseconds("Solve ms", finished, lambda run: run.solve_seconds, _geometric_mean),
        ],
        "Over all problems, with the worst residual and finished runs' geometric mean times:",
    )


def reasons(runs: Sequence[Run]) -> list[str]:
    groups = grouped((run for run in runs if run.reason), lambda run: (run.status, run.reason))
    return [
        f"{listing(dict.fromkeys(run.solver for run in group))} on "
        f"{listing(dict.fromkeys(run.problem for run in group), most=4)} ({status}): {reason}"
        for (status, reason), group in groups.items()
    ]


def machines(runs: Sequence[Run]) -> list[str]:
    """The machines, and the versions on each."""
    sentences = []
    for machine, own in grouped((run for run in runs if run.versions), lambda r: r.machine).items():
        versions = dict.fromkeys(" ".join(pair) for run in own for pair in run.versions.items())
        sentences.append(f"Run on {machine}, with {listing(versions, most=len(versions))}.")
    return sentences


def _solver_label(run: Run) -> str:
    return f"{run.solver}: {run.chosen}" if run.chosen else run.solver


def _statuses(runs: list[Run]) -> str:
    counts = Counter(run.status for run in runs)
    if len(counts) == 1:
        return runs[0].status
    return ", ".join(f"{count} {status}" for status, count in counts.most_common())


def _known(runs: list[Run], measure: Callable[[Run], float | None]) -> list[float]:
    return [number for number in map(measure, runs) if number is not None]


def _worst(heading: str, groups: list[list[Run]], measure: Callable[[Run], float | None]) -> Column:
    known = (_known(group, measure) for group in groups)
    return Column(heading, [f"{max(own):.1e}" if own else "" for own in known], ">")


def _milliseconds(
    heading: str,
    groups: list[list[Run]],
    measure: Callable[[Run], float | None],
    middle: Callable[[list[float]], float],
) -> Column:
    known = (_known(group, measure) for group in groups)
    return Column(heading, [f"{1000 * middle(own):.2f}" if own else "" for own in known], ">")


def _geometric_mean(seconds: list[float]) -> float:
    """Times of 0 are left out: a direct method builds nothing, and would make the mean 0."""
    return geometric_mean([one for one in seconds if one > 0] or [_SHORTEST_TIME])
