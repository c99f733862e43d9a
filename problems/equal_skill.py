"""What a fit at equal skill knows besides the chart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.numeric import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class EqualSkill:
    """The details of a fit. Its `Game` has the fitted payoffs, and the counts of the log.

    Attributes:
        by: "ratings", "players" or both.
        raw_payoffs: The chart that the same games give without the fit.
        counts: The games won, lost and drawn between equals that are as informative as the log.
        row_errors, col_errors: The further error that comes from estimating skill. For a vector z
            of standard normals, the log odds of cell i, j are off by
            (row_errors[i] − col_errors[j])·z.
        row_picks, col_picks: How often each strategy was picked, as a share of its side's picks.
        first_player: The first side's win rate in an even matchup, and then the ends of its 95%
            interval. None if the log can't tell.
        solver, stages: Who found the fit, and all that ran.
    """

    by: tuple[str, ...]
    raw_payoffs: Floats
    counts: Floats
    row_errors: Floats
    col_errors: Floats
    row_picks: Floats
    col_picks: Floats
    first_player: tuple[float, float, float] | None
    solver: str
    stages: tuple[Any, ...]

    def arrays(self) -> dict[str, Floats]:
        return {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
