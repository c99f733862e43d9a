"""The families' problems as plain data, with their planted answers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import FAMILIES, Family
from evenhand.problems.messages import position
from evenhand.studies.choices import StudyChoices
from evenhand.studies.plan import check_needs, posed_trials
from evenhand.studies.sources import Entry, families_of
from evenhand.studies.tasks import DEFAULT_TASK, PLANTINGS
from evenhand.trials.planted import PlantedProblem
from evenhand.trials.runs import Trial

_MOST_CELLS = 10_000_000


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
    choices = StudyChoices().overridden(given)
    for task in choices.tasks:
        position(task, list(PLANTINGS), "task with a planted answer")
    check_needs(set(choices.tasks or [DEFAULT_TASK]), given)
    wanted = [
        (family, replace(trial, seed=seed))
        for family in dict.fromkeys(_families(families))
        for trial in posed_trials(Entry(str(family), family, choices))
        for seed in choices.seeds
    ]
    if (cells := sum(math.prod(family.shape) for family, _ in wanted)) > _MOST_CELLS:
        raise InputError(
            f"These charts have {cells:,} cells in all. Ask for at most {_MOST_CELLS:,} at a time."
        )
    return [_drawn(family, trial) for family, trial in wanted]


def _families(texts: str | Iterable[str]) -> Iterator[Family]:
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        position(str(text).partition(":")[0], list(FAMILIES), "family")
        yield from families_of(text)


def _drawn(family: Family, trial: Trial) -> PlantedProblem:
    return PlantedProblem(
        id=f"{family}/{trial.handicap or trial.task}/{trial.seed}",
        family=family.name,
        difficulty=family.difficulty,
        seed=trial.seed,
        task=trial.task,
        **PLANTINGS[trial.task].draw(family, trial),
    )
