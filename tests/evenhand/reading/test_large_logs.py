"""A large log gives the same game, notes and errors as the reader of small files would give."""

import gzip
import io
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import evenhand as eh
from evenhand.reading import games
from evenhand.reading.guess import find as guessing
from evenhand.reading.large import blocks, columnar, find, text

NAMES = ["Otter", "Heron", "Lynx", "Æsir"]
HEADER = "patch,p1,p2,winner,p1_elo,p2_elo,p1_id,p2_id"


def seeded_lines():
    rng = np.random.default_rng(0)
    for k in range(150):
        pair = rng.choice(NAMES, 2)
        ratings, players = rng.integers(1400, 1600, 2), rng.choice(20, 2, replace=False)
        yield ",".join(map(str, [f"1.{k % 2}", *pair, rng.choice(pair), *ratings, *players]))


LINES = [HEADER, *seeded_lines()]
LOG = "\n".join(LINES) + "\n"
GAME = "1.0,Otter,Lynx,Otter,1500,1500,1,2"


def with_lines(*lines):
    """The log with more lines, beyond its sample."""
    return "\n".join([*LINES[:100], *lines, *LINES[100:]]) + "\n"


def outcome(source, options):
    try:
        game = eh.read_game(source, **options)
    except eh.InputError as error:
        return str(error)
    return game.rows, game.cols, game.payoffs.tolist(), game.counts.tolist(), game.notes


@pytest.fixture
def both_ways(monkeypatch):
    """What a source gives, once that is the same with and without the reader of large tables."""
    monkeypatch.setattr(find, "LARGE_BYTES", 1000)
    monkeypatch.setattr(blocks, "BLOCK_LETTERS", 1000)
    for module in (columnar, guessing, text):
        monkeypatch.setattr(module, "SAMPLE_LINES", 20)

    def read(source, is_large=True, **options):
        with monkeypatch.context() as patch:
            patch.setattr(games, "large_table", lambda *_: None)
            expected = outcome(source, options)
        with monkeypatch.context() as patch:
            if is_large:
                patch.delattr(games, "load")
            assert outcome(source, options) == expected
        return expected

    return read


def test_the_games_are_those_of_a_plain_count(both_ways, file):
    rows, cols, _, counts, _ = both_ways(file(LOG))
    played = [line.split(",")[1:4] for line in LINES[1:]]
    wins = Counter((won, b if won == a else a) for a, b, won in played if a != b)
    assert {(a, b): counts[rows.index(a)][cols.index(b)][0] for a, b in wins} == wins


FORMS = {
    "CRLF": LOG.replace("\n", "\r\n"),
    "CR": LOG.replace("\n", "\r"),
    "empty lines": LOG.replace("\n", "\r\r\n"),
    "BOM and no last newline": "\ufeff" + LOG.strip(),
    "Ctrl-Z": LOG + "\x1a",
    "tabs": LOG.replace(",", "\t"),
    "declared": "sep=;\n" + LOG.replace(",", ";"),
    "spaces": LOG.replace(",", ", "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "empty columns": "".join(f",{line},,\n" for line in LINES),
    "title": "Season 3\n\n" + LOG,
    "cp1252": LOG.encode("cp1252"),
    "UTF-16": LOG.encode("utf-16"),
    "gzip": gzip.compress(LOG.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_way_of_saving_it(both_ways, file, form):
    assert both_ways(file(FORMS[form]))[3] == eh.read_game(file(LOG)).counts.tolist()


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["1.0,Otter,Lynx", "", ",,,,,,,", GAME[:15]], "without a result: lines 101 and 104"),
        (["1.0,,,,1,2,3,4", "1.0,,Lynx,Lynx,1,2,3,4"], "only one name: line 102"),
        ([HEADER, GAME, "\ufeff" + HEADER], "header again: lines 101 and 103"),
        (['"a' + "\n" * 1500 + '",Otter,Lynx,Lynx', "1.0,Otter,Lynx"], "result: line 1602"),
        ([GAME.replace("Otter", '" otter" ')], "' otter' with 'Otter'"),
        ([GAME + ",a remark"], "Read 4 strategies"),
        ([GAME + ",7"], "Line 101 has a number under no heading"),
        ([GAME.replace("Lynx,Otter", "Lynx,Heron")], "winner on line 101 is 'Heron'"),
        ([GAME.replace("Lynx", '"Ly"nx')], "Line 101 is not CSV"),
        ([GAME.replace("Lynx", '"Lynx')], "Line 101 is not CSV"),
        ([GAME.replace("Lynx", "Ly\0nx")], "NUL"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_odd_lines_beyond_the_sample(both_ways, file, lines, said):
    found = both_ways(file(with_lines(*lines)))
    assert said in (found if isinstance(found, str) else " ".join(found[-1]))


def test_an_encoding_that_only_a_late_line_shows(both_ways, file):
    log = LOG.replace("Æsir", "Asir") + GAME.replace("Lynx", "Éclair à la crème")
    assert len(both_ways(file(log.encode("cp1252")), gaps="even")[0]) == 5


@pytest.mark.parametrize("container", ["csv", "parquet", "frame"])
@pytest.mark.parametrize(
    "options",
    [{"where": ["patch=1.1", "p1_elo>=1450"]}, {"ratings": "p1_elo,p2_elo", "players": "7,8"}],
    ids=["where", "skill"],
)
def test_options_in_each_container(both_ways, file, container, options):
    source = file(with_lines("1.1,Otter,Lynx,,1500,,1,2"))
    if container != "csv":
        source = pd.read_csv(source, dtype={"p1": "category"})
    if container == "parquet":
        source = file(source.to_parquet(row_group_size=15))
    notes = " ".join(both_ways(source, **options)[-1])
    assert "without a result: line 101" in notes
    assert ("Kept" if "where" in options else "Fitted") in notes


def test_standard_input(both_ways, file, monkeypatch):
    expected = both_ways(file(LOG))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    monkeypatch.delattr(games, "load")
    assert outcome("-", {}) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (FORMS["gzip"][:-50], {}, "cut short"),
        (LOG, {"sheet": 1}, "no sheets"),
        (LOG, {"encoding": "ascii"}, "not text in ascii"),
    ],
    ids=["gzip", "sheet", "encoding"],
)
def test_faults_of_the_container(both_ways, file, content, options, message):
    assert message in both_ways(file(content), is_large=False, **options)


def test_a_small_log_needs_no_pyarrow(file, monkeypatch):
    monkeypatch.setitem(sys.modules, blocks.__name__, None)
    assert eh.read_game(file(LOG * 8)).counts.any()
