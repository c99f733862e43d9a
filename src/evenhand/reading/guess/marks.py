"""Guessing the columns of a log that has a column for each strategy, which marks who picked it."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np

from evenhand.reading.guess.slots import Sides
from evenhand.reading.long.headings import Headings
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.lists import FLAGS, NAME_BREAK, flag_key, mostly_flags
from evenhand.reading.text.vocabulary import figure_role

_SPARSE = 0.4  # A hero is in fewer than this share of the matches, unless the roster is tiny.
_LEAST_STRATEGIES = 3
_MOSTLY = 0.9


def signs(table: Headings, body: Cells) -> tuple[int, ...]:
    """Return the columns, one for each strategy, in which +1 and −1 mark the two teams."""
    numbers = np.where(body.filled, body.numbers, 0)
    is_sign = np.isin(numbers, (-1, 0, 1)).mean(axis=0) > 0.99  # A header may come again.
    is_sign &= (numbers == 0).any(axis=0) & [not figure_role(x) for x in table.header]
    has_both = is_sign & (numbers == 1).any(axis=0) & (numbers == -1).any(axis=0)
    if has_both.sum() < 3 or len(numbers) < 2 * has_both.sum():
        return ()
    # A rare strategy may have only one sign in the first lines, or none.
    is_sign &= has_both | ((numbers != 0).mean(axis=0) < _SPARSE)
    runs = np.cumsum(~is_sign)
    columns = np.flatnonzero(is_sign & (runs == np.bincount(runs[has_both]).argmax()))
    ours, theirs = ((numbers[:, columns] == sign).sum(axis=1) for sign in (1, -1))
    has_usual_sizes = np.abs(ours - theirs - np.median(ours - theirs)) <= 1
    are_teams = ((ours > 0) & (theirs > 0) & has_usual_sizes).mean() > 0.9
    return tuple(columns.tolist()) if are_teams else ()


def flags(table: Headings) -> Sides | None:
    """Return each side's columns of 0 and 1, such as blue_Ana, blue_Mei and red_Ana, red_Mei."""
    cells = {j: table.body(j) for j, x in enumerate(table.header) if re.search(NAME_BREAK, x)}
    # By the start or the end that some headings share, their columns by what is left of them.
    groups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for j, own in cells.items():
        heading = table.header[j]
        if mostly_flags([cell for cell in own if cell != heading]):
            for at in re.finditer(NAME_BREAK, heading):
                start, end = heading[: at.start()], heading[at.end() :]
                for affixes, name in (((start, ""), end), (("", end), start)):
                    if figure_role(name) not in ("won", "lost", "winner", "result"):
                        groups[affixes][name] = j
    large = [own for own in groups.values() if len(own) >= _LEAST_STRATEGIES]
    pairs = [(x, y) for x, y in combinations(large, 2) if set(x.values()).isdisjoint(y.values())]
    first, second = max(pairs, key=lambda x: len(x[0].keys() & x[1].keys()), default=({}, {}))
    if 2 * len(first.keys() & second.keys()) <= max(len(first), len(second)):
        return None
    for side in (first, second):
        # A team has a usual size, and the count of such feats as first blood has none.
        are_picked = [[FLAGS.get(flag_key(x), False) for x in cells[j]] for j in side.values()]
        sizes = np.sum(are_picked, axis=0)
        if np.bincount(sizes)[1:].max(initial=0) < _MOSTLY * len(sizes):
            return None
    return tuple(first.values()), tuple(second.values())
