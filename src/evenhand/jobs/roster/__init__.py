"""Evening out a roster's hit points.

function.py   `balance_roster`, which solves each pair's duel and then balances their tables
result.py     the new hit points, and how they print
view.py       their advice, tables and figures
"""

from evenhand.jobs.roster.function import balance_roster
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.statement import ChartOutput, Data, Job, Offer, ViewType
from evenhand.problems.game import Game


def _view() -> ViewType:
    from evenhand.jobs.roster.view import RosterView

    return RosterView


JOB = Job(
    name="roster",
    summary="Choose the hit points that make a roster of fighters even. Limits are in hit points.",
    doing="Balancing",
    functions=(balance_roster,),
    result=RosterResult,
    view=_view,
    figures=("charts", "hit-points", "play-rates"),
    charts={
        "chart_out": ChartOutput(
            "Write today's chart as a game, in .csv, .xlsx or .nfg.",
            lambda result: Game(result.chart_before, result.fighters),
        )
    },
    offer=Offer(
        "Even out the cast",
        Data.ROSTER,
        ("fighters", "lock", "step", "max_changes"),
        table="The new hit points",
    ),
)
