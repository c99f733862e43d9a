"""Web pages, printed arrays, nested JSON, older workbooks, Parquet and gzip."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand as eh

DATA = Path(__file__).parents[2] / "data"
NAMES = ("Ax", "Bow", "Club")
CELLS = [[0.5, 0.6, 0.25], [0.4, 0.5, 0.7], [0.75, 0.3, 0.5]]
FRAME = pd.DataFrame(CELLS, NAMES, NAMES)
LONG = FRAME.stack().rename_axis(["row", "column"]).rename("value")
BY_NAME = FRAME.to_dict("index")
WIKI = """<!DOCTYPE html><title>Chart</title><script>let t = "<table><tr><td>1";</script>
<table><tr><td><table><tr><td>Home<td>Patch 1.2</table>
<table class="wikitable"><caption>Season 9</caption>
<tr><th rowspan=2 colspan=2>×<th colspan=3>Defender
<tr><th><img alt="Ax"><th><a title="Bow"><img alt=""></a><th>Cl&#117;b
<tr><th rowspan=3>Attacker<th>Ax<td>&mdash;<td><b>60</b>%<sup>2</sup><td>25&nbsp;%
<tr><th>Bow<td>40%<td><td>70%<style>td {}</style>
<tr><th>Club<td>75%<td>30%<td>-
</table></table>"""


def assert_is_the_chart(game):
    assert (game.rows, game.cols, game.payoffs.tolist()) == (NAMES, NAMES, CELLS)


def matchups(cell):
    return {row: {col: cell(x) for col, x in line.items()} for row, line in BY_NAME.items()}


TEXTS = {
    "pandas page": FRAME.to_html(),
    "named index": FRAME.rename_axis("hero").to_html(),
    "merged rows": LONG.to_frame().reset_index().to_html(index=False),
    "wiki": WIKI,
    "gzip": gzip.compress(FRAME.to_csv().encode(), mtime=0),
    "dict": f"chart = {BY_NAME}",
    "dict of pairs": str(LONG.to_dict()),
    "printed frame": str(FRAME),
    "wrapped": json.dumps({"matrix": BY_NAME}),
    "beside names": json.dumps({"decks": NAMES, "meta": {"patch": 9}, "wins": BY_NAME}),
    "any key for names": json.dumps({"decks": NAMES, "matrix": CELLS}),
    "cells with a rate": json.dumps(matchups(lambda x: {"winRate": x, "note": "ok"})),
    "records of rows": json.dumps([{"hero": x, "vs": line} for x, line in BY_NAME.items()]),
    "lists of opponents": json.dumps(
        {x: [{"opponent": y, "win_rate": BY_NAME[x][y]} for y in NAMES] for x in NAMES}
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_named_charts(file, name):
    assert_is_the_chart(eh.read_game(file(TEXTS[name])))


@pytest.mark.parametrize(
    "text",
    [
        "[[ 0.   1.5 -2. ]\n [-1.   0.   2.e+00]]",
        "array([[ 0. ,  1.5, -2. ],\n       [-1. ,  0. ,  2. ]], dtype=float32)",
        "A = np.array([\n    [0, 3/2, -2],  # Rock\n    [-1, 0, +2],\n])",
        "((0, 1.5, -2), (-1, 0, 2))",
        "(0, 1.5, -2)\n(-1, 0, 2)",
        "[(np.int64(0), np.float64(1.5), -2), (-1, 0, Fraction(4, 2))]",
        "[((0, 0), (1.5, -1.5), (-2, 2)), ((-1, 1), (0, 0), (2, -2))]",
    ],
)
def test_printed_arrays(file, text):
    assert eh.read_game(file(text)).payoffs.tolist() == [[0, 1.5, -2], [-1, 0, 2]]


def test_printed_code_is_not_run(file, tmp_path):
    with pytest.raises(eh.InputError):
        eh.read_game(file(f"[[open({str(tmp_path / 'made')!r}, 'w'), 1], [2, 3]]"))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "cell",
    [
        lambda x: {"wins": round(20 * x), "losses": round(20 - 20 * x), "win_rate": x},
        lambda x: {"won": round(20 * x), "matches": 20},
        lambda x: {"win_rate": x, "games": 20},
        lambda x: {"winPct": 100 * x, "n": 20},
        lambda x: {"wr": f"{x:.0%}", "count": 20},
        lambda x: {"win_rate": str(x), "games": "20"},
        lambda x: {"win_rate": x, "games": 20} if x != 0.5 else {"win_rate": "n/a", "games": 0},
    ],
    ids=["won and lost", "won of games", "rate", "percent", "text", "numbers as text", "no games"],
)
def test_nested_cells_keep_their_games(file, cell):
    game = eh.read_game(file(json.dumps(matchups(cell))), prior=0)
    assert game.counts[0].tolist() == [[0, 0, 0], [12, 8, 0], [5, 15, 0]]
    assert_is_the_chart(game)


@pytest.mark.parametrize("name", ["chart.ods", "chart.xls"])
def test_other_workbooks(name):
    assert_is_the_chart(eh.read_game(DATA / name))
    part = eh.read_game(DATA / name, sheet=2, range="B3:D5")
    assert part.payoffs.tolist() == [[0.5, 0.6], [0.4, 0.5]]


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype("float32"),
        FRAME.reset_index(),
        LONG.to_frame(),
        LONG.reset_index().query("row != column").astype({"row": "category"}),
    ],
)
def test_parquet(file, frame):
    assert_is_the_chart(eh.read_game(file(frame.to_parquet())))


def test_parquet_without_names(file):
    assert eh.read_game(file(pd.DataFrame(CELLS).to_parquet())).payoffs.tolist() == CELLS


def test_one_of_several_tables_on_a_page(file):
    path = file(FRAME.T.to_html() + FRAME.to_html())
    with pytest.raises(eh.InputError, match="2 tables.*sheet=1"):
        eh.read_game(path)
    assert_is_the_chart(eh.read_game(path, sheet=2))


def zipped():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("chart.csv", "1,2")
    return stream.getvalue()


BAD = {
    "in place of some cells": str(np.eye(40)),
    "holds 0 tables": "<html><p>1,2</html>",
    "gzip file that is damaged": TEXTS["gzip"][:-12],
    "not a valid Parquet": b"PAR1\x15\x00",
    "zip archive, but no workbook": zipped(),
    "one in 200": "<table>" + "<tr><td colspan=1000 rowspan=1000>" * 9,
}


@pytest.mark.parametrize("message", BAD)
def test_bad_containers(file, message):
    with pytest.raises(eh.InputError, match=message):
        eh.read_game(file(BAD[message]))
