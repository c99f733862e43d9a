"""How the raw win rates of a log are drawn beside those at equal skill."""

import numpy as np

from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.shifts import Shifts
from evenhand.results.skill import SkillReport


def skill_drawing(report: SkillReport) -> Drawing:
    lines = report.strategies
    whose = "The row player's win" if lines[-1].side == "col" else "Win"
    shifts = Shifts(
        title="Raw and at equal skill",
        names=report._names,
        starts=np.array([line.raw for line in lines]),
        ends=np.array([line.equal_skill for line in lines]),
        labels=("Raw", "Equal skill"),
        words=[f"{line.pick_rate:.1%} of picks" for line in lines],
        even=0.5,
        meaning=f"{whose} rate against an even field",
        is_share=True,
        intervals=np.array([line.interval for line in lines]),
        interval_label="95% interval",
    )
    caption = "A raw win rate is too high where strong players pick the strategy."
    return Drawing("What the players' skill hides", caption, [[shifts]])
