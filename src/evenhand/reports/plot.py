"""The public way to draw a result, and which view shows each kind of result."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from evenhand.problems.errors import InputError
from evenhand.results.balance import BalanceResult
from evenhand.results.base import Extended, Result
from evenhand.results.duel import DuelResult
from evenhand.results.nash import NashResult
from evenhand.results.roster import RosterResult
from evenhand.results.uncertainty import UncertaintyResult

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from evenhand.reports.views.base import View

# By name, since the views load Matplotlib.
VIEWS: dict[type, str] = {
    BalanceResult: "balance:BalanceView",
    NashResult: "nash:NashView",
    DuelResult: "duel:DuelView",
    RosterResult: "roster:RosterView",
}


def plot(
    result: Result,
    figure: str | None = None,
    *,
    ax: "Axes | Sequence[Axes] | None" = None,
    uncertainty: UncertaintyResult | None = None,
) -> "Figure":
    """Draw one of a result's figures, and return the Matplotlib figure that holds it.

    Args:
        result: From `nash`, `balance`, `solve_duel` or `balance_roster`.
        figure: Its name. The default is the first of these:
            for a balance "charts", "handicaps", "play-rates" or "equilibrium";
            for an equilibrium "play-rates" or "chart";
            for a duel "wins" or "moves";
            for a roster "charts", "hit-points" or "play-rates".
        ax: Your own axes: one for each panel, or a single one whose place the panels share.
            The default is a new figure, which pyplot does not know of.
        uncertainty: From `uncertainty` on the same game. Its intervals are drawn too.

    Raises:
        InputError: The result has no such figure, or `ax` does not fit it.
    """
    from evenhand.reports.figures.drawing import new_figure, onto_axes

    rows = view_of(with_uncertainty(result, uncertainty)).drawing(figure).rows
    return new_figure(rows) if ax is None else onto_axes(rows, ax)


def view_type(kind: type) -> "type[View[Any]]":
    if kind not in VIEWS:
        hint = ", and this as uncertainty=" * (kind is UncertaintyResult)
        raise InputError(
            f"{kind.__name__} has no figures. Give what nash(), balance(), solve_duel() or "
            f"balance_roster() returns{hint}."
        )
    view: type[View[Any]] = resolve_name(f"evenhand.reports.views.{VIEWS[kind]}")
    return view


def view_of(result: Result) -> "View[Any]":
    from evenhand.reports.views.intervals import Intervals

    found = result.keys.get("uncertainty") if isinstance(result, Extended) else None
    return view_type(type(base_result(result)))(
        base_result(result), Intervals(found) if found else None
    )


def base_result(result: Result) -> Result:
    """The result without what flags have added to it."""
    return result.result if isinstance(result, Extended) else result


def with_uncertainty(result: Result, found: UncertaintyResult | None) -> Result:
    """The two together, as the command line has them."""
    if found is None:
        return result
    shared = ("rows", "cols", *("handicap", "symmetric") * isinstance(result, BalanceResult))
    if not isinstance(found, UncertaintyResult) or any(
        getattr(result, key, None) != getattr(found, key) for key in shared
    ):
        raise InputError(
            "The uncertainty is not that of this result. Call uncertainty() with the game and "
            "the handicap that nash() or balance() got."
        )
    return found._added_to(result)
