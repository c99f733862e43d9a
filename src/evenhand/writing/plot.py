"""The public way to draw a result, and which view shows each kind of result."""

from typing import TYPE_CHECKING, Any

from evenhand.jobs import JOBS
from evenhand.jobs.statement import Job
from evenhand.problems.errors import InputError
from evenhand.problems.options import option
from evenhand.reports import DRAWING
from evenhand.results.base import Result
from evenhand.results.uncertainty import UncertaintyResult

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from evenhand.reports.view import View


def plot(
    result: Result,
    figure: str | None = None,
    *,
    ax: "Axes | Sequence[Axes] | None" = None,
    uncertainty: UncertaintyResult | None = None,
) -> "Figure":
    """Draw one of a result's figures.

    Args:
        result: What a job returns, such as `balance` or `solve_duel`.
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


def job_of(kind: type) -> Job | None:
    """The job that returns this kind of result, if one does."""
    return next((job for job in JOBS if issubclass(kind, job.result)), None)


def view_of(result: Result) -> "View[Any]":
    if (job := job_of(type(result))) is None:
        mend = "Give what a job returns, such as balance() or solve_duel()"
        if isinstance(result, UncertaintyResult):
            mend += f", and this as {option('uncertainty')}"
        raise InputError(f"{type(result).__name__} has no figures. {mend}.")
    return job.view()(result)


def with_uncertainty(result: Result, found: UncertaintyResult | None) -> Result:
    """The result with this uncertainty in place of its own, if the two belong together."""
    if found is None:
        return result
    if getattr(result, "constraints", ()) or getattr(result, "team", None):
        raise InputError(
            "The intervals are those of play without constraints or teams. Leave out "
            f"{option('uncertainty')}."
        )
    shared = [key for key in ("rows", "cols", "handicap", "symmetric") if hasattr(result, key)]
    if not (
        isinstance(found, UncertaintyResult)
        and hasattr(result, "uncertainty")
        and all(getattr(result, key) == getattr(found, key) for key in shared)
    ):
        raise InputError(
            "The uncertainty is not that of this result. Call uncertainty() with the game and "
            "the handicap that nash() or balance() got."
        )
    return result._with_notes(result.notes + found.notes, uncertainty=found)
