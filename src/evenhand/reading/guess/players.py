"""Guessing which columns of a log have each side's player and rating."""

from dataclasses import replace

from evenhand.problems.errors import InputError
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.sides import beside, find_pairs
from evenhand.reading.text.cells import is_value, score


def with_skill_columns(found: Headings) -> Headings:
    """Add those columns, unless each slot has its own or the lines have payoffs and no games."""
    if "value" in found.roles and not any(map(score, found.body(found.roles["value"]))):
        return found
    slots = dict(found.slots)
    for what, (ours, theirs) in _by_headings(found.by_sides()).items():
        if f"row_{what}" not in slots:
            slots[f"row_{what}"], slots[f"col_{what}"] = (ours,), (theirs,)
    return replace(found, slots=slots)


def _by_headings(headings: Headings) -> dict[str, tuple[int, int]]:
    roles, header = headings.roles, headings.header
    pairs = [x for x in find_pairs(header) if not {*x.columns} & {*headings.sides}]
    players = [(roles["row_player"], roles["col_player"])] if "row_player" in roles else []
    rated = [x for x in pairs if x.holds_ratings] + [x for x in pairs if x.stem == ("rank",)]
    candidates = {
        "rating": [x.columns for x in rated if _has_numbers(headings, x.first)],
        "player": players + [x.columns for x in pairs if x.holds_players],
    }
    found = {}
    for keyword, own in candidates.items():
        if usable := [pair for pair in own if _goes_with_sides(headings, pair)]:
            found[keyword] = beside(header, headings.sides, usable[0])
    return found


def _has_numbers(headings: Headings, j: int) -> bool:
    return any(map(is_value, headings.sample.text[headings.top :, j].tolist()))


def _goes_with_sides(headings: Headings, pair: tuple[int, int]) -> bool:
    try:
        beside(headings.header, headings.sides, pair)
    except InputError:
        return False
    return True
