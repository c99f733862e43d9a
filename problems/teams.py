"""Teams drawn from a side's strategies. Two teams earn the mean of their members' matchups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import (
    LARGEST_WHOLE,
    Floats,
    Ints,
    Mask,
    to_number,
    to_positive,
    whole_number,
)
from evenhand.problems.options import option
from evenhand.problems.play_constraints import SIDE_WORDS, SIDES, Names, PlayConstraint, Side
from evenhand.problems.weights import Weights, in_order

_LARGEST_TEAM = 10_000
_ROUNDING = 1e-10  # As floats, costs of 0.1 and 0.2 exceed 0.3 points.


@dataclass(frozen=True, eq=False)
class Pool:
    """The teams that one side may field. A team is a vector of each strategy's copies."""

    side: Side
    names: Sequence[str]
    size: int
    copies: int
    costs: Floats
    points: float  # Infinite without a budget.

    @property
    def most_spent(self) -> float:
        return self.points if self.has_whole_costs else self.points * (1 + _ROUNDING)

    @property
    def has_whole_costs(self) -> bool:
        """Whether sums of the costs are exact as floats, and so need no room for rounding."""
        return bool((self.costs == self.costs.round()).all()) and self.points <= LARGEST_WHOLE

    def admits(self, teams: Ints) -> Mask:
        is_whole = (teams.sum(axis=-1) == self.size) & (teams.min(axis=-1) >= 0)
        is_within = (teams.max(axis=-1) <= self.copies) & (teams @ self.costs <= self.most_spent)
        return np.asarray(is_whole & is_within)

    def caps(self) -> list[PlayConstraint]:
        """Bounds on the play rates. Without a budget, a mix of teams can give any rates in them."""
        cap = self.copies / self.size
        return [PlayConstraint(self.side, ((name, 1.0),), -math.inf, cap) for name in self.names]

    def cheapest(self) -> Ints:
        ranks = np.argsort(np.argsort(self.costs, kind="stable"))
        return np.asarray(np.clip(self.size - self.copies * ranks, 0, self.copies))

    def contenders(self, gains: Floats) -> Mask:
        """Return the strategies that the best team for these gains can be made of.

        Any other has so many better ones that cost no more that a team always has one to spare.
        """
        betters = ((gains > gains[:, None]) & (self.costs <= self.costs[:, None])).sum(axis=1)
        return np.asarray(betters * self.copies < self.size)

    def check_some_team(self) -> None:
        team, whose = self.cheapest(), f"the {SIDE_WORDS[self.side]} player"
        if team.sum() < self.size:
            raise InputError(
                f"A team of {self.size} is larger than the pool: {whose} can fill only "
                f"{team.sum()} slots, with {self.copies} of each strategy. Lower "
                f"{option('team')}, or raise {option('copies')}."
            )
        if not self.admits(team):
            names = list(compress(self.names, team))
            raise NoSolutionError(
                f"No team of {self.size} fits {self.points:.12g} points. The cheapest for {whose}, "
                f"of {listing(names)}, costs {team @ self.costs:.12g}. Raise {option('points')}, "
                f"or lower {option('team')}.",
                rows=names if self.side == "row" else (),
                cols=names if self.side == "col" else (),
            )


def pools_of(
    names: Names, team: int | None, copies: int | None, costs: Weights | None, points: float | None
) -> list[Pool]:
    """Check the arguments, and give each side's pool, or none if no teams are asked for."""
    given = {"team": team, "copies": copies, "costs": costs, "points": points}
    needs = {"copies": ["team"], "costs": ["team", "points"], "points": ["team", "costs"]}
    for name, needed in needs.items():
        missing = listing(option(other) for other in needed if given[other] is None)
        if missing and given[name] is not None:
            raise InputError(f"{option(name)} needs {missing}. Add that, or leave it out.")
    if team is None:
        return []
    size = whole_number(team, "The size of a team", least=1)
    if size > _LARGEST_TEAM:
        raise InputError(f"A team of {size:,} is too large. Give at most {_LARGEST_TEAM:,}.")
    most = 1 if copies is None else min(whole_number(copies, "The limit on copies", least=1), size)
    budget = math.inf if points is None else to_positive(points, "The budget of points")
    cost_of = _costs(costs, list(dict.fromkeys([*names["row"], *names["col"]])))
    pools = [
        Pool(side, names[side], size, most, np.array([cost_of[x] for x in names[side]]), budget)
        for side in SIDES
    ]
    for pool in pools:
        pool.check_some_team()
    return pools


def _costs(costs: Weights | None, names: Sequence[str]) -> dict[str, float]:
    listed = [0] * len(names) if costs is None else in_order(costs, names, "strategy", "cost")
    pairs = zip(names, listed, strict=True)
    cost_of = {name: to_number(cost, f"The cost of {name}") for name, cost in pairs}
    for name, cost in cost_of.items():
        if cost < 0:
            raise InputError(f"The cost of {name} is {cost:g}. Give 0 or more.")
    return cost_of
