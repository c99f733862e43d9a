"""What a file holds, its first lines and the role of each column; and editing it."""

import csv
import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from evenhand.app.forms import Form, Question, file_key
from evenhand.app.tasks.context import Context, Json
from evenhand.jobs import read
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import READING, load_game
from evenhand.jobs.read.result import ReadResult
from evenhand.jobs.statement import Data, Group
from evenhand.problems.errors import EvenhandError, InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import without_details
from evenhand.problems.numeric import Floats, to_number, to_positive
from evenhand.problems.symmetry import is_symmetric, mirror_of, rows_of_cols
from evenhand.problems.tune.document import LANGUAGES
from evenhand.reading.layout.stat_sheets import is_stat
from evenhand.reading.layouts import ROLES, WIDE, checked_roles
from evenhand.reading.preview import FORMAT_OPTIONS, Preview, preview
from evenhand.reading.stats import read_stats
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import is_patch
from evenhand.writing.results import write_game

_HEADINGS = {  # Those that tell a kind of file. The first that fits is taken.
    ("fighter", "opponent", "move", "opponent_move"): Data.ROSTER,
    ("move", "opponent_move"): Data.MOVES,
    ("stat", "value"): Data.STATS,
    ("stat", "old", "new"): Data.STATS,
}
_FIRST = {Data.ROSTER: 0, Data.STATS: 1}  # Which of two files is the data.
_ASKED_OF_GAMES = {"gaps", "roles", "average"}
_SHOWN_LINES = 12
_MOST_SUGGESTIONS = 200


def identify(context: Context, request: Json) -> Json:
    """Guess the kind of a file, which the user can correct. Some kinds come with a second file."""
    kinds = [(_kind(context, file), file) for file in request["files"][:3]]
    (kind, file), *others = sorted(kinds, key=lambda one: _FIRST.get(one[0], len(_FIRST)))
    is_history = [kind, *(other for other, _ in others)] == [Data.STATS, Data.CHART]
    if others and not (is_history or (kind == Data.ROSTER and len(others) == 1)):
        raise InputError(
            "Open one file at a time, or a cast's moves with its fighters, or a sheet of stats "
            "with the log of its past patches."
        )
    options = {"history" if is_history else "fighters": [[other]] for _, other in others}
    return {"data": kind.name, "file": file, "options": options}


def _kind(context: Context, file: Json) -> Data:
    path = context.uploads.path(file)
    first = _first_lines(path, {})
    if kind := _kind_by_headings(first):
        return kind
    try:
        game = _read(context, {file_key(read.JOB): [[file]]})._game
    except EvenhandError as error:
        return Data.STATS if _is_stats(path, None, first, context.error(error)) else Data.CHART
    # Stats with unusual names can be read as a chart. Who names a simulator has brought stats.
    could_be_stats = not (first.is_wide or game._matches or game.out_of)
    return Data.STATS if context.trusted and could_be_stats else Data.CHART


def _kind_by_headings(first: Preview) -> Data | None:
    for headings, kind in _HEADINGS.items():
        wanted = set(map(heading_key, headings))
        if any(wanted <= set(map(heading_key, line)) for line in first.lines[:_SHOWN_LINES]):
            return kind
    return None


def _is_stats(path: Path, sheet: str | None, first: Preview, fault: Json) -> bool:
    """Nearly any table is a sheet of stats, so a chart with a fault must be told first."""
    choices = {part["key"] for part in fault["message"] if isinstance(part, dict) and part["uses"]}
    if first.is_wide or choices & _ASKED_OF_GAMES:
        return False
    headings = first.lines[0] if first.lines else []
    is_by_patch = any(map(is_patch, headings)) and sum(map(is_stat, headings)) > 1
    return is_by_patch or bool(_stat_names(path, sheet))


def _stat_names(path: Path, sheet: str | None) -> Json:
    """The names in a sheet of stats, or nothing if it can't be read."""
    try:
        table = read_stats(path, None, sheet)
    except EvenhandError:
        return {}
    stats = list(dict.fromkeys(one.stat for one in table.stats))
    return {"names": table.names[:_MOST_SUGGESTIONS], "stats": stats[:_MOST_SUGGESTIONS]}


def look(context: Context, request: Json) -> Json:
    """The file's first lines, or all of a small one; and for a chart or a log, how it is read."""
    path, reading = context.uploads.path(request["file"]), request["reading"]
    first = _first_lines(path, reading)
    found: Json = {
        "lines": first.lines,
        "numbers": first.numbers,
        "isWhole": first.is_whole,
        "header": 0,
    }
    sheet = _format_of(reading).get("sheet")
    if Data[request["data"]] == Data.STATS:
        is_nested = path.suffix.lower() in LANGUAGES  # An edit would flatten it to a table.
        return found | _stat_names(path, sheet) | {"isWhole": first.is_whole and not is_nested}
    if Data[request["data"]] != Data.CHART:
        return found
    try:
        result = _read(context, {**reading, file_key(read.JOB): [[request["file"]]]})
    except EvenhandError as error:
        stated = dict(use[0].split("=", 1) for use in reading.get("roles", ()) if "=" in use[0])
        roles = checked_roles({role: stated[role] for role in stated if role in ROLES})
        if roles or not first.is_wide:
            found |= _columns(first.lines, roles, has_header=True)
        fault, likely = context.error(error), _kind_by_headings(first)
        if not (likely or roles) and _is_stats(path, sheet, first, fault):
            likely = Data.STATS
        return found | {"fault": fault, "likelyData": likely.name if likely else None}
    layout: Json = result.layout or WIDE
    if layout["lines"] != WIDE["lines"]:
        found |= _columns(first.lines, layout["roles"], layout["header"])
    return found | {
        "summary": result._headline(),
        "notes": [context.message(note) for note in without_details(result.notes)],
        "names": list(dict.fromkeys([*result.rows, *result.cols]))[:_MOST_SUGGESTIONS],
        "starts": _last_two_patches(result, first.lines, found["header"]),
    }


def _read(context: Context, form: Form) -> ReadResult:
    with context.spelling(read.JOB):
        result = context.result(Question.of(read.JOB, form, context.uploads, {}))
    assert isinstance(result, ReadResult)
    return result


def _format_of(reading: Form) -> dict[str, str]:
    stated = {key: reading[key][0][0].strip() for key in FORMAT_OPTIONS if reading.get(key)}
    return {key: text for key, text in stated.items() if text}


def _first_lines(path: Path, reading: Form) -> Preview:
    try:
        return preview(path, **_format_of(reading))
    except InputError:  # Reading the whole file then says why.
        return Preview()


def _columns(lines: Sequence[list[str]], roles: dict[str, list[str]], has_header: bool) -> Json:
    """Find the header, what the option `roles` calls each column, and the role that it has."""
    if not lines:
        return {}
    named = {name for names in roles.values() for name in names}
    top = max(range(min(len(lines), _SHOWN_LINES)), key=lambda k: len(named & set(lines[k])))
    header = lines[top] if has_header else [""] * len(lines[top])
    names = [
        heading if heading and header.count(heading) == 1 and "," not in heading else str(number)
        for number, heading in enumerate(header, 1)
    ]
    role_of: list[str | None] = [None] * len(names)
    for role, columns in roles.items():
        for column in columns:
            for place in _places(column, header, names):
                role_of[place] = role
    return {
        "header": top if has_header else None,
        "columns": [{"name": x, "role": role} for x, role in zip(names, role_of, strict=True)],
        "roles": ROLES,
    }


def _places(column: str, header: list[str], names: list[str]) -> range:
    """The places of a heading, of a number from 1, or of a run such as top..support."""
    known = {str(k + 1): k for k in range(len(names))} | {x: k for k, x in enumerate(header)}
    first, _, last = (column, "", column) if column in known else column.partition("..")
    return range(known[first], known[last] + 1) if {first, last} <= known.keys() else range(0)


def _last_two_patches(result: ReadResult, lines: Sequence[list[str]], header: int | None) -> Form:
    """What a review of this log would compare."""
    patches = result._game._matches.patch_names if result._game._matches else ()
    headings = [x for x in lines[header] if is_patch(x)] if lines and header is not None else []
    if not (patches and headings):
        return {}
    before, after = ([[f"{headings[0]}={patch}"]] for patch in patches[-2:])
    return {"where_before": before, "where_after": after}


def edit_table(context: Context, request: Json) -> Json:
    """Keep the edited lines as a new file. The options on the old file's format no longer apply."""
    path, text = context.uploads.path(request["file"]), io.StringIO()
    # Semicolons say something about 1.200. The cells are the user's own, so they stay as typed.
    separator = ";" if _first_lines(path, request["reading"]).has_semicolons else ","
    csv.writer(text, delimiter=separator).writerows(request["lines"])
    name = _edited_name(path)
    reading = {key: uses for key, uses in request["reading"].items() if key not in FORMAT_OPTIONS}
    return {"file": context.uploads.add(name, text.getvalue().encode()), "reading": reading}


def edit_cell(context: Context, request: Json) -> Json:
    """Change one matchup, and its opposite if one roster plays itself. That makes a new chart."""
    question = context.question(request)
    game = _chart(question)
    i, j = game.rows.index(request["row"]), game.cols.index(request["col"])
    value = to_number(str(request["text"]).strip().removesuffix("%"), "The cell") / request["unit"]
    if game.out_of and not 0 <= value <= game.out_of:
        raise InputError("A win rate is from 0% to 100%. Give one in that range.")
    cells = _with_cell(game, i, j, value)
    name = _edited_name(Path(question.given[file_key(question.job)]))
    edited = Game(cells.round(12), game.rows, game.cols)
    file = context.uploads.add_written(name, partial(write_game, edited))
    reading: Form = {"out_of": [[f"{game.out_of:g}"]]} if game.out_of else {}
    return {"file": file, "reading": reading | ({} if is_symmetric(game) else {"symmetric": False})}


def _chart(question: Question) -> Game:
    """The chart that the job works on, found without the job, which may be slow or fail."""
    given = question.given
    game = load_game(given[file_key(question.job)], **Group(READING).parsed(given, []))
    return fitted(game, given.get("as_observed", False))


def _with_cell(game: Game, i: int, j: int, value: float) -> Floats:
    cells = np.array(game.payoffs)
    if is_symmetric(game):
        rows, sums = rows_of_cols(game), mirror_of(game)
        assert rows is not None
        opposite = rows[j], list(rows).index(i)
        if opposite == (i, j):
            raise InputError("A mirror match is always even. Edit another cell.")
        if sums and sums.holds:
            cells[opposite] += cells[i, j] - value
        else:
            cells[opposite] *= cells[i, j] / to_positive(value, "A ratio of strengths")
    cells[i, j] = value
    return cells


def _edited_name(path: Path) -> str:
    return f"{path.stem.removesuffix('-edited')}-edited.csv"
