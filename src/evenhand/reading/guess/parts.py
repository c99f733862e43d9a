"""Guessing the columns of a table whose lines name only one side's strategies."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from evenhand.problems.errors import InputError
from evenhand.problems.options import Placeholder, option
from evenhand.reading.guess.doubts import Unsettled
from evenhand.reading.guess.sample import FEW_VALUES, SAMPLE_LINES
from evenhand.reading.guess.slots import has_slot
from evenhand.reading.guess.teams import Family, as_duel, families, likeliest
from evenhand.reading.long.headings import Headings, Roles
from evenhand.reading.long.sides import dota_sides, find_pairs
from evenhand.reading.options import Options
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

_MATCH = r"(?:match|game|battle|replay|set|series|fight|duel)_?(?:id|no|nr|num|number|key|uu?id)?"
_MOST_PLAYERS = 100
_LEAST_MATCHES, _MOSTLY = 3, 0.9
_TEAM = r"(?:team|side|camp|task_force)(?:_?(?:id|no|number|colou?r|side))?"
_MAY_BE_SIDE = r"(?:colou?r|seat)(?:_?(?:id|no|number))?|is_[a-z]+"
_OWN = {
    "row_player": rf"(?:{PERSON}|summoner|profile|puuid)(?<!team)(?:_?(?:id|name))?",
    "row_rating": rf"(?:(?:player|old|pre)_)?(?:{RATING})(?:_before)?",
}
# What the lines of a table of records may be grouped by. Any other words may be opponents.
_GROUPS = (
    "role|roles|lane|position|tier|class|type|rank|bracket|league|region|server|map|mode|queue"
    "|date|day|week|month|season|trend|notes?"
)


def by_parts(table: Headings, body: Cells, options: Options) -> Headings | None:
    """Return the headings of a log with a line for each side or player, joined by the match."""
    keys = ["_".join(words_of(heading)) for heading in table.header]
    match = _match_columns(table, keys)
    matches = _lines_by(table, match)
    ids_recur = 2 * sum(1 < len(own) <= _MOST_PLAYERS for own in matches) > len(matches)
    is_sample = len(table.sample.lines) == SAMPLE_LINES
    if not (ids_recur or (is_sample and 2 * len(matches) > len(body.text))):
        return None
    results = [j for j, key in enumerate(keys) if _is_result(key, table.body(j))]
    roles = _own_roles(table, keys, match, results[:1])
    named = [x for x in families(table, body) if x.may_hold_names]
    found = [x for x in named if not x.holds_players]
    found = [x for x in found if x.words or len(x.columns) > 1 or x.are_lists]
    found = [x for x in found if set(x.columns).isdisjoint([*match, *roles.values()])]
    found = [x for x in found if not has_word(x.words, f"{_GROUPS}|patch") or x.holds_strategies]
    picks = _picks(found)
    has_opponents = _names_opponents(table, named, picks, matches)
    if has_opponents and not (results and _are_lanes(table, picks, matches, roles, results[0])):
        return None
    # If the lines are not sorted by match, the first of them show few ids twice.
    if not ids_recur and not (results and _is_one_side(named, picks, "side" in roles)):
        return None
    readings = [_as_parts(table, family, roles, match) for family in picks]
    if not readings and "row_player" in roles:  # Then the players are what is to be balanced.
        roles["row"] = roles.pop("row_player")
        readings = [replace(table, roles=roles, slots={"row": (roles["row"],), "match": match})]
    if not readings:
        return None
    what = "It seems to be a log with a line for each side or player"
    if not results:
        if any(map(_figure, table.header)):
            return None  # Its lines are records.
        wanted = readings[0].as_roles() | {"result": Placeholder("COLUMN")}
        raise InputError(
            f"{what}, but no column clearly says who won. Give {option('roles', wanted)}."
        )
    readings = [replace(x, roles=x.roles | {"result": results[0]}) for x in readings]
    if has_opponents:
        _check_lanes(readings[0], matches, as_duel(table, (), body, options))
    if len(readings) > 1:
        raise Unsettled(f"{what}, and several columns may hold the strategies.", readings)
    return readings[0]


def _own_roles(
    table: Headings, keys: list[str], match: tuple[int, ...], result: list[int]
) -> Roles:
    """Return the roles of the columns that describe a line, but for its strategies and result."""
    roles: Roles = {"match": match[0]}
    claims = {"ban": _ban_marks(table, keys), "side": _sides(table, keys, match, result)}
    claims |= {role: _headed(keys, pattern) for role, pattern in _OWN.items()}
    for role, columns in claims.items():
        if free := [j for j in columns if j not in roles.values()]:
            roles[role] = free[0]
    return roles


def _headed(keys: list[str], pattern: str) -> list[int]:
    return [j for j, key in enumerate(keys) if re.fullmatch(pattern, key)]


def _lines_by(table: Headings, columns: Iterable[int]) -> list[list[int]]:
    """Group the lines that are alike in these columns."""
    lines = defaultdict(list)
    for i, key in enumerate(zip(*map(table.body, columns), strict=True)):
        lines[key].append(i)
    return list(lines.values())


def _match_columns(table: Headings, keys: list[str]) -> tuple[int, ...]:
    """Return the columns that name a match. A series may tell its games apart by their maps."""
    match = _headed(keys, _MATCH) or _headed(keys, "id")
    with_maps = match + _headed(keys, "map(?:_(?:id|name|no|number))?")
    has_series = match and len(_lines_by(table, with_maps)) > len(_lines_by(table, match))
    return tuple(with_maps if has_series else match)


def _sides(
    table: Headings, keys: list[str], match: tuple[int, ...], result: list[int]
) -> list[int]:
    """Return the columns that may have the side. It has fewer values than a team's name does."""

    def is_side(j: int) -> bool:
        """Whether it has two values, which part a match's lines as their results do."""
        if len(set(table.body(j)) - {"", table.header[j]}) != 2:
            return False
        matches, sides, by_result = (
            len(_lines_by(table, (*match, *more))) for more in ([], [j], [j, *result])
        )
        return sides > matches and sides > 0.9 * by_result

    others = [j for j in _headed(keys, _MAY_BE_SIDE) if j not in result and is_side(j)]
    others += [j for j in _headed(keys, "player_slot") if dota_sides(table.body(j))]
    return sorted(_headed(keys, _TEAM) + others, key=lambda j: len(set(table.body(j))))


def _ban_marks(table: Headings, keys: list[str]) -> list[int]:
    """Return the columns that tell a draft's bans from its picks."""
    cells = ({x.casefold() for x in table.body(j)} for j in range(len(keys)))
    worded = [
        j for j, own in enumerate(cells) if own & {"ban", "banned"} and len(own) <= FEW_VALUES
    ]
    return worded + _headed(keys, "is_(?:pick|picked|ban|banned)")


def _names_opponents(
    table: Headings, named: list[Family], picks: list[Family], matches: list[list[int]]
) -> bool:
    """Whether each line has both sides, so that a match's lines are the games of a set."""
    is_team = any(len(x.columns) > 2 or x.are_lists for x in picks)
    for family in named:
        headings = (words_of(table.header[j]) for j in family.columns)
        is_theirs = any(has_word(words, f"{THEIRS}|{VERSUS}") for words in headings)
        if is_theirs and (not is_team or any(map(family.is_like, picks))):
            return True
    if is_team and not any(x.are_lists for x in picks):
        return 20 * sum(len(own) > 2 for own in matches) > len(matches)
    in_runs = {j for family in named if len(family.columns) > 2 for j in family.columns}
    pairs = [x for x in find_pairs(table.header) if not (x.holds_strategies and x.first in in_runs)]
    if any(x.holds_players for x in pairs):
        return True
    twos: list[tuple[int, ...]] = [x.columns for x in pairs if x.holds_strategies or not x.stem]
    if not any(len(x.columns) == 1 and x.holds_strategies for x in picks):
        twos += [x.columns for x in picks if len(x.columns) == 2]
    if not twos:
        return False
    # pick1 and pick2 are team-mates if each match has two lines, with different picks.
    lines = list(map(set, zip(*map(table.body, twos[0]), strict=True)))
    are_sides = [len(own) == 2 and not lines[own[0]] & lines[own[1]] for own in matches]
    has_two_lines = sum(len(own) == 2 for own in matches) >= 0.95 * len(matches) - 1
    return not (has_two_lines and 2 * sum(are_sides) > len(matches))


def _are_lanes(
    table: Headings, picks: list[Family], matches: list[list[int]], roles: Roles, result: int
) -> bool:
    """Whether a match's lines may be its players, each with the opponent in their lane.

    The games of a set differ from those: they repeat a pick, or a side both wins and loses.
    """
    if not picks or not picks[0].holds_strategies or picks[0].are_lists:
        return False
    own, results = table.body(_own_column(table, picks[0])), table.body(result)
    sides = table.body(roles["side"]) if "side" in roles else results
    whole = matches[:-1]  # The sample may end within the last.

    def is_by_player(lines: list[int]) -> bool:
        teams, outcomes = {sides[i] for i in lines}, {(sides[i], results[i]) for i in lines}
        are_distinct = len({(sides[i], own[i]) for i in lines}) == len(lines)
        is_usual = len(lines) == len(matches[len(matches) // 2])
        return is_usual and are_distinct and len(outcomes) == len(teams) < len(lines)

    return len(whole) >= _LEAST_MATCHES and sum(map(is_by_player, whole)) > _MOSTLY * len(whole)


def _check_lanes(teams: Headings, matches: list[list[int]], duel: Headings | None) -> None:
    """Ask if the lines may be duels after all, or if they give only one team of each match."""
    results = teams.body(teams.roles["result"])
    sides = teams.body(teams.roles["side"]) if "side" in teams.roles else results
    has_both = 2 * sum(len({sides[i] for i in lines}) > 1 for lines in matches) > len(matches)
    if duel is None or (has_both and "side" in teams.roles):
        return
    what = "It seems to be a log of teams, with a line for each player and their lane's opponent"
    if has_both:
        raise Unsettled(f"{what}. But the lines may be the duels of a series.", [teams, duel])
    raise Unsettled(
        f"{what}, but for only one team of each match. Add the other team's lines, since as duels "
        "each match would count several times. The lines may also be duels of their own.",
        [duel],
    )


def _own_column(table: Headings, family: Family) -> int:
    """Return the first of a family's columns that is not headed as the opponent's."""
    return min(
        family.columns, key=lambda j: has_word(words_of(table.header[j]), f"{THEIRS}|{VERSUS}")
    )


def _is_one_side(named: list[Family], picks: list[Family], has_side: bool) -> bool:
    """Whether the headings alone show that a line has only one side's strategies."""
    if len(picks) != 1 or not picks[0].holds_strategies:
        return False
    has_others = any(picks[0].is_like(x) for x in named if x is not picks[0])
    return has_side or (len(picks[0].columns) == 1 and not has_others)


def _picks(found: list[Family]) -> list[Family]:
    """A line's own hero comes before the draft's order of picks, which has the same names."""
    chosen = likeliest(found)
    single = [x for x in chosen if len(x.columns) == 1]
    return [x for x in chosen if x in single or not any(map(x.is_like, single))]


def _as_parts(table: Headings, family: Family, roles: Roles, match: tuple[int, ...]) -> Headings:
    columns = family.columns
    if family.holds_strategies and not has_slot(table.header[columns[-1]]):
        columns = (_own_column(table, family),)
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
    names = table.body(row)
    for j in others:
        # Beside one line for each strategy, words that name none of them are only remarks.
        may_be_opponents = len(set(names)) < len(names) or not set(names).isdisjoint(table.body(j))
        is_group = has_word(words_of(header[j]), _GROUPS) or is_patch(header[j])
        is_theirs = has_word(words_of(header[j]), f"{THEIRS}|{VERSUS}")
        if is_theirs or (worded[j] and may_be_opponents and not is_group):
            return None
        if header[j] and header[j] in names:
            return None  # It is a chart, with a margin of wins.
    unknown = [j for j in others if not is_patch(header[j])]
    kept: tuple[str, ...]
    if "won" in roles and roles.keys() & {"lost", "games"}:
        kept = ("won", "lost", "drawn") if "lost" in roles else ("won", "games", "drawn")
    elif "value" in roles and (len(roles) > 1 or not body.values[:, unknown].any()):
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
