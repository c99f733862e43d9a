"""Logs in which each line is one game, and the higher of its two scores wins."""

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, first_true
from evenhand.problems.options import option
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.text.cells import Kind, score
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import points_role


def has_points(figures: Figures) -> bool:
    """Whether the option `cells` says so, or else the headings of two columns."""
    roles, header, options = figures.roles, figures.headings.header, figures.options
    if options.cells not in (None, "results"):
        return options.cells == "points"
    sides = [header[j] for j in figures.headings.sides]
    if options.columns is not None or "lost" not in roles:
        return False
    return all(points_role(header[roles[x]], *sides) for x in ("won", "lost"))


def games_by_points(figures: Figures, notes: list[str]) -> GameCounts:
    if figures.options.cells is None:
        if not figures.pairs_recur(in_any_order=figures.has_hosts):
            raise InputError(
                "No matchup recurs, so a line's scores may be one game's points or a matchup's "
                f"games won. Give {option('cells', 'points')} or {option('cells', 'counts')}."
            )
        notes.append(
            "Took each line as one game, won by the higher score; if the scores are games won, "
            f"{option('cells', 'counts')} adds them up."
        )
    roles = figures.roles
    if roles.keys() - {"row", "col"} not in ({"won", "lost"}, {"value"}):
        figures.options.refuse("The lines have other results than two scores", ["cells"])
    columns = [_points(figures, role) for role in ("won", "lost", "value") if role in roles]
    ours, theirs = np.hstack(columns).T
    outcomes = np.column_stack([ours > theirs, ours < theirs, ours == theirs])
    return GameCounts(outcomes.astype(float), are_single=True)


def _points(figures: Figures, role: str) -> Floats:
    """One side's points, or both sides' in such cells as 3-1. NaN where a line has none."""
    column = figures.table.columns[figures.roles[role]]
    cells = column.meanings(figures.decimal)
    points = cells.numbers
    if role == "value":
        records = map(score, column.texts)
        points = np.array([x[:2] if x and np.isnan(x[2]) else (np.nan, np.nan) for x in records])
    is_other = np.isnan(points[:, 0]) & (cells.kinds[:, 0] > Kind.MIRROR)
    if (k := first_true(is_other[column.codes])) is not None:
        raise InputError(
            f"Line {figures.table.lines[k]} has {shorten(column[k])} for a score. Give each "
            "side's points, or leave a game without a result blank."
        )
    return points[column.codes]
