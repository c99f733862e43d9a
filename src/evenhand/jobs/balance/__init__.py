"""Balancing a chart with handicaps.

function.py   `balance`, which problems/balance poses and solvers/balance solves
model.py      `balance_model`, the same model for a user to add to
findings.py   from a certified solution to a `BalanceResult`
verdicts.py   what the games that were played say to do about each strategy
groups.py     the same for each part of a log
result.py     that result, and how it prints
view.py       its advice, tables and figures
tasks.py      its tasks in studies: plain, limited, to a tolerance, in a band, and from games
trial*.py     how a study poses, runs and scores them
"""

from evenhand.jobs.balance.function import balance
from evenhand.jobs.balance.model import balance_model
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.balance.tasks import TASKS
from evenhand.jobs.statement import Data, Job, Offer, ViewType


def _view() -> ViewType:
    from evenhand.jobs.balance.view import BalanceView

    return BalanceView


JOB = Job(
    name="balance",
    summary="Find the nerfs and buffs that make every strategy worth playing.",
    doing="Balancing",
    functions=(balance,),
    result=BalanceResult,
    view=_view,
    figures=("charts", "handicaps", "play-rates", "equilibrium"),
    model=balance_model,
    tasks=TASKS,
    offer=Offer(
        "Nerf and buff",
        Data.CHART,
        ("within", "bounds", "lock", "max_changes"),
        starts={"samples": ("0",)},  # They take seconds at each change, and verdicts need none.
        table="The patched chart",
    ),
)
