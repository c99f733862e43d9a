"""Guessing the columns of a table whose lines name only one side's strategies."""

import re
from collections import defaultdict
from dataclasses import replace

from evenhand.problems.errors import InputError
from evenhand.problems.options import Placeholder, option
from evenhand.reading.guess.doubts import Unsettled
from evenhand.reading.guess.sample import FEW_VALUES
from evenhand.reading.guess.teams import Family, families, likeliest
from evenhand.reading.long.headings import Headings, Roles
from evenhand.reading.long.sides import find_pairs
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.vocabulary import (
    MEMBER,
    PERSON,
    RATING,
    THEIRS,
    VERSUS,
    figure_role,
    has_word,
    is_all_games,
    is_patch,
    is_rate,
    unique,
    words_of,
)

_MATCH = (
    r"(?:match|game|battle|replay|set|series|fight|duel)_?(?:id|no|nr|num|number|key|uu?id)?|id"
)
_OWN = {
    "side": r"(?:team|side|camp|colou?r|seat)(?:_?(?:id|no|number|colou?r|side))?|is_[a-z]+",
    "row_player": rf"(?:{PERSON}|summoner|profile|puuid)(?<!team)(?:_?(?:id|name))?",
    "row_rating": rf"(?:(?:player|old|pre)_)?(?:{RATING})(?:_before)?",
}
# What the lines of a table of records may be grouped by. Any other words may be opponents.
_GROUPS = (
    "role|roles|lane|position|tier|class|type|rank|bracket|league|region|server|map|mode|queue"
    "|date|day|week|month|season|trend|notes?"
)


def by_parts(table: Headings, body: Cells) -> Headings | None:
    """Return the headings of a log with a line for each side or player, joined by the match."""
    keys = ["_".join(words_of(heading)) for heading in table.header]
    match = tuple(j for j, key in enumerate(keys) if re.fullmatch(_MATCH, key))
    if not (match and _are_parts(table, body, match)):
        return None
    roles: Roles = {"match": match[0]}
    for role, pattern in _OWN.items():
        claims = [j for j, key in enumerate(keys) if re.fullmatch(pattern, key)]
        if claims:  # Of a side and a team's name, the side has fewer values.
            roles[role] = min(claims, key=lambda j: len(set(table.body(j))) * (role == "side"))
    found = [x for x in families(table, body) if x.may_hold_names and not x.holds_players]
    found = [x for x in found if x.words or len(x.columns) > 1 or x.are_lists]
    found = [x for x in found if set(x.columns).isdisjoint([*match, *roles.values()])]
    found = [x for x in found if not has_word(x.words, f"{_GROUPS}|patch") or x.holds_strategies]
    readings = [_as_parts(table, family, roles, match) for family in _picks(found)]
    if not readings and "row_player" in roles:  # Then the players are what is to be balanced.
        roles["row"] = roles.pop("row_player")
        readings = [replace(table, roles=roles, slots={"row": (roles["row"],), "match": match})]
    if not readings:
        return None
    what = "It seems to be a log with a line for each side or player"
    results = [j for j, key in enumerate(keys) if _is_result(key, table.body(j))]
    if not results:
        if any(map(_figure, table.header)):
            return None  # Its lines are records.
        wanted = readings[0].as_roles() | {"result": Placeholder("COLUMN")}
        raise InputError(
            f"{what}, but no column clearly says who won. Give {option('roles', wanted)}."
        )
    readings = [replace(x, roles=x.roles | {"result": results[0]}) for x in readings]
    if len(readings) > 1:
        raise Unsettled(f"{what}, and several columns may hold the strategies.", readings)
    return readings[0]


def _are_parts(table: Headings, body: Cells, match: tuple[int, ...]) -> bool:
    """Whether most matches have several lines, none of which names an opponent."""
    lines = defaultdict(list)
    for i, key in enumerate(zip(*map(table.body, match), strict=True)):
        lines[key].append(i)
    matches = list(lines.values())
    has_several = 2 * sum(len(own) > 1 for own in matches) > len(matches)
    return has_several and not _names_opponents(table, body, matches)


def _names_opponents(table: Headings, body: Cells, matches: list[list[int]]) -> bool:
    if any(has_word(words_of(heading), f"{THEIRS}|{VERSUS}") for heading in table.header):
        return True
    pairs = find_pairs(table.header)
    pairs = [x for x in pairs if x.holds_strategies or x.holds_players or not x.stem]
    if not pairs or any(x.holds_players for x in pairs):
        return bool(pairs)
    # pick1 and pick2 are team-mates if each match has two lines, with different picks.
    picks = list(map(set, body.text[:, list(pairs[0].columns)].tolist()))
    are_sides = [len(own) == 2 and not picks[own[0]] & picks[own[1]] for own in matches]
    has_two_lines = sum(len(own) == 2 for own in matches) >= 0.95 * len(matches) - 1
    return not (has_two_lines and 2 * sum(are_sides) > len(matches))


def _picks(found: list[Family]) -> list[Family]:
    """A line's own hero comes before the draft's order of picks, which has the same names."""
    chosen = likeliest(found)
    single = [x for x in chosen if len(x.columns) == 1]
    return [x for x in chosen if x in single or not any(map(x.is_like, single))]


def _as_parts(table: Headings, family: Family, roles: Roles, match: tuple[int, ...]) -> Headings:
    columns = family.columns
    if not any(word.isdigit() for word in words_of(table.header[columns[-1]])):
        columns = columns[:1] if family.holds_strategies else columns
    return replace(table, roles={"row": columns[0]} | roles, slots={"row": columns, "match": match})


def _is_result(key: str, cells: list[str]) -> bool:
    if figure_role(key) == "won" and len(set(cells)) > FEW_VALUES:
        return False
    is_sided = re.fullmatch(r"(?:blue|red|radiant|dire|home|away)_(?:win|won)", key)
    return bool(is_sided) or figure_role(key) in ("winner", "result", "won") or key == "victory"


def by_records(table: Headings, body: Cells) -> Headings | None:
    """Return the headings of a table of each strategy's wins against the field, or None."""
    header, worded = table.header, body.words.sum(axis=0) > body.values.sum(axis=0)
    roles = unique({j: _figure(heading) for j, heading in enumerate(header) if not worded[j]})
    named = [j for j, x in enumerate(header) if _is_name(x) and j not in roles.values()]
    if not named:
        return None
    row = min(named, key=lambda j: (not worded[j], has_word(words_of(header[j]), _GROUPS)))
    others = [j for j in range(len(header)) if j != row and j not in roles.values()]
    for j in others:
        is_group = has_word(words_of(header[j]), _GROUPS) or is_patch(header[j])
        if (worded[j] and not is_group) or has_word(words_of(header[j]), f"{THEIRS}|{VERSUS}"):
            return None
        if header[j] and header[j] in table.body(row):
            return None  # It is a chart, with a margin of wins.
    kept: tuple[str, ...]
    if "won" in roles and roles.keys() & {"lost", "games"}:
        kept = ("won", "lost", "drawn") if "lost" in roles else ("won", "games", "drawn")
    elif "value" in roles and (len(roles) > 1 or not body.values[:, others].any()):
        kept = ("value", "games") if "games" in roles else ("value", "picked")
    else:
        return None
    roles = {role: roles[role] for role in kept if role in roles}
    return replace(table, roles={"row": row} | roles, slots={"row": (row,)})


def _is_name(heading: str) -> bool:
    return (
        re.fullmatch(rf"(?:{MEMBER})(?:_name|_id)?|name", "_".join(words_of(heading))) is not None
    )


def _figure(heading: str) -> str | None:
    key, role = "_".join(words_of(heading)), figure_role(heading)
    if re.fullmatch(r"(?:pick|play|usage|use)_?(?:rate|pct|percent|share)", key):
        return "picked"
    if role == "value":
        return role if is_rate(heading) else None
    if is_all_games(heading) or key == "picks":
        return "games"
    return role if role in ("won", "lost", "drawn", "games") else None
