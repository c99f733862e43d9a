"""The runs, grouped into the tables and the curves that people read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import geometric_mean, median, median_low
from typing import TypeVar

from evenhand.problems.messages import listing, position
from evenhand.results.tables import Column, Table
from evenhand.studies.tasks import TASKS, contest, task_label
from evenhand.trials.runs import Run

_Key = TypeVar("_Key", bound=Hashable)
_SHORTEST_TIME = 1e-9  # In seconds. It keeps a time of 0 out of ratios and logarithms.
_SHIFT = 0.01  # In seconds. Differences between times far below it count for little in a mean.


def grouped(runs: Iterable[Run], key: Callable[[Run], _Key]) -> dict[_Key, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def timed(runs: Iterable[Run]) -> list[Run]:
    """Return the runs that are ranked by their time to a certificate."""
    return [run for run in runs if TASKS[run.task].has_certificate]


def contests(runs: Sequence[Run]) -> dict[tuple[str, float], list[Run]]:
    """Group the runs that are ranked together."""
    return grouped(timed(runs), lambda run: (contest(run), run.accuracy))


def sweeps_accuracy(runs: Sequence[Run]) -> bool:
    return len({run.accuracy for run in runs}) > 1


def charged_seconds(run: Run) -> float:
    """A run without a certified answer costs the whole time limit, however soon it gave up."""
    return run.seconds if run.is_certified else run.time_limit


def mean_seconds(runs: Iterable[Run]) -> float:
    """The shifted geometric mean of the charged times."""
    return geometric_mean(charged_seconds(run) + _SHIFT for run in runs) - _SHIFT


def spread(runs: Iterable[Run]) -> tuple[float, float]:
    """The least and the greatest of the seeds' own means."""
    means = [mean_seconds(own) for own in grouped(runs, lambda run: run.seed).values()]
    return min(means), max(means)


def typical(seconds: Iterable[float]) -> float:
    """The geometric mean of measured times."""
    return geometric_mean(max(one, _SHORTEST_TIME) for one in seconds)


def certified(runs: Sequence[Run]) -> str:
    return f"{sum(run.is_certified for run in runs)} of {len(runs)}"


def timeouts(runs: Iterable[Run]) -> int:
    return sum(run.status == "timeout" for run in runs)


def instance(run: Run) -> tuple[str, str, int]:
    """Return a key that is equal for runs that solved the very same problem."""
    return run.problem, task_label(run), run.seed


def by_solver(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group a contest's runs that took place by solver, and by model if a solver tried several."""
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


COSTS: dict[str, Callable[[Run], float]] = {
    "time": lambda run: max(run.seconds, _SHORTEST_TIME),
    "solving": lambda run: max(run.solve_seconds or 0.0, _SHORTEST_TIME),
    "iterations": lambda run: max(run.iterations or 0, 1),
}


def cost_called(name: str) -> str:
    return list(COSTS)[position(name, list(COSTS), "cost for a profile")]


def performance_ratios(runs: Sequence[Run], by: str = "time") -> dict[str, list[float]]:
    """Dolan and Moré's ratios for one contest: each cost over the best on the same problem.

    Every solver gets one for every problem, which is infinite without a certified answer. By
    iterations, a solver that does not count them is left out.
    """
    costs = {
        name: {instance(run): COSTS[by](run) for run in own if run.is_certified}
        for name, own in by_solver(runs).items()
        if by != "iterations" or all(run.iterations is not None for run in own if run.is_certified)
    }
    best = {
        problem: min((own[problem] for own in costs.values() if problem in own), default=1.0)
        for problem in grouped((run for run in runs if run.has_run), instance)
    }
    return {
        name: sorted(own.get(problem, math.inf) / least for problem, least in best.items())
        for name, own in costs.items()
    }


def details(runs: Sequence[Run]) -> Table:
    """Make the table with a row for each problem and solver, over all seeds."""
    rows = grouped(runs, lambda run: (_row_names(run), run.accuracy))
    groups = list(rows.values())
    headings = ("Problem", "Task", "Solver", "Model")
    counts = [[run.iterations for run in group if run.iterations is not None] for group in groups]
    return Table(
        [
            *map(Column, headings, zip(*(names for names, _ in rows), strict=True)),
            *_accuracies(groups),
            Column("Status", [statuses(group) for group in groups]),
            _worst("Rel. residual", groups, lambda run: run.relative_residual),
            _worst("Distance", groups, lambda run: run.distance),
            *_objectives(groups),
            _median_times("Build ms", groups, lambda run: run.build_seconds),
            _median_times("Solve ms", groups, lambda run: run.solve_seconds),
            Column("Iterations", [str(median_low(own)) if own else "" for own in counts], ">"),
            *_spreads(groups, _measured_spread),
        ]
    )


def ranking(runs: Sequence[Run]) -> Table:
    """Make the table with a row for each task, accuracy and solver, over all problems."""
    names, groups, wins = [], [], []
    for own in contests(runs).values():
        ratios = performance_ratios(own)
        for name, group in by_solver(own).items():
            names.append(name)
            groups.append(group)
            wins.append(ratios[name].count(1))
    answers = [[run for run in group if run.is_certified] for group in groups]
    return Table(
        [
            Column("Task", [contest(group[0]) for group in groups]),
            *_accuracies(groups),
            Column("Solver", names),
            Column("Certified", [certified(group) for group in groups], ">"),
            Column("Timeouts", [timeouts(group) for group in groups], "d"),
            Column("Fastest", wins, "d"),
            _worst("Rel. residual", groups, lambda run: run.relative_residual),
            Column("Mean ms", [_milliseconds(mean_seconds(group)) for group in groups], ">"),
            *_spreads(groups, spread),
            _median_times("Build ms", answers, lambda run: run.build_seconds),
            _median_times("Solve ms", answers, lambda run: run.solve_seconds),
        ],
        "Over the problems that each solver suits:",
    )


def method(runs: Sequence[Run]) -> str:
    """Say how the runs were made and averaged, for a reader of the tables."""
    real = [run for run in runs if run.has_run]
    accuracies = listing(dict.fromkeys(f"{run.accuracy:g}" for run in real), most=len(real))
    starts = " and ".join(sorted({run.start for run in real if run.start}))
    limits = listing(dict.fromkeys(f"{run.time_limit:g}" for run in real), last="or")
    return (
        f"Answers are scored to {accuracies}{f', from {starts} starts' if starts else ''}. Means "
        f"are geometric, shifted by {1000 * _SHIFT:g} ms, and a run without a certified answer "
        f"counts as the time limit of {limits} s. Build and Solve are medians of measured times."
    )


def reasons(runs: Sequence[Run]) -> list[str]:
    groups = grouped((run for run in runs if run.reason), lambda run: (run.status, run.reason))
    return [
        f"{listing(dict.fromkeys(run.solver for run in group))} on "
        f"{listing(dict.fromkeys(run.problem for run in group), most=4)} ({status}): {reason}"
        for (status, reason), group in groups.items()
    ]


def machines(runs: Sequence[Run]) -> list[str]:
    """Return a sentence for each machine, with the versions on it."""
    sentences = []
    for machine, own in grouped((run for run in runs if run.versions), lambda r: r.machine).items():
        versions = dict.fromkeys(" ".join(pair) for run in own for pair in run.versions.items())
        sentences.append(f"Run on {machine}, with {listing(versions, most=len(versions))}.")
    return sentences


def _row_names(run: Run) -> tuple[str, str, str, str]:
    solver = f"{run.solver}: {run.chosen}" if run.chosen else run.solver
    return run.problem, task_label(run), solver, run.objective or run.modeler or ""


def _accuracies(groups: list[list[Run]]) -> list[Column]:
    firsts = [group[0] for group in groups]
    column = Column("Accuracy", [run.accuracy for run in firsts], "g")
    return [column] if sweeps_accuracy(firsts) else []


def _objectives(groups: list[list[Run]]) -> list[Column]:
    """The medians over the seeds, where a task has them."""
    values = [_known(group, lambda run: run.objective_value) for group in groups]
    bounds = [_known(group, lambda run: run.bound) for group in groups]
    return [
        Column(heading, [median_low(own) if own else None for own in known], ".5g")
        for heading, known in (("Objective", values), ("Bound", bounds))
        if any(known)
    ]


def _measured_spread(runs: list[Run]) -> Sequence[float]:
    seconds = [run.seconds for run in runs if run.solve_seconds is not None]
    return (min(seconds), max(seconds)) if seconds else ()


def _spreads(groups: list[list[Run]], ends: Callable[[list[Run]], Sequence[float]]) -> list[Column]:
    real = [[run for run in group if run.has_run] for group in groups]
    cells = [
        " to ".join(map(_milliseconds, ends(own))) if len({run.seed for run in own}) > 1 else ""
        for own in real
    ]
    return [Column("Seeds ms", cells, ">")] if any(cells) else []


def statuses(runs: list[Run]) -> str:
    counts = Counter(run.status for run in runs)
    if len(counts) == 1:
        return runs[0].status
    return ", ".join(f"{count} {status}" for status, count in counts.most_common())


def _known(runs: list[Run], measure: Callable[[Run], float | None]) -> list[float]:
    return [number for number in map(measure, runs) if number is not None]


def _worst(heading: str, groups: list[list[Run]], measure: Callable[[Run], float | None]) -> Column:
    known = (_known(group, measure) for group in groups)
    return Column(heading, [f"{max(own):.1e}" if own else "" for own in known], ">")


def _median_times(
    heading: str, groups: list[list[Run]], measure: Callable[[Run], float | None]
) -> Column:
    known = (_known(group, measure) for group in groups)
    return Column(heading, [_milliseconds(median(own)) if own else "" for own in known], ">")


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:z.{2 if seconds < 1 else 0}f}"
