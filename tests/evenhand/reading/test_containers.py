import datetime
import io
import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenhand as eh
from evenhand.reading.sizes import CHART, limited_to

NAMES = ("Ax", "Bow", "Club")
CELLS = [[0.5, 0.6, 0.25], [0.4, 0.5, 0.7], [0.75, 0.3, 0.5]]
LINES = [["", *NAMES], *([name, *row] for name, row in zip(NAMES, CELLS, strict=True))]
CSV = "".join(",".join(map(str, line)) + "\n" for line in LINES)
FRAME = pd.DataFrame(CELLS, NAMES, NAMES)
LONG = FRAME.stack().rename_axis(["row", "column"]).rename("value")


def assert_is_the_chart(game):
    assert (game.rows, game.cols, game.payoffs.tolist()) == (NAMES, NAMES, CELLS)


def rewritten(path, old, new):
    """Change a workbook's XML in ways that openpyxl does not write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.replace(",", separator) for separator in (";", "\t", "|", " , ", "   ")),
        *(CSV.replace("\n", end) for end in ("\r\n", "\r", ",,\n\n")),
        *(CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")),
        *(CSV.encode(name) for name in ("utf-16-le", "utf-16-be")),
        CSV.replace(",", ";").replace(".", ","),
        "sep=:\n" + CSV.replace(",", ":"),
        FRAME.to_csv(decimal=","),
        '"Ax","Bow","Club"\n"Ax" ,.5,.6,.25\n"Bow",.4,.5,.7\n"Club",.75,.3,.5',
        "# Chart, v2\n\n| | Ax | Bow | Club |\n|:-|--:|---|---|\n| **Ax** | - | .6 | .25 |\n"
        "| [Bow](b.md) | .4 | - | `.7` |\nClub | .75 | .3 | -\n\nMore prose.",
        json.dumps(LINES),
        f"```json\n{json.dumps(LINES)}\n```",
        json.dumps({"title": "Chart", "chart": LINES}),
        json.dumps({"rows": NAMES, "cols": NAMES, "payoffs": CELLS}),
        json.dumps({"names": NAMES, "matrix": CELLS}),
        json.dumps(dict(zip(NAMES, CELLS, strict=True))),
        FRAME.to_json(orient="index"),
        FRAME.to_json(orient="split"),
        FRAME.reset_index().to_json(orient="records"),
        LONG.reset_index().to_json(orient="records", lines=True),
    ],
)
def test_text(file, content):
    assert_is_the_chart(eh.read_game(file(content)))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ("Pokémon", "Müller")),
        ("cp1251", ("Рыцарь", "Лучник")),
        ("cp1250", ("Rytíř", "Lučištník")),
        ("cp932", ("戦士", "魔法使い")),
        pytest.param(
            "cp932",
            ("リュウ", "ザンギエフ"),
            marks=pytest.mark.xfail(reason="chardet takes a few words of kana alone for Thai"),
        ),
    ],
)
def test_legacy_encodings(file, encoding, names):
    path = file(",{0},{1}\n{0},5,6\n{1},4,5".format(*names).encode(encoding))
    game = eh.read_game(path)
    assert game.rows == eh.read_game(path, encoding=encoding).rows == names
    assert "encoding=" in game.notes[1]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16-le", "utf-16-be"])
def test_a_named_encoding_overrides_the_guess(file, encoding):
    path = file(",リュウ\nリュウ,5".encode(encoding))
    assert eh.read_game(path, encoding=encoding).rows == ("リュウ",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["é", "Zoë", "春", "BMX", "OTTO", "a\x1b[31m"])
def test_unicode_is_no_guess(file, encoding, name):
    """Pictures begin with BM, and fonts with OTTO."""
    game = eh.read_game(file(f"{name},1,2\nZ,3,5\x1a".encode(encoding)), names="rows")
    assert game.rows == (name, "Z")
    assert len(game.notes) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_large_file(file, encoding):
    text = "winner,loser\n" + "Alexander,Bartholomew\n" * 20_000 + "Zoë,Alexander\n"
    game = eh.read_game(file(text.encode(encoding)), gaps="even")
    assert game.rows == ("Alexander", "Bartholomew", "Zoë")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV.encode("utf-16"))))
    assert_is_the_chart(eh.read_game("-"))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.reset_index(),
        FRAME.reset_index(drop=True),
        FRAME.where(np.triu(np.ones((3, 3), bool), 1)).astype("Float64").round(9),
        LONG.to_frame(),
        LONG.reset_index().query("row != column"),
    ],
)
def test_dataframes(frame):
    game = eh.read_game(frame)
    assert game.rows == game.cols == NAMES
    np.testing.assert_allclose(game.payoffs, CELLS)


@pytest.mark.parametrize(
    ("index", "columns", "rows", "cols"),
    [
        (None, None, "S1 S2", "S1 S2"),
        (None, [10, 20], "10 20", "10 20"),
        ([10, 20], [30, 40], "10 20", "30 40"),
        (["a", "b"], None, "a b", "a b"),
    ],
)
def test_a_dataframes_labels_are_never_payoffs(index, columns, rows, cols):
    game = eh.read_game(pd.DataFrame([[1, 2], [3, 4]], index, columns))
    assert (" ".join(game.rows), " ".join(game.cols)) == (rows, cols)
    assert game.payoffs.tolist() == [[1, 2], [3, 4]]


def test_an_array_keeps_its_empty_lines(file):
    cells = [[None, 6, 2], [None, None, 7], [None, None, None]]
    for source in (file(json.dumps(cells)), pd.DataFrame(cells, dtype=float)):
        assert eh.read_game(source).payoffs.tolist() == [[5, 6, 2], [4, 5, 7], [8, 3, 5]]


def test_stored_numbers_have_no_thousands_separators():
    frame = pd.DataFrame([[1.125, "0,5"]], ["A"], ["X", "Y"])
    assert eh.read_game(frame).payoffs.tolist() == [[1.125, 0.5]]


@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, order):
    np.save(tmp_path / "a.npy", np.array([[1, 2, 3], [4, 5, 6]], ">i2", order=order))
    assert eh.read_game(tmp_path / "a.npy").payoffs.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}, 1]], object))
    with pytest.raises(eh.InputError, match="holds object"):
        eh.read_game(tmp_path / "a.npy")


@pytest.mark.parametrize("number_format", ["General", "0.0%"])
def test_a_grid_anywhere_on_a_sheet(workbook, number_format):
    assert_is_the_chart(eh.read_game(workbook((4, 3), number_format, Chart=LINES)))


def test_a_percent_format_is_a_share_of_the_scale(workbook):
    path = workbook(number_format="0%", Chart=LINES)
    assert eh.read_game(path, out_of=100).payoffs[0].tolist() == [50, 60, 25]


def test_choosing_a_sheet(workbook):
    game = eh.read_game(workbook(About=[["Made by us"]], Chart=LINES))
    assert_is_the_chart(game)
    assert "sheet 'Chart'" in game.notes[1]
    path = workbook(Old=[[1, 2], [3, 4]], New=LINES)
    for sheet in ("new", 2, "2"):
        assert_is_the_chart(eh.read_game(path, sheet=sheet))
    with pytest.raises(eh.InputError, match="'Old' and 'New' each hold a table.*sheet="):
        eh.read_game(path)
    with pytest.raises(eh.InputError, match="no sheet 'Newer'"):
        eh.read_game(path, sheet="Newer")


def test_a_formula_counts_as_its_saved_value(workbook):
    path = workbook(Chart=[["", "X", "Y"], ["A", 1, "=1+1"]])
    with pytest.raises(eh.InputError, match="C2 is a formula with no saved value"):
        eh.read_game(path)
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    unsaved = sheet[sheet.index(b"</f>") :].partition(b"</c>")[0]
    assert eh.read_game(rewritten(path, unsaved, b"</f><v>7</v>")).payoffs.tolist() == [[1, 7]]


def test_a_date_in_a_workbook(workbook):
    path = workbook(Chart=[["", "A", "B"], ["A", "-", datetime.date(2024, 6, 4)], ["B", "4-6"]])
    with pytest.raises(eh.InputError, match="row A, column B .* is the date '2024-06-04'"):
        eh.read_game(path)


def test_a_workbook_that_unpacks_huge(workbook):
    path = rewritten(workbook(Chart=LINES), b"<sheetData>", b"<sheetData>" + b" " * 30_000_000)
    with pytest.raises(eh.InputError, match="unpacks to 30,0"):
        eh.read_game(path)


def test_the_limits(file, workbook):
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (20_000, 20_000)}
    np.lib.format.write_array_header_1_0(header, shape)
    for content in (header.getvalue(), 'NFG 1 R "" { "a" "b" } { 20000 20000 } 1 -1'):
        with pytest.raises(eh.InputError, match="limit of 100,000,000 cells"):
            eh.read_game(file(content))
    for source in (file(CSV), workbook(Chart=LINES), FRAME):
        with limited_to(replace(CHART, cells=10)), pytest.raises(eh.InputError, match="10 cells"):
            eh.read_game(source)
    with limited_to(replace(CHART, bytes=10)), pytest.raises(eh.InputError, match="of 10 bytes"):
        eh.read_game(file(CSV))


@pytest.mark.parametrize(
    "content",
    [
        "1," * 3000 + "\n1" * 3000,
        "winner,loser\n" + "".join(f"P{i},P{i + 1}\n" for i in range(3000)),
        json.dumps([{f"P{i}": 1} for i in range(3000)]),
    ],
    ids=["ragged", "log", "json"],
)
def test_a_small_file_cannot_stand_for_a_huge_table(file, content):
    with pytest.raises(eh.InputError, match="the limit is one in 200"):
        eh.read_game(file(content))


def test_one_of_several_markdown_tables(file):
    path = file("| |X|\n|--|--|\n|A|1|\n\n| |X|\n|--|--|\n|A|2|\n")
    assert eh.read_game(path, sheet=2).payoffs.tolist() == [[2]]
    with pytest.raises(eh.InputError, match="2 tables.*sheet="):
        eh.read_game(path)


NFG = 'NFG 1 R "A {title}" { "One" "Two" } '


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("{ 2 3 } 1 1 0 2 1/2 1.5 2 0 1 1 -1 3", ("R1", "R2")),
        (
            '{ { "Up" "\\"Down\\"" } { "L" "M" "R" } } "A comment"\n'
            '{ { "" 1, 1 } { "" 0, 2 } { "x" 1/2 1.5 } { "" 2, 0 } { "" -1, 3 } } 1 2 3 4 1 5',
            ("Up", '"Down"'),
        ),
    ],
)
def test_gambit(file, body, rows):
    game = eh.read_game(file(NFG + body))
    assert (game.rows, game.payoffs.tolist()) == (rows, [[1, 0.5, 1], [0, 2, -1]])


@pytest.mark.parametrize(
    ("name", "outcomes"), [("a.nfg", False), ("a.nfg", True), ("a.csv", False)]
)
def test_a_written_game_reads_back(tmp_path, name, outcomes):
    game = eh.Game([[1 / 3, -2e-9, 0], [1e20, 5, 1.125]], ['Say "hi"', "a\\b"], ["{", "=1", "龍"])
    eh.write_game(game, tmp_path / name, outcomes=outcomes)
    back = eh.read_game(tmp_path / name)
    assert (back.rows, back.cols) == (game.rows, game.cols)
    assert back.payoffs.tolist() == game.payoffs.tolist()


def test_what_gambit_is_given(tmp_path):
    eh.write_game([[1, 2], [0, -0.5]], tmp_path / "a.nfg")
    assert (tmp_path / "a.nfg").read_text().endswith("\n1 -1\n0 0\n2 -2\n-0.5 0.5\n")
    with pytest.raises(eh.InputError, match=".csv or .nfg"):
        eh.write_game([[1]], tmp_path / "a.doc")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "chart.csv: It is empty"),
        (',"A\nA,1', "Line 1 is not CSV"),
        (b"\x89PNG\r\n\x1a\n\0" + bytes(range(1, 99)), "not text"),
        (b"\xd0\xcf\x11\xe0", "damaged or password-protected"),
        (b"PK\x03\x04", "not a valid xlsx"),
        ('{"A": {"X": 1}, "A": {"X": 2}}', "'A' occurs twice"),
        ("[[1, 2],\n[3 4]]", "Line 2 is not JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        ('{"rows": ["A"], "payoffs": [[1], [2]]}', "row names don't fit"),
        (NFG + "{ 2 1 } 1 1 2 2", "not constant-sum"),
        (NFG + "{ 2 1 } 1 1 2", "3 payoffs, where 4"),
        (NFG + '{ 1 1 } { { "" 1 1 } } 2', "no outcome '2'"),
        ('NFG 1 R "" { "a" "b" "c" } { 1 1 1 } 1 1 1', "3 players"),
    ],
)
def test_bad_containers(file, content, message):
    with pytest.raises(eh.InputError, match=message):
        eh.read_game(file(content))


def test_no_file(tmp_path):
    with pytest.raises(eh.InputError, match="none.csv: It can't be read"):
        eh.read_game(tmp_path / "none.csv")
    with pytest.raises(eh.InputError, match="not a path"):
        eh.read_game([[1]])
