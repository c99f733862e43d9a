"""What a container stores besides plain text and numbers: times, lists, hidden text and tags."""

import datetime as dt
import io
import json
import subprocess
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import evenhand as eh
from evenhand.reading import read_lines

TIMES = [dt.datetime(2026, 3, 5) + dt.timedelta(hours=6 * k) for k in range(5)]


def cells(source):
    return read_lines(source).grid.text.tolist()


def parquet(table):
    pq.write_table(pa.table(table), stream := io.BytesIO(), row_group_size=700)
    return stream.getvalue()


def ods(lines):
    def cell(value):
        if isinstance(value, str):
            return f'office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'office:value-type="date" office:date-value="{value.isoformat()}"/>'

    rows = ("".join(f"<table:table-cell {cell(x)}" for x in line) for line in lines)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
@pytest.mark.parametrize("drift", [0, 5])
def test_a_workbook_keeps_the_time_of_day(file, workbook, kind, drift):
    early = dt.timedelta(milliseconds=drift)
    lines = [["time", "winner", "loser"], *([time - early, "Ax", "Bow"] for time in TIMES)]
    path = workbook(Log=lines) if kind == "xlsx" else file(ods(lines))
    kept = {"time>=2026-03-05 12:00": 3, "time<2026-03-05 06:00": 1, "time=2026-03-05": 4}
    for where, games in kept.items():
        assert eh.read_game(path, where=[where]).counts[0, 1, 0] == games


def page(cell, style=""):
    return (
        f"<html><style>{style}</style><div style='display:none'><table><tr><th><th>X<th>Y<th>Z"
        f"<tr><th>A<td>1{cell}<td>3<tr><th>B<td>4<td>5<td>9</table></div>"
    )


@pytest.mark.parametrize(
    ("cell", "style"),
    [
        ('<td><span style="display:none">06</span>6', ""),
        ('<td><span style="color:red; DISPLAY : None !important"><s>0</s>6</span>6', ""),
        ('<td><i style="visibility:hidden">0</i>6<i style="font-size:0px">1</i>', ""),
        ('<td><i style="opacity:0.5;font-size:0.9em">6</i><i style="opacity:0">1</i>', ""),
        ('<td><span class="sortkey">06</span>6<span class="sr-only">out of 10</span>', ""),
        ("<td><s>4</s><del>5</del><strike>7</strike> <ins>6</ins>", ""),
        ('<td><span style="text-decoration: red line-through">5</span>6', ""),
        ('<td style="display:none">8<td>6', ""),
        ("<td><b class=k>06</b>6", "@import 'a'; /* } */ td::x:y, {display:none} .k{display:none}"),
        (
            "<td><b class=old>5</b>6",
            "@media print{p{top:0}} .old {text-decoration-line:line-through}",
        ),
        ("<td><b class=k>6</b>", "@media print { p {top: 0} .k {display: none} }"),
        ("<td><b class='k on'>6</b><b class=k>7</b>", ".k{display:none} .k.on{display:inline}"),
        ("<td><b class=k style='display:inline'>6</b>", ".k{display:none}"),
    ],
)
def test_a_cell_is_what_the_page_shows(file, cell, style):
    assert eh.read_game(file(page(cell, style))).payoffs.tolist() == [[1, 6, 3], [4, 5, 9]]


@pytest.mark.parametrize("style", ["visibility:hidden", "text-decoration:line-through"])
def test_a_cell_that_shows_nothing_keeps_its_place(file, style):
    assert cells(file(page(f'<td style="{style}">6')))[1] == ["A", "1", "", "3"]


def test_hidden_lines_and_names_for_screen_readers(file):
    text = page("<td>6<td>3<tr style='display:none'><th>Old<td>1<td>2")
    game = eh.read_game(file(text.replace(">Y", "><i class=icon></i><b class=sr-only>Y</b>")))
    assert (game.rows, game.cols) == (("A", "B"), ("X", "Y", "Z"))
    assert "Skipped 1 line that the page hides or strikes out." in game.notes


NESTED = {
    '["Ana", "Méi"]': ["Ana", "Méi"],
    "[3, 17.5, null]": [3.0, 17.5, None],
    "[]": [],
    '[{"hero": "A \\"x\\"", "items": [1, 2]}, null]': [{"hero": 'A "x"', "items": [1, 2]}, None],
    "[[true], []]": [[True], []],
}


@pytest.mark.parametrize(("text", "value"), NESTED.items())
def test_a_list_is_its_json(file, text, value):
    table = {"name": ["A", "B", "C"], "team": [value, None, value]}
    expected = [["name", "team"], ["A", text], ["B", ""], ["C", text]]
    assert cells(file(parquet(table))) == cells(pd.DataFrame(table)) == expected
    assert json.loads(text) == value


def test_an_array_is_its_json():
    frame = pd.DataFrame({"name": ["A"], "team": [np.array([3.0, 17.0])]})
    assert cells(frame)[1] == ["A", "[3, 17]"]


def unused_columns():
    nanoseconds = pa.array([10**18 + 123], pa.timestamp("ns"))
    return [
        nanoseconds,
        nanoseconds.cast(pa.timestamp("ns", "Europe/Paris")),
        pa.array([2**62], pa.timestamp("ms")),
        pa.array([2**30], pa.date32()),
        pa.array([123], pa.time64("ns")),
        pa.array([123], pa.duration("ns")),
        pa.ListArray.from_arrays([0, 1], nanoseconds),
        pa.StructArray.from_arrays([nanoseconds, pa.array([["a"]])], ["at", "tags"]),
        pa.array([[1.5, 2]], pa.list_(pa.float32(), 2)),
        pa.array([["sword", "bow"]], pa.large_list(pa.string())),
        pa.array([[("gold", 1)]], pa.map_(pa.string(), pa.int8())),
        pa.array([b"\xff\x00"]),
        pa.array([b"\xff"]).view(pa.string()),
        pa.array([b"\xff" * 16], pa.binary(16)).cast(pa.uuid()),
        pa.array([Decimal("1.50")]),
        pa.array(np.ones(1, np.float16)),
        pa.array([None]),
        pa.array([None], pa.string()),
        pa.array([7]).dictionary_encode(),
    ]


WITHOUT_PANDAS = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
import evenhand as eh
print(eh.read_game(sys.argv[1]).counts[0, 1].tolist())
"""


@pytest.mark.parametrize("repeats", [2, 700])
def test_unused_columns_of_parquet(file, repeats):
    log = {"winner": ["A", "A", "B"] * repeats, "loser": ["B", "B", "A"] * repeats}
    copies = np.zeros(3 * repeats, int)
    extra = {f"extra_{chr(97 + k)}": x.take(copies) for k, x in enumerate(unused_columns())}
    path, expected = file(parquet(extra | log)), [2 * repeats, repeats, 0]
    assert eh.read_game(path).counts[0, 1].tolist() == expected
    command = [sys.executable, "-P", "-c", WITHOUT_PANDAS, path]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == expected


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_times_in_parquet_are_local(file, zone):
    log = pd.DataFrame({"time": pd.DatetimeIndex(TIMES, tz=zone).as_unit("ns")})
    path = file(log.assign(winner="Ax", loser="Bow").to_parquet())
    assert eh.read_game(path, where=["time>=2026-03-05 12:00"]).counts[0, 1, 0] == 3


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.RangeIndex(1, 4), [1, 2, 3]),
        (pd.RangeIndex(30, 0, -10), ["X", "Y", "Z"]),
        (pd.RangeIndex(3, name="id"), ["X", "Y", "Z"]),
        (pd.RangeIndex(3), [2, 0, 1]),
        (pd.RangeIndex(3), [0, 1, 2]),
        (pd.RangeIndex(3), ["X", "Y", "Z"]),
    ],
)
def test_parquet_with_a_range_as_its_index(file, index, columns):
    frame = pd.DataFrame([[0.5, 0.6, 0.3], [0.4, 0.5, 0.7], [0.7, 0.3, 0.5]], index, columns)
    if columns == [2, 0, 1]:
        frame = frame.set_axis([0, 1, 2], axis=1)[columns]
    saved, given = eh.read_game(file(frame.to_parquet())), eh.read_game(frame)
    assert (saved.rows, saved.cols) == (given.rows, given.cols)
    assert saved.payoffs.tolist() == frame.to_numpy().tolist()


def pgn(*games, moves='1. e4 {[%clk 0:03:00] 0-1\n[White "No"]} e5 (1... c5) 2. N@f3 $1'):
    def one(white, black, result, **more):
        tags = {"Event": "Cup | A", "White": white, "Black": black, "Result": result} | more
        pairs = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
        return f"{pairs}\n{moves} {result}\n\n"

    return "".join(one(*game[:3], **dict(game[3:])) for game in games)


GAMES = [
    ("Ax", "Bow, B.", "1-0", ("Date", "2026.03.01")),
    ("Bow, B.", "Ax", "0-1", ("Date", "2026.03.02")),
    ("Ax", "Bow, B.", "1/2-1/2", ("Date", "????.??.??")),
    ("Ax", "Bow, B.", "*"),
    ("Bow, B.", "Ax", "1-0", ("Date", "2026.03.09")),
]


@pytest.mark.parametrize(
    "text",
    [
        pgn(*GAMES),
        pgn(*GAMES, moves=""),
        pgn(*GAMES).replace("\n", "\r\n"),
        pgn(*GAMES).replace("\n", " "),
        pgn(*GAMES).removesuffix("1-0\n\n"),
        "% Exported\n; by hand\n" + pgn(*GAMES),
    ],
    ids=["plain", "no moves", "CRLF", "one line", "no end mark", "comments"],
)
def test_pgn(file, text):
    game = eh.read_game(file(text))
    assert (game.rows, game.counts[0, 1].tolist()) == (("Ax", "Bow, B."), [2, 1, 1])
    some = eh.read_game(file(text), where=["Date=2026-03-01,2026-03-09"])
    assert some.counts[0, 1].tolist() == [1, 1, 0]


def test_pgn_has_a_column_for_each_tag_and_the_lines_of_the_file(file):
    lines = read_lines(file(pgn(('A \\"x\\"', "B", "1-0"), ("B", "?", "*", ("ECO", "C20")))))
    assert lines.rows == [
        (0, ["Event", "White", "Black", "Result", "ECO"]),
        (1, ["Cup | A", 'A "x"', "B", "1-0", ""]),
        (9, ["Cup | A", "B", "", "", "C20"]),
    ]


def test_pgn_with_ratings_is_as_its_csv(file):
    rng = np.random.default_rng(0)
    log = pd.DataFrame([rng.permutation(["Ax", "Bow", "Club"])[:2] for _ in range(60)])
    log = log.set_axis(["White", "Black"], axis=1).assign(Result=rng.choice(["1-0", "0-1"], 60))
    log["WhiteElo"], log["BlackElo"] = rng.integers(1400, 1800, (2, 60))
    games = [(*x[:3], ("WhiteElo", x[3]), ("BlackElo", x[4])) for x in log.to_numpy()]
    options = {"columns": ["White", "Black", "Result"], "ratings": ["WhiteElo", "BlackElo"]}
    game = eh.read_game(file(pgn(*games)), **options)
    assert game.payoffs.tolist() == eh.read_game(log, **options).payoffs.tolist()


def test_pgn_with_a_comment_that_is_never_closed(file):
    text = pgn(*GAMES, moves="1. e4") + pgn(*GAMES, moves="1. e4 { oops")
    with pytest.raises(eh.InputError, match="never closed"):
        eh.read_game(file(text))
