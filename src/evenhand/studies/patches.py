"""The tables of patches, which have no certificate and are ranked by their quality."""

from collections.abc import Callable, Sequence
from statistics import fmean

from evenhand.results.tables import Column, Table
from evenhand.studies.summaries import grouped, statuses
from evenhand.trials.runs import Run

EXPLANATION = (
    "Before and Left are the true imbalance in points of win rate, as a root mean square. Change "
    "is the mean size of a handicap. False and Missed count verdicts. All are means over the runs "
    "that were scored. Worse counts the runs that left more imbalance than they found."
)
_FIGURES: tuple[tuple[str, str, Callable[[Run], float]], ...] = (
    ("Before", ".2f", lambda run: 100 * (run.imbalance_before or 0)),
    ("Left", ".2f", lambda run: 100 * (run.imbalance or 0)),
    ("Change", ".3f", lambda run: run.change or 0),
    ("False", ".2f", lambda run: run.false_verdicts or 0),
    ("Missed", ".2f", lambda run: run.missed_verdicts or 0),
    ("Games", ",.0f", lambda run: run.games or 0),
    ("Seconds", ".2f", lambda run: run.seconds),
)


def details(runs: Sequence[Run]) -> Table:
    """Make the table with a row for each problem and method, over all seeds."""
    return _table("Problem", grouped(runs, lambda run: (run.problem, run.solver)), "")


def ranking(runs: Sequence[Run]) -> Table:
    """Make the table with a row for each kind of problem and method."""
    groups = grouped((x for x in runs if x.has_run), lambda run: (str(run.family), run.solver))
    return _table("Task", groups, "Over the problems of each kind:")


def _table(heading: str, groups: dict[tuple[str, str], list[Run]], caption: str) -> Table:
    scored = [[run for run in own if run.status == "scored"] for own in groups.values()]
    worse = [sum((x.imbalance or 0) > (x.imbalance_before or 0) for x in own) for own in scored]
    return Table(
        [
            Column(heading, [name for name, _ in groups]),
            Column("Solver", [solver for _, solver in groups]),
            Column("Status", [statuses(own) for own in groups.values()]),
            *(
                Column(name, [fmean(map(figure, own)) if own else None for own in scored], spec)
                for name, spec, figure in _FIGURES
            ),
            Column(
                "Worse", [f"{n} of {len(own)}" for n, own in zip(worse, scored, strict=True)], ">"
            ),
        ],
        caption,
    )
