"""Joining the stats of each patch to its games."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, all_matches_of
from evenhand.problems.matches import Matches
from evenhand.problems.messages import counted, listing, name_key
from evenhand.problems.numeric import Floats, number_or_none
from evenhand.problems.options import option
from evenhand.problems.symmetry import is_symmetric
from evenhand.problems.tune.history import History
from evenhand.problems.tune.stats import SHARED, StatSheet
from evenhand.reading.formats.load import Source, errors_naming
from evenhand.reading.history.stats import Cell, PatchedStats, lines_of_patches, patched_stats
from evenhand.reading.history.timeline import Timeline, timeline
from evenhand.reading.text.grid import shorten

_MOST = {"strategies": 300, "patches": 100, "stats that are numbers": 100}


def read_history(source: Source, sheet: str | None, log: Game) -> tuple[StatSheet, History]:
    """Return the sheet of today's stats, whose notes are on both files, and the history."""
    matches = _matches_by_patch(log)
    keys = list(map(name_key, matches.names))
    lines = lines_of_patches(source, sheet)
    with errors_naming(source, lines.notes):
        table = patched_stats(lines, set(keys), matches.patch_names[0])
    patches, notes = timeline(table.patches, matches.patch_names), list[str]()
    matches = _on_timeline(matches, patches, notes)
    _check_size(len(keys), len(patches.names))
    listed, playing = _in_the_game(table, patches, matches, notes)
    cells = list(table.cells(patches.of_stats))
    with errors_naming(source, lines.notes):
        if not {cell.name for cell in cells} & playing:
            raise InputError(
                f"None of the log's strategies ({listing(matches.names, 4)}) has stats in it. "
                "Spell them alike in both files."
            )
        today = table.today(patches.of_stats, listed | playing | {SHARED})
    spelling = {name_key(name): name for name in today.names}
    matches = replace(matches, names=tuple(spelling.get(name_key(x), x) for x in matches.names))
    has_games = matches.records.sum(axis=1) > 0
    field = [k for k, key in enumerate(keys) if has_games[k] and key in listed | playing]
    if len(field) < 2:
        raise InputError("Fewer than two of today's strategies have games. Check the log.")
    order = {key: place for place, key in enumerate(spelling)}
    field.sort(key=lambda k: order.get(keys[k], len(order)))
    if lacking := [matches.names[k] for k in field if keys[k] not in spelling]:
        notes.append(
            f"The stats lack {listing(lacking)}, so those stay as they are. If a name is spelled "
            f"in two ways, give {option('rename')}."
        )
    held = {
        name_key(x.stat): x.stat for x in today.stats if x.is_number and name_key(x.name) in keys
    }
    _check_size(len(keys), len(patches.names), len(held))
    values = _values(cells, keys, len(patches.names), list(held))
    history = History(matches, np.array(field), tuple(held.values()), values)
    notes += _doubts([cell for cell in cells if cell.stat in held], history)
    return replace(today, notes=(*today.notes, *notes)), history


def _matches_by_patch(log: Game) -> Matches:
    matches = all_matches_of(log)
    if matches is None or matches.patches is None:
        raise InputError(
            "A history needs a log with the games of two patches or more, and a column called "
            "patch. Add that column, and keep the lines of every patch."
        )
    if matches.is_of_duels and not is_symmetric(log):
        raise InputError(
            "The log's two sides have different strategies, and tuning takes one roster that "
            f"plays itself. If it is one, give {option('symmetric', True)}."
        )
    return matches


def _on_timeline(matches: Matches, patches: Timeline, notes: list[str]) -> Matches:
    """Number the games' patches by the timeline, and drop those whose stats are unknown."""
    assert matches.patches is not None
    first, with_stats = min(patches.of_stats.values()), set(patches.of_stats.values())
    places = np.array([*patches.of_log.values(), -1])[matches.patches]
    games = matches.results.sum(axis=1)
    if blank := round(games[places < 0].sum()):
        notes.append(f"Left out {counted(blank, 'game')} without a patch.")
    if early := [name for name, place in patches.of_log.items() if place < first]:
        notes.append(f"Left out the games of {listing(early)}, from before the first stats.")
    if same := [
        x for x, place in patches.of_log.items() if place > first and place not in with_stats
    ]:
        notes.append(f"The stats have no line for {listing(same)}, so nothing changed in those.")
    is_kept = (places >= first) & (games > 0)
    if len(np.unique(places[is_kept])) < 2:
        raise InputError(
            f"A history needs two patches with both stats and games. The stats are of "
            f"{listing(patches.of_stats, 4)}, and the log of {listing(patches.of_log, 4)}."
        )
    if places[is_kept].max() < len(patches.names) - 1:
        notes.append(f"Today's patch, {patches.names[-1]}, has no games, so it is predicted too.")
    return replace(matches, patches=places, patch_names=tuple(patches.names)).only(is_kept)


def _in_the_game(
    table: PatchedStats, patches: Timeline, matches: Matches, notes: list[str]
) -> tuple[set[str], set[str]]:
    """Return the keys of the names that the last stats list, and of those still being played."""
    last = max(patches.of_stats.values())
    listed, latest = table.names_at(last, patches.of_stats), matches.latest
    games = latest.records.sum(axis=1)
    playing = {name_key(name) for name, own in zip(matches.names, games, strict=True) if own}
    # Stats that are newer than the games have dropped a name only if they always listed them all.
    played = len(latest.patch_names) - 1
    is_whole = not table.is_of_changes and playing <= table.names_at(played, patches.of_stats)
    if last > played and is_whole and 2 * len(listed & playing) > len(playing):
        if gone := [name for name in matches.names if name_key(name) in playing - listed]:
            notes.append(f"Took {listing(gone)} as removed, since today's stats have no such line.")
        playing &= listed
    return listed, playing


def _doubts(cells: Sequence[Cell], history: History) -> Iterator[str]:
    """Yield notes on the past values that had to be assumed."""
    if texts := [shorten(x.text) for x in cells if number_or_none(x.text) is None]:
        yield f"Took stats that are no numbers as unchanged: {listing(dict.fromkeys(texts), 4)}."
    firsts = {cell.name: cell.place for cell in reversed(cells)}
    pairs = zip(history.matches.names, history.has_games, strict=True)
    if late := [x for x, played in pairs if played[: firsts.get(name_key(x), 0)].any()]:
        yield (
            f"The log has games of {listing(late)} from before the first line of stats, which is "
            "taken to hold for those too. After a renaming, use one name throughout the stats."
        )


def _values(cells: Sequence[Cell], names: list[str], length: int, stats: Sequence[str]) -> Floats:
    """Return the values by name, patch and stat. The first one also stands for earlier patches."""
    values = np.full((len(names), length, len(stats)), np.nan)
    rows, columns = ({key: k for k, key in enumerate(keys)} for keys in (names, stats))
    for name, place, stat, text in cells:
        if name in rows and stat in columns and (number := number_or_none(text)) is not None:
            own = values[rows[name], :, columns[stat]]
            own[0 if np.isnan(own[0]) else place :] = number
    return values


def _check_size(*counts: int) -> None:
    for (what, most), count in zip(_MOST.items(), counts, strict=False):
        if count > most:
            raise InputError(
                f"The history has {count:,} {what}, and the limit is {most}. Keep fewer."
            )
