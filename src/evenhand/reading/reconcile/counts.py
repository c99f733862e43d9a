"""From games won, lost and drawn to win rates."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import from_the_other_side
from evenhand.problems.messages import AboutObserved, counted
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.reconcile.opposites import contradiction, first_pairs

# One win and one loss: Laplace's rule of succession.
DEFAULT_PRIOR = 2.0
_MOST_MISCOUNT = 0.2  # Two tallies of the same games differ by at most this share of them.
_ROUNDING = 1e-6  # Games that come from rates are not exact.


def from_wins(chart: Chart, is_roster: bool) -> Chart:
    """Read each cell as the games that its row won against its column."""
    if not is_roster or chart.is_counts or (chart.cells < 0).any():
        raise InputError(
            f"{option('cells', 'wins')} needs the same strategies on both sides, and a number of "
            "wins in each cell. Leave it out."
        )
    won = np.nan_to_num(chart.cells)
    return replace(chart, cells=np.stack([won, won.T, np.zeros_like(won)], axis=2))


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
    twice: Mask = np.asarray(played & played.T)
    differs = twice & (ours != theirs).any(axis=2)
    games = ours.sum(axis=2)
    lacks_draws = are_draws_lacking(ours, twice, differs, chart.hint == "rates")
    if lacks_draws and average:
        won, lost = ours[..., 0], ours[..., 0].T
        ours[differs] = np.stack([won, lost, games - won - lost], axis=2)[differs]
        theirs = from_the_other_side(ours)
        draws = counted(round(ours[..., 2].sum() / 2), "game")
        notes.append(f"Took {draws} that neither side won as drawn.")
    elif differs.any() and not average:
        shown = [
            f"{as_score(ours[i, j])} against {as_score(ours[j, i])}"
            for i, j in first_pairs(differs)
        ]
        own_games = (
            "If each cell has games of its own, as when its row went first, give "
            f"{option('cells', 'results')} to add them up."
        )
        advice = f"Correct them. {own_games}"
        if lacks_draws:
            advice = draws_advice()
            if np.ptp(games[twice]) < _ROUNDING:  # Every cell may have had a set number of games.
                advice += f" {own_games}"
        elif (np.abs(ours - theirs).max(axis=2) <= _MOST_MISCOUNT * ours.sum(axis=2))[
            differs
        ].all():
            advice += f" If they are two tallies of the same games, give {option('average', True)}."
        raise contradiction(chart.rows, differs, shown, "both sides record the same games", advice)
    elif differs.any():
        notes.append(f"Averaged the two records of {counted(int(differs.sum()) // 2, 'matchup')}.")
    if (played != played.T).any() and twice.any():
        both = counted(int(twice.sum()) // 2, "matchup")
        notes.append(f"Counted the games of {both} once, though both sides record them.")
    counts: Floats = (ours + theirs) / np.where(twice, 2, 1)[..., None]
    return counts


def are_draws_lacking(counts: Floats, twice: Mask, differs: Mask, are_rates: bool) -> bool:
    """Whether both sides record the same games, but count the draws among their losses."""
    games, wins = counts.sum(axis=2), counts[..., 0]
    if not differs.any() or counts[..., 2].any() or (abs(games - games.T) > _ROUNDING)[twice].any():
        return False
    # A rate counts only wins, but in a score one pair that falls short is more likely a typo.
    is_habit = are_rates or differs.sum() > max(twice.sum() / 2, 2)
    return bool(is_habit and (wins + wins.T < games)[differs].all())


def draws_advice() -> str:
    return (
        "Opposite cells have the same number of games, and their wins fall short of it. "
        f"If the rest are draws, give {option('average', True)}."
    )


def as_score(counts: Floats) -> str:
    return "-".join(f"{count:g}" for count in counts[: 3 if counts[2] else 2])


def win_rates(counts: Floats, prior: float, notes: list[str]) -> Floats:
    """Shares of the games, shrunk towards even. A draw is half a win, and no games is NaN."""
    games = counts.sum(axis=2)
    if prior:
        note = (
            f"Added {prior:g} even games to each matchup, so that 1-0 counts as "
            f"{(1 + prior / 2) / (1 + prior):.0%}; {option('prior')} overrides that."
        )
        notes.append(AboutObserved(note) if prior == DEFAULT_PRIOR else note)
    wins = counts[..., 0] + counts[..., 2] / 2
    return np.where(games > 0, (wins + prior / 2) / (games + prior), np.nan)
