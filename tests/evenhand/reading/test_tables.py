"""Several tables on one sheet, and ranges."""

import re
from pathlib import Path

import pytest

import evenhand as eh

TWO_TABLES = Path(__file__).parents[2] / "data" / "failing" / "two_tables.xlsx"
CHART = ",A,B,C; A,5,6,2; B,4,5,7; C,8,3,5"
CELLS = [[5, 6, 2], [4, 5, 7], [8, 3, 5]]


def test_the_ranges_are_listed():
    with pytest.raises(eh.InputError, match='at A1:D4, F1:G4 and A7:D10.*range="A1:D4"'):
        eh.read_game(TWO_TABLES)
    assert eh.nash(eh.read_game(TWO_TABLES, range="A1:D4")).value == pytest.approx(5)
    assert eh.read_game(TWO_TABLES, range="$a$7:d10").payoffs[0].tolist() == [5, 6.3, 3.7]


@pytest.mark.parametrize(
    "text",
    [
        f"Before; {CHART}; ; After; ,A,B,C; A,5,5,5; B,5,5,5; C,5,5,5",
        f"{CHART}; ; ,X,Y; D,1,2; E,3,4",
        ",A,B,C,,,X,Y; A,5,6,2,,D,1,2; B,4,5,7,,E,3,4; C,8,3,5",
        ",A,B,C,,winner,loser; A,5,6,2,,A,B; B,4,5,7,,B,C; C,8,3,5,,C,A; ,,,,,A,B",
        ",1,2,3; 1,5,6,2; 2,4,5,7; 3,8,3,5; ; ,1,2; 1,5,6; 2,4,5",
    ],
)
def test_the_advised_range_gives_the_first_chart(read, text):
    with pytest.raises(eh.InputError, match="2 tables") as refusal:
        read(text)
    area = re.search('range="(.+)"', str(refusal.value))[1]
    assert read(text, range=area).payoffs.tolist() == CELLS


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,C,,Mix,Share; A,5,6,2,,A,0.4; B,4,5,7,,B,0.4; C,8,3,5,,C,0.2",
        ",X,Y,Z,,Mix,Share; A,5,6,2,,A,0.4; B,4,5,7,,B,0.4; C,8,3,5,,C,0.2",
        f"{CHART}; ; Deck,Share; A,0.4; B,0.6",
    ],
)
def test_a_list_beside_the_chart_is_skipped(read, text):
    game = read(text)
    assert game.payoffs.tolist() == CELLS
    assert "Skipped the list at" in game.notes[1]


@pytest.mark.parametrize(
    "text",
    [
        ",X,Y; A,1,2; B,3,4; ; ,X,Y; C,5,6; D,7,9",
        ",A,B,,,C,D; A,5,6,,A,2,1; B,4,5,,B,7,1; C,8,3,,C,5,1; D,9,9,,D,9,5",
        "row,col,value; A,B,6; A,C,2; A,D,4; ; row,col,value; B,C,7; B,D,6; C,D,3",
    ],
)
def test_one_table_in_parts(read, text):
    assert len(read(text).rows) == 4


@pytest.mark.parametrize(
    ("area", "message"), [("A1", "not a range"), ("D4:A1", "not a range"), ("H1:K9", "is empty")]
)
def test_bad_ranges(read, area, message):
    with pytest.raises(eh.InputError, match=message):
        read(CHART, range=area)
