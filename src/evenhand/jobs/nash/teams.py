"""The teams of an equilibrium, and how they read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.teams import Pool
from evenhand.results.tables import Column, Table
from evenhand.solvers.nash.teams import TeamMix


@dataclass(frozen=True)
class Team:
    """One team to play.

    Attributes:
        members: How many copies of each strategy it holds, by name.
        weight: How often to play it. A side's weights sum to 1.
    """

    members: dict[str, int]
    weight: float


def team_keys(pools: Sequence[Pool], mixes: Sequence[TeamMix]) -> dict[str, Any]:
    """The attributes that teams add to a `NashResult`."""
    size, copies, points = pools[0].size, pools[0].copies, pools[0].points
    keys: dict[str, Any] = {"team": size, "copies": copies}
    for pool, (teams, weights) in zip(pools, mixes, strict=True):
        keys[f"{pool.side}_inclusion"] = np.minimum(weights @ (teams > 0), 1)
        keys[f"{pool.side}_teams"] = tuple(
            Team(
                {pool.names[i]: int(teams[k, i]) for i in teams[k].nonzero()[0]}, float(weights[k])
            )
            for k in np.argsort(-weights.round(12), kind="stable")
        )
    return keys | {"points": points if points < np.inf else None}


def team_table(heading: str, teams: Sequence[Team], most: int | None = None) -> Table:
    shown = teams[:most]
    members = [
        ", ".join(
            f"{count} × {name}" if count > 1 else name for name, count in team.members.items()
        )
        for team in shown
    ]
    caption = f"The {most} most played of {len(teams)} teams. The JSON and the workbook have all."
    columns = [Column("Weight", [team.weight for team in shown], ".2%"), Column(heading, members)]
    return Table(columns, caption if len(shown) < len(teams) else "", leading=0)
