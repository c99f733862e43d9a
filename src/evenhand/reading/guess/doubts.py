"""A guess must account for the whole file. Where it does not, the user is asked."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import Placeholder, option
from evenhand.reading.guess.sample import FEW_VALUES
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.sides import marks_of
from evenhand.reading.text.cells import Cells, is_value
from evenhand.reading.text.lists import splitter
from evenhand.reading.text.vocabulary import figure_role, has_word, is_ban, name_role, words_of

_LEAST_NAMES = 3  # Fewer may be shared by chance, as A and B are.
_LEAST_LOG_LINES, _LEAST_LINES_PER_COLUMN = 30, 8


class Unsettled(InputError):
    """The file has several likely readings. `games` advises those that can be followed."""

    def __init__(self, doubt: str, readings: list[Headings]) -> None:
        super().__init__(doubt)
        self.readings = readings


def check_settled(found: Headings) -> None:
    """Raise if a column that would be ignored holds the same kind of names as the chosen ones."""
    roles = ("row", "col") if "row" in found.roles else ("winner", "loser")
    chosen = [_names(found, j) for role in roles for j in found.columns(role)]
    by_line = [set().union(*line) for line in zip(*chosen, strict=True)]
    names = set().union(*by_line)
    doubtful = []
    for j, heading in enumerate(found.header):
        if j in found.used or j == found.versus or is_ban(heading):
            continue
        cells = _names(found, j)
        own = {name for name in set().union(*cells) if not is_value(name)}
        if len(own & names) < max(_LEAST_NAMES, len(own) / 2):
            continue
        # A winner or a best player only repeats one of the line's names.
        strangers = sum(not cell & names <= line for cell, line in zip(cells, by_line, strict=True))
        if 10 * strangers > len(cells):
            doubtful.append(j)
    if doubtful:
        ours = listing(map(found.label, found.sides))
        teams = _with_mates(found, roles, doubtful)
        how = "" if teams else " If they are team-mates, add each to the role row or col."
        raise Unsettled(
            f"It seems to be a log of games between {ours}, but the same names are under "
            f"{listing(map(found.label, doubtful))}. They may be team-mates, or not matter.{how}",
            [*teams, found],
        )


def _names(found: Headings, j: int) -> list[set[str]]:
    cells = found.body(j)
    split = splitter(cells) if not found.is_of_matchups else None
    names = {x: set(map(name_key, split(x) if split else [x])) - {""} for x in set(cells)}
    return [names[cell] for cell in cells]


def _with_mates(found: Headings, roles: tuple[str, str], mates: list[int]) -> list[Headings]:
    """Return the reading in which each of these columns joins a side, if that can be told."""
    sides = [list(found.columns(role)) for role in roles]
    first, second = (found.by_sides().header[j] for j in found.sides)
    for k, j in enumerate(mates):
        if marks_of(found.header[j], second) and not marks_of(found.header[j], first):
            sides[0].append(j)
        elif marks_of(found.header[j], first) and not marks_of(found.header[j], second):
            sides[1].append(j)
        elif len(mates) % 2 == 0:
            sides[2 * k >= len(mates)].append(j)
        else:
            return []
    return [replace(found, slots=found.slots | dict(zip(roles, map(tuple, sides), strict=True)))]


def check_no_log(table: Headings, body: Cells) -> None:
    """Refuse to take a log for a chart of payoffs merely because it holds numbers."""
    height, width = body.numbers.shape
    counts = np.array([len(set(table.body(j))) for j in range(width)])
    if height < max(_LEAST_LOG_LINES, _LEAST_LINES_PER_COLUMN * width) and counts[0] == height:
        return
    is_named = any(figure_role(x) in ("winner", "result", "won") for x in table.header)
    is_sided = [has_word(words_of(x)[-1:], "win|won") for x in table.header]  # As in blue_win.
    is_named |= bool((counts[is_sided] <= FEW_VALUES).any())
    is_named |= {"winner", "loser"} <= set(map(name_role, table.header))
    is_whole = (body.numbers[body.values] % 1 == 0).all() and counts[0] < height
    is_tall = height >= max(_LEAST_LOG_LINES, _LEAST_LINES_PER_COLUMN * width)
    has_result = counts.min() == 2 and (counts > 2 * counts.min()).sum() > 1
    if (is_named and height > width + 1) or (is_tall and is_whole and has_result):
        roles = {role: Placeholder("COLUMNS") for role in ("row", "col")}
        roles["winner"] = Placeholder("COLUMN")
        raise InputError(
            "It seems to be a log of games or teams, but its columns are unclear. Give "
            f"{option('roles', roles)}, with headings or with numbers from 1. If it is a chart "
            f"with a column for each opponent, give {option('layout', 'wide')}."
        )
