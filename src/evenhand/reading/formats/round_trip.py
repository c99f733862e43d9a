"""Charts that evenhand has marked, so that they read back with nothing guessed or tidied.

The mark is `CORNER` in the top left cell.
"""

import csv
import io
import re
from dataclasses import fields, replace
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.fitted import WIDE_SPREAD, Estimate, Fit
from evenhand.problems.game import Game, with_fit
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import option
from evenhand.problems.symmetry import rows_of_cols
from evenhand.reading.options import Options
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.labels import unguarded

CORNER = "read as written"
CHART_NAME = "evenhand_chart"  # A workbook's defined name, which points to the sheet to read.

_SAVED_PRIOR = 25.0  # Games, for a saved fit that does not say what its prior was.
_ESCAPE = re.compile(r"_x((?i:00[01][0-9A-F]|005F|FFF[EF]))_")
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def exact_game(found: object, options: Options, notes: list[str]) -> Game | None:
    """The game of a marked table, unless an option asks for it to be read in another way."""
    if not isinstance(found, TextGrid) or found.text[0, 0] != CORNER:
        return None
    if replace(options, sheet=None, out_of=None) != Options():
        return None
    rows = map(unguarded, found.text[1:, 0].tolist())
    cols = map(unguarded, found.text[0, 1:].tolist())
    cells = np.asarray(found.text[1:, 1:])
    size = f"{counted(cells.shape[0], 'row')} against {counted(cells.shape[1], 'column')}"
    summary = f"Read {size}, exactly as evenhand wrote them."
    return Game(cells.astype(object), rows, cols, out_of=options.out_of, notes=[summary, *notes])


def csv_grid(text: str) -> TextGrid:
    """A marked CSV file. Spaces around its names are kept."""
    try:
        return grid_of(enumerate(csv.reader(io.StringIO(text, newline=""), strict=True), 1))
    except csv.Error as error:
        raise InputError(f"It is not CSV ({error}). Check its quotation marks.") from None


def game_of_reading(keys: dict[str, Any]) -> Game | None:
    """The game in the JSON of `read`, with its scale, its counts and any fit at equal skill."""
    if not {"format", "rows", "cols", "payoffs", "counts", "out_of", "symmetric"} <= keys.keys():
        return None
    if keys.get("picks"):
        raise InputError(
            "It is a saved reading, which holds a log's layout and raw win rates but not its "
            f"matches. Give the log itself, with this file as its {option('layout')}."
        )
    game = Game(
        keys["payoffs"],
        keys["rows"],
        keys["cols"],
        out_of=keys["out_of"],
        counts=keys["counts"],
        notes="Read the chart exactly as evenhand wrote it.",
        sides_differ=not keys["symmetric"],
    )
    if not keys.get("fit"):
        return game
    return with_fit(game, game.payoffs, _saved_fit(keys, game), game.notes)


def _saved_fit(keys: dict[str, Any], game: Game) -> Fit:
    height, width = game.payoffs.shape
    cols = rows_of_cols(game) if keys["symmetric"] else None
    size = height + width if cols is None else height
    cols = height + np.arange(width) if cols is None else cols

    def array(key: str, *shape: int) -> Floats:
        return np.array(keys["fit"][key], float).reshape(shape)

    def estimate(name: str) -> Estimate:
        parts = (part.name for part in fields(Estimate))
        return Estimate(*(array(f"{name}_{x}", size, -1 if x == "errors" else size) for x in parts))

    try:
        found, counts = keys["skill"] or {}, array("counts", height, width, 3)
        edge = found.get("first_player")
        has_lasting = np.size(keys["fit"].get("lasting_errors", ())) > 0
        if "games" in keys["fit"]:
            shrunk, plain = estimate("shrunk"), estimate("plain")
            games, prior = array("games", size), array("prior").item()
        else:
            errors = np.r_[array("row_errors", height, -1), array("col_errors", width, -1)][:size]
            shrunk = plain = _estimate_of_counts(game, counts, cols, errors)
            picks = np.r_[array("row_picks", height), array("col_picks", width)][:size]
            games, prior = picks * counts.sum(), _SAVED_PRIOR
        return Fit(
            by=tuple(found.get("by", ())),
            kind="duels" if counts.any() else "teams",
            cols=cols,
            shrunk=shrunk,
            plain=plain,
            lasting_errors=array("lasting_errors", size, -1) if has_lasting else None,
            raw_payoffs=array("raw_payoffs", height, width),
            counts=counts,
            games=games,
            prior=prior,
            first_player=edge and (edge, *found["first_player_interval"]),
            solver=found.get("solver", keys["solver"]),
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            "Its fit at equal skill is incomplete, or not that of its chart. Read the log again."
        ) from None


def _estimate_of_counts(game: Game, counts: Floats, cols: Ints, errors: Floats) -> Estimate:
    """Release 0.2 saved only the games between equals, and the errors that skill adds."""
    rates, size = (game.payoffs / (game.out_of or 1)).clip(1e-9, 1 - 1e-9), len(errors)
    log_odds, information = np.zeros((2, size, size))
    rows = np.arange(len(rates))[:, None]
    log_odds[rows, cols] = np.log(rates / (1 - rates))
    log_odds[cols, rows] = -log_odds[rows, cols]
    information[rows, cols] = information[cols, rows] = counts.sum(axis=2) * rates * (1 - rates)
    variances, prior = 4 / _SAVED_PRIOR * (1 - np.eye(size)), np.eye(size) / WIDE_SPREAD**2
    return Estimate.of_duels(log_odds, information, variances, prior, errors)


def lines_of_result(keys: dict[str, Any]) -> list[list[Any]] | None:
    """The marked chart in the JSON of a balance, a roster or a tuning."""
    if not {"format", "solver"} <= keys.keys():
        return None
    match keys:
        case {"rows": [*rows], "cols": [*cols], "payoffs": [*cells]}:
            pass
        case {"fighters": [*rows], "chart": [*cells]} | {"rows": [*rows], "chart": [*cells]}:
            cols = rows
        case _:
            return None
    if len(rows) != len(cells) or not all(isinstance(line, list) for line in cells):
        return None
    names = (with_apostrophe_kept(str(name)) for name in rows)
    named = ([name, *line] for name, line in zip(names, cells, strict=True))
    return [[CORNER, *(with_apostrophe_kept(str(name)) for name in cols)], *named]


def marked_sheet(sheets: dict[str, Any], options: Options, notes: list[str]) -> str | None:
    """The sheet that holds the answer, in a workbook that evenhand wrote."""
    mark = next((sheet.parent.defined_names.get(CHART_NAME) for sheet in sheets.values()), None)
    title = next((title for title, _ in mark.destinations), None) if mark else None
    if title not in sheets or len(sheets) == 1:
        return None
    notes.append(options.guess_note(f"Took the sheet {title!r}", "sheet"))
    return str(title)


def escaped(text: str) -> str:
    """Escape the characters that XML can't hold or would change, as spreadsheets do."""
    return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def with_apostrophe_kept(name: str) -> str:
    """Double an apostrophe that reading would take for the guard against a formula."""
    return name if unguarded(name) == name else f"'{name}"
