"""From games won, lost and drawn to win rates."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.reconcile.opposites import contradiction, first_pairs

# One win and one loss: Laplace's rule of succession.
DEFAULT_PRIOR = 2.0
_MOST_MISCOUNT = 0.2  # Two tallies of the same games differ by at most this share of them.


def from_wins(chart: Chart, is_roster: bool) -> Chart:
    """Read each cell as the games that its row won against its column."""
    if not is_roster or chart.is_counts or (chart.cells < 0).any():
        raise InputError(
            f"{option('cells', 'wins')} needs the same strategies on both sides, and a number of "
            "wins in each cell. Leave it out."
        )
    won = np.nan_to_num(chart.cells)
    return replace(chart, cells=np.stack([won, won.T, np.zeros_like(won)], axis=2))


def from_the_other_side(counts: Floats) -> Floats:
    """One roster's games won, lost and drawn, as each opponent would record them."""
    return counts.swapaxes(0, 1)[..., [1, 0, 2]]


def added_up(chart: Chart, is_roster: bool) -> Chart:
    """Take opposite cells as different games of one matchup."""
    ours = np.nan_to_num(chart.cells)
    return replace(chart, cells=ours + from_the_other_side(ours)) if is_roster else chart


def with_draws_last(chart: Chart, notes: list[str]) -> Chart:
    """Reorder records such as 5-1-2 if opposite cells agree only as wins, draws and losses."""
    moved = chart.cells[..., [0, 2, 1]]
    played = np.nan_to_num(moved).any(axis=2) & ~np.eye(len(moved), dtype=bool)
    as_given, as_moved = (
        (x == from_the_other_side(x)).all(axis=2)[played & played.T].sum()
        for x in (chart.cells, moved)
    )
    if 2 * (as_moved - as_given) <= (played & played.T).sum():
        return chart
    notes.append("Took the records as wins, draws and losses, since opposite cells then agree.")
    return replace(chart, cells=moved)


def pooled(chart: Chart, average: bool, notes: list[str]) -> Floats:
    """One roster's counts from both sides' records, with each game counted once."""
    ours = np.nan_to_num(chart.cells)
    ours[np.diag_indices(len(ours))] = 0
    theirs = from_the_other_side(ours)
    played = ours.any(axis=2)
    twice = played & played.T
    differs = twice & (ours != theirs).any(axis=2)
    if differs.any() and not average:
        shown = [
            f"{as_score(ours[i, j])} against {as_score(ours[j, i])}"
            for i, j in first_pairs(differs)
        ]
        advice = (
            f"Correct them. If each cell has games of its own, as when its row went first, give "
            f"{option('cells', 'results')} to add them up."
        )
        if (np.abs(ours - theirs).max(axis=2) <= _MOST_MISCOUNT * ours.sum(axis=2))[differs].all():
            advice += f" If they are two tallies of the same games, give {option('average', True)}."
        raise contradiction(chart.rows, differs, shown, "both sides record the same games", advice)
    if differs.any():
        notes.append(f"Averaged the two records of {counted(int(differs.sum()) // 2, 'matchup')}.")
    if (played != played.T).any() and twice.any():
        both = counted(int(twice.sum()) // 2, "matchup")
        notes.append(f"Counted the games of {both} once, though both sides record them.")
    counts: Floats = (ours + theirs) / np.where(twice, 2, 1)[..., None]
    return counts


def as_score(counts: Floats) -> str:
    return "-".join(f"{count:g}" for count in counts[: 3 if counts[2] else 2])


def win_rates(counts: Floats, prior: float, notes: list[str]) -> Floats:
    """Shares of the games, shrunk towards even. A draw is half a win, and no games is NaN."""
    games = counts.sum(axis=2)
    if prior:
        notes.append(
            f"Added {prior:g} even games to each matchup, so that 1-0 counts as "
            f"{(1 + prior / 2) / (1 + prior):.0%}; {option('prior')} overrides that."
        )
    wins = counts[..., 0] + counts[..., 2] / 2
    return np.where(games > 0, (wins + prior / 2) / (games + prior), np.nan)
