"""The public way to draw a result, and which view shows each kind of result."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.duel.moves_result import MovesResult
from evenhand.jobs.duel.result import DuelResult
from evenhand.jobs.edit.result import EditResult
from evenhand.jobs.nash.result import NashResult
from evenhand.jobs.read.result import ReadResult
from evenhand.jobs.review.result import ReviewResult
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.tune.result import TuneResult
from evenhand.problems.errors import InputError
from evenhand.reports.figures.lock import DRAWING
from evenhand.results.base import Extended, Result
from evenhand.results.uncertainty import UncertaintyResult

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from evenhand.reports.view import View

# By name, since the views load Matplotlib.
VIEWS: dict[type, str] = {
    BalanceResult: "balance.view:BalanceView",
    NashResult: "nash.view:NashView",
    DuelResult: "duel.view:DuelView",
    MovesResult: "duel.view:MovesView",
    RosterResult: "roster.view:RosterView",
    TuneResult: "tune.view:TuneView",
    EditResult: "edit.view:EditView",
    ReadResult: "read.view:ReadView",
    ReviewResult: "review.view:ReviewView",
}


def plot(
    result: Result,
    figure: str | None = None,
    *,
    ax: "Axes | Sequence[Axes] | None" = None,
    uncertainty: UncertaintyResult | None = None,
) -> "Figure":
    """Draw one of a result's figures.

    Args:
        result: From `nash`, `balance`, `solve_duel` or `balance_roster`.
        figure: Its name. The default is the first in each list.

            - For a balance: "charts", "handicaps", "play-rates" or "equilibrium".
            - For an equilibrium: "play-rates" or "chart".
            - For a duel: "wins", "moves" or "flow".
            - For a roster: "charts", "hit-points" or "play-rates".
            - For an edit: "charts".
            - For a review: "changes" or "charts".
            - For tuned stats: "win-rates", "changes" or "charts".

        ax: Your own axes: one for each panel, or a single one whose place the panels share.
            The default is a new figure, which pyplot does not know of.
        uncertainty: From `uncertainty` on the same game. Its intervals are drawn too.

    Returns:
        The Matplotlib figure. A notebook shows it when it is the last value of a cell.

    Raises:
        InputError: The result has no such figure, or `ax` does not fit it.

    Example:
        >>> import evenhand as eh
        >>> result = eh.balance(eh.example("ssf2t"), solver="newton")
        >>> figure = eh.plot(result, "handicaps")
        >>> [label.get_text() for label in figure.axes[0].get_yticklabels()[:3]]
        ['Dhalsim', 'Boxer', 'Claw']
        >>> figure.savefig("handicaps.png")
    """
    from evenhand.reports.figures.drawing import new_figure, onto_axes

    rows = view_of(with_uncertainty(result, uncertainty)).drawing(figure).rows
    with DRAWING:
        return new_figure(rows) if ax is None else onto_axes(rows, ax)


def view_type(kind: type) -> "type[View[Any]]":
    if kind not in VIEWS:
        hint = ", and this as uncertainty=" * (kind is UncertaintyResult)
        raise InputError(
            f"{kind.__name__} has no figures. Give what nash(), balance(), solve_duel() or "
            f"balance_roster() returns{hint}."
        )
    view: type[View[Any]] = resolve_name(f"evenhand.jobs.{VIEWS[kind]}")
    return view


def view_of(result: Result) -> "View[Any]":
    from evenhand.reports.intervals import Intervals

    found = result.keys.get("uncertainty") if isinstance(result, Extended) else None
    return view_type(type(base_result(result)))(
        base_result(result), Intervals(found) if found else None
    )


def base_result(result: Result) -> Result:
    """The result without the extra keys and tables of an `Extended`."""
    return result.result if isinstance(result, Extended) else result


def with_uncertainty(result: Result, found: UncertaintyResult | None) -> Result:
    """The result extended by its uncertainty, in the form that the command line builds."""
    if found is None:
        return result
    if getattr(result, "constraints", ()) or getattr(result, "team", None):
        raise InputError(
            "The intervals are those of play without constraints or teams. Leave out uncertainty=."
        )
    shared = ("rows", "cols", *("handicap", "symmetric") * isinstance(result, BalanceResult))
    if not isinstance(found, UncertaintyResult) or any(
        getattr(result, key, None) != getattr(found, key) for key in shared
    ):
        raise InputError(
            "The uncertainty is not that of this result. Call uncertainty() with the game and "
            "the handicap that nash() or balance() got."
        )
    return found._added_to(result)
