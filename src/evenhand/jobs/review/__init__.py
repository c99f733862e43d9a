"""Reviewing a patch.

function.py   `review` and its options. Its statistics are in problems/review
result.py     the verdicts, and how they print
view.py       their advice, tables and figures
"""

from evenhand.jobs.review.function import review
from evenhand.jobs.review.result import ReviewResult
from evenhand.jobs.statement import Data, Job, Offer, ViewType


def _view() -> ViewType:
    from evenhand.jobs.review.view import ReviewView

    return ReviewView


JOB = Job(
    name="review",
    summary="Compare a game before and after a patch, and say what worked.",
    doing="Comparing the charts",
    functions=(review,),
    result=ReviewResult,
    view=_view,
    figures=("changes", "charts"),
    offer=Offer("Review a patch", Data.CHART, ("after", "where_before", "where_after", "plan")),
)
