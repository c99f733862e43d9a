"""The families' problems as plain data, with their planted answers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import FAMILIES, Family, hit_chance
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats
from evenhand.studies.choices import Choices
from evenhand.studies.plan import check_needs, handicaps_of, tasks_of
from evenhand.studies.sources import Entry, families_of
from evenhand.studies.tasks import PLANTED_TASKS

_MOST_CELLS = 10_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class PlantedProblem:
    """A problem of a family, and the answer that it was built around.

    Attributes:
        id: What an answer calls it, such as "dense:10:1/logistic/0".
        family, difficulty, seed: What it was drawn from.
        task: "balance", "nash" or "duel".
        chart: The row player's payoffs. In a duel, each pair of moves' chance that the row fighter
            takes one hit point from the other, and does not lose one instead.
        planted_rows, planted_cols: The handicaps that balance it, or the only equilibrium. In a
            duel that is the same at every state.
        handicap, value, row_weights, col_weights: For balancing, the handicap function, what every
            strategy is to earn, and against which mix.
        hp: A duel's hit points.
    """

    id: str
    family: str
    difficulty: float
    seed: int
    task: str
    chart: Floats
    planted_rows: Floats
    planted_cols: Floats
    handicap: str | None = None
    value: float | None = None
    row_weights: Floats | None = None
    col_weights: Floats | None = None
    hp: tuple[int, int] | None = None


def planted_problems(
    families: str | Iterable[str],
    *,
    tasks: Iterable[str] | None = None,
    handicaps: Iterable[str] | None = None,
    seeds: int | str | Iterable[int] | None = None,
    hp: tuple[int, int] | None = None,
) -> list[PlantedProblem]:
    """Draw the very problems that `compare` gives its solvers.

    Args:
        families: One or several, such as "sparse:10,30:2".
        tasks: Of "balance", "nash" and "duel". The default is "balance".
        handicaps: Of "multiplicative", which is the default, "logistic" and "additive".
        seeds: How many, or which. The default is seed 0.
        hp: The hit points in duels. The default is (10, 10).

    Returns:
        A list with a `PlantedProblem` for each family, size, difficulty, task, handicap and seed.

    Raises:
        InputError: An argument is wrong, or the charts have over 10 million cells in all.

    Example:
        >>> import evenhand as eh
        >>> (game,) = eh.planted_problems("dense:3", tasks="nash")
        >>> game.id, round(float(game.planted_rows @ game.chart @ game.planted_cols), 9)
        ('dense:3:1/nash/0', 1.0)
    """
    asked = {"tasks": tasks, "handicaps": handicaps, "seeds": seeds, "hp": hp}
    given = {key: item for key, item in asked.items() if item is not None}
    choices = Choices().overridden(given)
    for task in choices.tasks:
        position(task, PLANTED_TASKS, "task with a planted answer")
    check_needs(set(choices.tasks or ["balance"]), given)
    wanted = [
        (family, task, handicap, seed)
        for family in dict.fromkeys(_families(families))
        for entry in [Entry(str(family), family, choices)]
        for task in tasks_of(entry)
        for handicap, seed in product(
            [one.name for one in handicaps_of(entry)] if task == "balance" else [None],
            choices.seeds,
        )
    ]
    if (cells := sum(math.prod(family.shape) for family, *_ in wanted)) > _MOST_CELLS:
        raise InputError(
            f"These charts have {cells:,} cells in all. Ask for at most {_MOST_CELLS:,} at a time."
        )
    return [_drawn(*one, choices.hp) for one in wanted]


def _families(texts: str | Iterable[str]) -> Iterator[Family]:
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        position(str(text).partition(":")[0], list(FAMILIES), "family")
        yield from families_of(text)


def _drawn(
    family: Family, task: str, handicap: str | None, seed: int, hp: tuple[int, int]
) -> PlantedProblem:
    problem = None
    if handicap:
        problem, planted = family.balancing(handicap, seed)
        chart, rows, cols = problem.game.payoffs, planted[: family.size], planted[family.size :]
    else:
        chart, rows, cols = family.nash(seed)
    return PlantedProblem(
        id=f"{family}/{handicap or task}/{seed}",
        family=family.name,
        difficulty=family.difficulty,
        seed=seed,
        task=task,
        chart=hit_chance(chart) * chart if task == "duel" else chart,
        planted_rows=rows,
        planted_cols=cols,
        handicap=handicap,
        value=float(problem.value) if problem else None,
        row_weights=problem.row_weights if problem else None,
        col_weights=problem.col_weights if problem else None,
        hp=hp if task == "duel" else None,
    )
