"""Logs with a line for each side or each player, which the match's id joins."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Ints, Mask
from evenhand.problems.options import option
from evenhand.reading.long import patches
from evenhand.reading.long import read as long
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.outcomes import DRAWN, LOST, UNPLAYED, WON, Outcomes, cell_key, is_draw
from evenhand.reading.long.sides import dota_sides
from evenhand.reading.long.table import CodedColumn, LongTable, shared_codes
from evenhand.reading.options import Options
from evenhand.reading.teams import members
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import has_word, is_ban, words_of

_MOSTLY = 0.9
_MOST_RESULTS = 8
_OTHER_SIDES = np.array([LOST, WON, DRAWN, UNPLAYED], np.int8)  # By the outcome for this side.


def read(
    table: LongTable, headings: Headings, mark: str, options: Options, notes: list[str]
) -> Matches:
    if "ban" in headings.roles:
        table = table.without(_are_bans(table, headings), "of bans", notes)
    if options.where:  # Half a team is no team, so a match stays only if all its lines do.
        kept = long.filtered(table, headings, options, mark, notes)
        match = _match_numbers(table, headings)
        table = table.only(~np.isin(match, match[~np.isin(table.lines, kept.lines)]))
    has_id = table.columns[headings.roles["match"]].meets(str.strip)
    table = table.without(~has_id, "without a match", notes).expanded()
    if not table.size:
        raise InputError(f"No whole match is left. Check the ids, and any {option('where')}.")
    columns = members.slot_columns(table, headings, headings.slots["row"])
    names, (picks,) = members.strategies([columns], options, notes)
    has_pick = (picks != NOBODY).any(axis=1)
    if not has_pick.all():
        table, picks = table.without(~has_pick, "without a strategy", notes), picks[has_pick]
    if not table.size:
        raise InputError("No line has a strategy. Fill them in.")
    lines = _with_named_sides(table, headings)
    starts = _starts_of_runs(lines, headings)
    table, lengths = lines.at(starts), np.diff(starts, append=len(lines.lines))
    match = _match_numbers(table, headings)
    firsts = np.zeros(match.max(initial=0) + 1, np.int32)
    firsts[match[::-1]] = np.arange(len(match) - 1, -1, -1, dtype=np.int32)
    outcomes = _outcomes(table, headings, match, firsts, options)
    is_second, faults = _sides(table, headings, match, firsts, outcomes)
    _check_ids_are_unique(table, headings, match, is_second)
    ours = np.where(is_second, _OTHER_SIDES[outcomes], outcomes)
    faults["whose lines disagree on the result"] = ours != ours[firsts][match]
    faults["without a result"] = ours == UNPLAYED
    if picks.min() == members.UNKNOWN:
        is_unknown = (picks == members.UNKNOWN).any(axis=1)
        faults["with an unknown strategy"] = np.logical_or.reduceat(is_unknown, starts)
    is_sound = _sound(table, headings, match, faults, notes)

    teams = 2 * match + is_second
    sizes = np.bincount(teams, lengths).astype(np.intp)
    sizes = np.pad(sizes, (0, len(sizes) % 2)).reshape(-1, 2)[is_sound].ravel()
    order: Ints | slice = slice(None)
    if (teams[1:] < teams[:-1]).any() or not is_sound.all():
        order = np.argsort(teams.repeat(lengths), kind="stable")
        order = order[is_sound[match].repeat(lengths)[order]]

    def by_match(items: Any, blank: float) -> Any:
        return members.spread(sizes, items[order], blank).reshape(len(sizes) // 2, 2, -1)

    skill = _skill(lines, headings, mark, picks.shape[1])
    found: dict[str, Any] = {name: by_match(items, blank) for name, items, blank in skill}
    results = np.eye(3).take(ours[firsts[is_sound]], axis=0)
    return Matches(
        names=tuple(names),
        members=by_match(picks, NOBODY),
        results=results,
        is_ordered="side" in headings.roles and bool(results[:, 0].any() and results[:, 1].any()),
        **found,
        **patches.of(table, headings, options, firsts[is_sound]),
    )


def _with_named_sides(table: LongTable, headings: Headings) -> LongTable:
    """Put the sides in place of Dota's player slots."""
    j = headings.roles.get("side")
    if j is None or not (sides := dota_sides((slots := table.columns[j].compacted()).texts)):
        return table
    named = CodedColumn.of(sides)
    column = CodedColumn(named.texts, named.codes.astype(np.int8)[slots.codes])
    return replace(table, columns=table.columns | {j: column})


def _skill(
    lines: LongTable, headings: Headings, mark: str, slots: int
) -> Iterator[tuple[str, Any, float]]:
    """Yield the players and the ratings in each line's slots, with what stands for a blank."""
    if "row_player" in headings.roles:
        (own,) = members.players([[lines.columns[headings.roles["row_player"]]]])
        yield "players", np.pad(own, ((0, 0), (0, slots - 1)), constant_values=NOBODY), NOBODY
    if "row_rating" in headings.roles:
        (rated,) = members.ratings([[lines.columns[headings.roles["row_rating"]]]], mark)
        yield "ratings", rated.repeat(slots, axis=1), np.nan


def _starts_of_runs(table: LongTable, headings: Headings) -> Ints:
    """Return the first line of each run that has one match, side and result.

    One line can speak for its run. Each line is a run of its own if no column has the side, or if
    the results are so varied that they may name players or strategies.
    """
    results = table.columns[headings.roles["result" if "result" in headings.roles else "winner"]]
    if "side" not in headings.roles or len(results.texts) > _MOST_RESULTS:
        return np.arange(len(table.lines))
    is_start = np.zeros(len(table.lines), bool)
    is_start[0] = True
    for role in ("match", "side", "result", "winner"):
        for j in headings.columns(role):
            is_start[1:] |= table.columns[j].codes[1:] != table.columns[j].codes[:-1]
    return np.flatnonzero(is_start)


def _are_bans(table: LongTable, headings: Headings) -> Mask:
    """Return the lines that say ban, or true under is_ban, or false under is_pick."""
    j = headings.roles["ban"]
    is_of_picks = has_word(words_of(headings.header[j]), "pick|picked")
    flags = ("false", "no", "0") if is_of_picks else ("true", "yes", "1")
    return table.columns[j].meets(lambda x: is_ban(x) or cell_key(x) in flags)


def _check_ids_are_unique(
    table: LongTable, headings: Headings, match: Ints, is_second: Mask
) -> None:
    """Refuse a log that lists whole matches one after the other, and uses an id for two of them."""
    is_start = np.concatenate([[True], match[1:] != match[:-1]])
    if np.count_nonzero(is_start) == match.max() + 1:
        return
    starts = np.flatnonzero(is_start)
    is_whole = np.logical_or.reduceat(is_second, starts) & ~np.logical_and.reduceat(
        is_second, starts
    )
    if is_whole.mean() < _MOSTLY:
        return
    starts = starts[is_whole]
    again = np.delete(starts, np.unique(match[starts], return_index=True)[1])
    if len(again):
        name = shorten(table.columns[headings.roles["match"]][again[0]])
        raise InputError(
            f"It seems to be a log with a line for each side or player, but both sides of match "
            f"{name} come again on line {table.lines[again[0]]}. If files were joined, give each "
            "match its own id, and delete any copies. If it is one match, sort the lines by match."
        )


def _match_numbers(table: LongTable, headings: Headings) -> Ints:
    """Number the matches from 0. A set's id and a game's number may name one together."""
    first, *others = (table.columns[j].compacted() for j in headings.columns("match"))
    numbers = first.codes
    for other in others:
        keys = numbers.astype(np.int64) * len(other.texts) + other.codes
        numbers = np.unique(keys, return_inverse=True)[1]
    return numbers.astype(np.int32, copy=False)


def _outcomes(
    table: LongTable, headings: Headings, match: Ints, firsts: Ints, options: Options
) -> Ints:
    """Return each line's outcome for its own side."""
    roles = headings.roles
    j = roles["result" if "result" in roles else "winner"]
    column = table.columns[j]
    own = Outcomes(table, headings.header, j, headings.sides, None, False, options.cells)
    differs = np.zeros(len(firsts), bool)
    differs[match[column.codes != column.codes[firsts][match]]] = True
    if differs.all() or 2 * differs.sum() > (np.bincount(match) > 1).sum():
        return own.read()[0].astype(np.int8)
    # All lines of a match say the same: who won, or how the side in the heading fared.
    is_blank, is_drawn = column.meets(lambda x: not x.strip()), column.meets(is_draw)
    for role in ("side", "row_player", "row"):
        if role in roles:
            winners, named = shared_codes([column, table.columns[roles[role]]], cell_key)
            has_winner = np.bincount(match[winners == named], minlength=len(firsts)) > 0
            if 2 * has_winner.sum() > len(firsts) and not _is_flag(table.columns[roles[role]]):
                is_unplayed = is_blank | ~(is_drawn | has_winner[match])
                cases = [is_unplayed, winners == named, is_drawn]
                return np.select(cases, [UNPLAYED, WON, DRAWN], LOST).astype(np.int8)
    if "side" in roles:
        words, sides = words_of(headings.header[j]), table.columns[roles["side"]]
        is_named = sides.meets(lambda x: cell_key(x) in words)
        if _is_flag(sides) and set(words) & set(words_of(headings.header[roles["side"]])[1:]):
            is_named = sides.meets(lambda x: cell_key(x) in ("true", "1"))
        if is_named.any():
            outcomes = own.read()[0].astype(np.int8)
            return np.where(is_named, outcomes, _OTHER_SIDES[outcomes])
    raise InputError(
        f"It seems to be a log with a line for each side or player, but {headings.label(j)} is the "
        "same for both sides of a match, and names neither. Give each line its own result."
    )


def _is_flag(column: CodedColumn) -> bool:
    return set(map(cell_key, column.texts[:10])) >= {"true", "false"}


def _sides(
    table: LongTable, headings: Headings, match: Ints, firsts: Ints, outcomes: Ints
) -> tuple[Mask, dict[str, Mask]]:
    """Return which lines are the second side's, and the lines of matches without two sides."""
    side: Ints
    if "side" in headings.roles:
        (side,) = shared_codes([table.columns[headings.roles["side"]].compacted()], cell_key)
    elif np.bincount(match).max() <= 2:
        side = np.arange(len(match))
    else:  # The winners are one team. In a draw, each line is a side of its own.
        side = np.where(outcomes < DRAWN, outcomes, 2 + np.arange(len(match)))
    is_second = side != side[firsts][match]
    seconds = np.full(len(firsts), -1, side.dtype)
    seconds[match[is_second]] = side[is_second]
    faults = {
        "with only one side": (seconds < 0)[match],
        "with more than two sides": is_second & (side != seconds[match]),
    }
    if "side" in headings.roles and side.max() == 1:  # Blue comes first in every match.
        is_second = side != side[0]
    return is_second, faults


def _sound(
    table: LongTable, headings: Headings, match: Ints, faults: dict[str, Mask], notes: list[str]
) -> Mask:
    """Return the matches without a fault, and note the others. Many are a misreading."""
    is_sound = np.ones(match.max() + 1, bool)
    for reason, lines in faults.items():
        if not (lines.any() and (lines := lines & is_sound[match]).any()):
            continue
        is_faulty = np.bincount(match[lines], minlength=len(is_sound)) > 0
        count, k = counted(int(is_faulty.sum()), "match", "matches"), int(lines.argmax())
        name = shorten(table.columns[headings.roles["match"]][k])
        first = f"The first is {name}, on line {table.lines[k]}."
        is_sound &= ~is_faulty
        if 2 * is_sound.sum() < len(is_sound):
            raise InputError(
                f"It seems to be a log with a line for each side or player, but it has {count} "
                f"{reason}. {first} Each match needs two sides. Name the columns that tell "
                f"matches and sides apart with {option('roles')}."
            )
        notes.append(f"Skipped {count} {reason}. {first}")
    return is_sound
