"""A family's problem as plain data, for other tools to solve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from evenhand.problems.examples.planted import Family
from evenhand.problems.numeric import Floats
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score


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


class Planting(NamedTuple):
    """How a task draws a planted problem, and scores another tool's answer to it.

    Attributes:
        draw: Returns the fields of the `PlantedProblem` that hold its data and its answer.
        score: Takes the problem, the answer's rows and columns, and the accuracy.
    """

    draw: Callable[[Family, Trial], dict[str, Any]]
    score: Callable[[PlantedProblem, Floats, Floats, float], Score]
