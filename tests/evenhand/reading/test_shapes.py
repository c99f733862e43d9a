import pytest

import evenhand as eh

NAMES = ("Ax", "Bow", "Club")
CELLS = [[5, 6, 2], [4, 5, 7], [8, 3, 5]]
BODY = "Ax,5,6,2; Bow,4,5,7; Club,8,3,5"
CHART = f",Ax,Bow,Club; {BODY}"


def by_name(game):
    return [[game.payoffs[game.rows.index(r), game.cols.index(c)] for c in NAMES] for r in NAMES]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CHART, "Read 3 strategies, symmetric, win rates from 0 to 10."),
        (BODY, "no header"),
        ("Ax,Bow,Club; 5,6,2; 4,5,7; 8,3,5", "no row names"),
        (f"Our chart; Season,9; ; ,Opponent; {CHART}; ; Key:,6 is good; Updated,2024", "Skipped"),
        (f"Chart, by me, for you, in May; {CHART}", "Skipped line 1"),
        (f"Our chart; {BODY}; Made by us", "Skipped lines 1"),
        (",,,Ax,,Bow,Club; ; ,Ax,,5,,6,2; ,Bow,,4,,5,7; ,,,; ,Club,,8,,3,5; ,,,,,,,,.", "Skipped"),
        (",Ax,Bow,Club; Top tier; Ax,5,6,2; Low tier; Bow,4,5,7; Club,8,3,5", "'Top tier'"),
        (f"{CHART}; Average,5.67,4.67,4.67", "the row 'Average'"),
        (f"{CHART}; Legend,6,favoured", "'Legend'"),
        (",Ax,Bow,Club,Key; Ax,5,6,2,6 is good; Bow,4,5,7; Club,8,3,5", "'Key'"),
        (",Ax,Bow,Club,Win %; Ax,5,6,2,43%; Bow,4,5,7,53%; Club,8,3,5,53%", "'Win %'"),
        (",Ax,Bow,Club; Ax,X,6,2; Bow,X,X,7; Club,X,X,X", "Completed 3 cells"),
        ("deck,vs,Win %,games; Ax,Bow,6,20; Ax,Club,2,20; Bow,Club,7,20", "'games'"),
        (f"```csv; {CHART}; ```", "symmetric"),
        (f"{CHART}; Gesamt,17,14,14", "the row 'Gesamt'"),
        (f"{CHART}; ,17,14,14", "the last row"),
        (
            ",Ax,Bow,Club,Total; Ax,-,6,2,8; Bow,4,-,7,11; Club,8,3,-,11; Total,12,9,9,30",
            "the row 'Total' and the column 'Total'",
        ),
        ("Rank,,Ax,Bow,Club,Tier; 1,Ax,5,6,2,S; 2,Bow,4,5,7,A; 3,Club,8,3,5,A", "'Tier'"),
        (",name,Ax,Bow,Club; 0,Ax,5,6,2; 1,Bow,4,5,7; 2,Club,8,3,5", "without a heading"),
        ("Ax,Bow,Club,name; 5,6,2,Ax; 4,5,7,Bow; 8,3,5,Club", "symmetric"),
        (",Club,Ax,Bow; Ax,2,5,6; Bow,7,4,5; Club,5,8,3", "symmetric"),
        (f",A,BW,CLB; {BODY}", "BW as Bow"),
        (",CL,A,BW; Ax,2,,6; Bow,7,4,; Club,,8,3", "CL as Club"),
        (f",AX,bow, Cl ub; {BODY}", "'bow' with 'Bow'"),
        (",Ax,Bow,Club; Ax,,6,2; Bow,,,7; Club", "Completed 3 cells"),
        (",Ax,Bow,Club; Ax,5; Bow,4,5; Club,8,3,5", "Completed 3 cells"),
        (",A,B,C; Ax; Bow,4; Club,8,3", "Completed 3 cells"),
        ("Our chart; ,Bow,Ax,Club; Ax,6,,2; Bow,,,7; Club; Made by us", "Completed 3 cells"),
        (",Bow,Club; Ax,6,2; Bow,,7", "Completed 3 cells"),
        (",Ax,Bow; Bow,4; Club,8,3", "Completed 3 cells"),
        ("Ax,-; Bow,4,-; Club,8,3,-", "Completed 3 cells"),
        ("row,column,value; Ax,Bow,6; Ax,Club,2; Bow,Club,7", "one line a matchup"),
        ("Ax\tBow\t6,0-4,0; Ax\tClub\t2,0-8,0; Bow\tClub\t7,0-3,0", "ratios"),
        ("Ax,Bow,6; Club,Ax,8; Bow,Club,7", "one line a matchup"),
        ("My list; wer,gegen,Wert; Ax,Bow,6; Ax,Club,2; Bow,Club,7; Ax,Bow,6", "repeated"),
        ("Score,Opponent,Hero,By; 6,Bow,Ax,me; 2,Club,Ax,me; 7,Club,Bow,me; 15,,Total", "'By'"),
    ],
)
def test_shapes(read, text, note):
    game = read(text)
    assert by_name(game) == CELLS
    assert len(game.rows) == len(game.cols) == 3
    assert note in " ".join(game.notes)


@pytest.mark.parametrize(
    ("text", "rows", "cols", "cells"),
    [
        ("1,2,3; 4,5,6", ("R1", "R2"), ("C1", "C2", "C3"), [[1, 2, 3], [4, 5, 6]]),
        (",6; 4,", ("S1", "S2"), ("S1", "S2"), [[5, 6], [4, 5]]),
        (",1,2; A,4,5", ("A",), ("1", "2"), [[4, 5]]),
        ("hp,1,2; 1,4,5; 2,6,9", ("1", "2"), ("1", "2"), [[4, 5], [6, 9]]),
        (",1,2; 1,,6; 2,4,", ("1", "2"), ("1", "2"), [[5, 6], [4, 5]]),
        ("unit,NA,2B; NA,1,1/4; 2B,4,1", ("NA", "2B"), ("NA", "2B"), [[1, 0.25], [4, 1]]),
        ("unit,P,Q; NA,1,2; X,4,3", ("NA", "X"), ("P", "Q"), [[1, 2], [4, 3]]),
        (",NA,X; NA,1,2; X,4,3", ("NA", "X"), ("NA", "X"), [[1, 2], [4, 3]]),
        (",2B,76,21; 2B,1,2,3", ("2B",), ("2B", "76", "21"), [[1, 2, 3]]),
        ("x,A,7,8; A,1,2,3; 7,4,5,6", ("A", "7"), ("A", "7", "8"), [[1, 2, 3], [4, 5, 6]]),
        (",春麗,Рю; 春麗,5,6; Рю,4,5", ("春麗", "Рю"), ("春麗", "Рю"), [[5, 6], [4, 5]]),
        (",B,A; A,6,5; B,5,4", ("A", "B"), ("B", "A"), [[6, 5], [5, 4]]),
        (",T1,T2; S1,3,1; S2,5,3", ("S1", "S2"), ("T1", "T2"), [[3, 1], [5, 3]]),
        (",Mean,B; Mean,1,7; B,2,3", ("Mean", "B"), ("Mean", "B"), [[1, 7], [2, 3]]),
        ("a,b,c; A,X,1; A,Y,2; B,X,3; B,Y,4", ("A", "B"), ("X", "Y"), [[1, 2], [3, 4]]),
        ("row,col,value; 0,0,1; 0,1,2", ("0",), ("0", "1"), [[1, 2]]),
        ("p,q,r; 1,1,1; 1,2,2; 2,1,3; 2,2,4", ("1", "2"), ("1", "2"), [[1, 2], [3, 4]]),
    ],
)
def test_names(read, text, rows, cols, cells):
    game = read(text)
    assert (game.rows, game.cols, game.payoffs.tolist()) == (rows, cols, cells)


@pytest.mark.parametrize(
    ("text", "message", "options", "cells"),
    [
        ("A,1,2,3; B,4,5,6", "first line holds", {"names": "rows"}, [[1, 2, 3], [4, 5, 6]]),
        ("level,1,2; A,4,5; B,6,9", 'names="both"', {"names": "both"}, [[4, 5], [6, 9]]),
        ("level,Y; 1,4; 2,6", "first column holds", {"names": "both"}, [[4], [6]]),
        ("1,1,1; 1,2,2; 2,1,3; 2,2,4", "layout=", {"layout": "long"}, [[1, 2], [3, 4]]),
        ("a,b,c,d; A,X,1,3; A,Y,2,4", "columns=", {"columns": ["a", "b", "d"]}, [[3, 4]]),
        ("A,X,1,3; A,Y,2,4", "columns=", {"columns": [2, 1, 3]}, [[1], [2]]),
        (",A,Sum; A,1,7; Sum,2,3", "totals=False", {"totals": False}, [[1, 7], [2, 3]]),
        (",A,Sum; A,1,7; Sum,2,3", "totals=True", {"totals": True}, [[1]]),
        (",X,Y; A,,6; B,4,", "'A' against 'X'", {"symmetric": True}, [[5, 6], [4, 5]]),
        (',X; A,"1,250"', "thousands separator", {"decimal": ","}, [[1.25]]),
        (',X; A,"1,250"', "decimal=", {"decimal": "."}, [[1250]]),
        (";X;Y\nA;1.000;2.500", "thousands separator", {"decimal": ","}, [[1000, 2500]]),
        ("0,1,.5; 0,2,.5; 1,2,.5", "layout=", {"layout": "long"}, [[0.5] * 3] * 3),
        (":X:Y; A:1:2", "separator=", {"separator": ":"}, [[1, 2]]),
        (",X,Y; A,55%,45", "out_of=", {"out_of": 100}, [[pytest.approx(55), 45]]),
        (",A,B; A,,2; B", "scale is unclear", {"cells": "signed"}, [[0, 2], [-2, 0]]),
        (",A,B; A,,2; B", "out_of=", {"out_of": 3}, [[1.5, 2], [1, 1.5]]),
        (",A,B; A,1,4; B,,1", "strength ratios", {"symmetric": True}, [[1, 4], [0.25, 1]]),
    ],
)
def test_an_option_settles_what_is_ambiguous(read, text, message, options, cells):
    with pytest.raises(eh.InputError, match=message):
        read(text)
    assert read(text, **options).payoffs.tolist() == cells


def test_transposing(read):
    game = read(",X,Y; A,1,2", transpose=True)
    assert (game.rows, game.payoffs.tolist()) == (("X", "Y"), [[1], [2]])


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(x, 0.55) for x in ("0.55", ".55", "55%", "55 %", "5.5e-1", "11/20", '"0,55"')],
        *[(x, 0.5) for x in ("1/2", "½", "½×", "0.5x", "\uff10.\uff15")],
        *[(x, 2) for x in ("2x", "x2", "2×", "+2", "'2")],
        *[(x, 1234.5) for x in ('"1,234.5"', '"1.234,5"', "1 234.5")],
        ("1½", 1.5),
        ("−1", -1),
        ("55.1%", 0.551),
    ],
)
def test_numbers(read, cell, number):
    assert read(f",X,Y; A,{cell},1").payoffs.tolist() == [[number, 1]]


@pytest.mark.parametrize("mark", ["", "-", "_", "—", "mirror", "X", "n/a", "5-5"])
def test_ratios_with_any_diagonal(read, mark):
    game = read(f",A,B; A,{mark},6.5-3.5; B,3.5 – 6.5,{mark}")
    assert (game.payoffs.tolist(), game.out_of, game.counts) == ([[5, 6.5], [3.5, 5]], 10, None)


@pytest.mark.parametrize("date", ["4-Jun", "Jun-04", "2024-06-04", "6/4/2024", "04.06.24", "45447"])
def test_dates_are_named(read, date):
    with pytest.raises(eh.InputError, match=f"is the date '{date}'.*6-4"):
        read(f",A,B; A,5-5,{date}; B,4-6,5-5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B; A,1,two; B,1,1", r"chart.csv: The cell in row A, column B \(line 2\) is 'two'"),
        *[
            (f",A,B; A,1,{x}; B,1,3", "row A, column B")
            for x in ("1/0", "1e999", "1_0", "2²", "=1")
        ],
        (",A,B; A,1,2; B,good,bad", "'good'"),
        (",A,B; A,good,bad; B,1,2", "'good'"),
        (",X,Y; A,1,#REF!; B,2,#REF!", "'#REF!'"),
        (",A,B; A,-,6-4; B,4,-", "other cells are scores"),
        (",A,A; A,1,2; B,1,1", "More than one column is called 'A'"),
        (",A,B; A,1,2; a,1,1", "More than one row is called 'A', apart from case"),
        (",A,B; A,1,2; ,1,1", "Line 3 has cells but no name"),
        (",Ax,Bow,Club; Ax,,6,2; Bow,.5,4,,7; Club,8,3,", r"Bow's row \(line 3\).*shifted"),
        (",Ax,Bow,Club; Ax,mirror,6,2; Bow,mirror,7; Club,8,3,mirror", "marks a mirror match"),
        (",Ax,Bow,Club; Ax,5,6,2; Bow,4,5,7", "'Club' has no row"),
        (",Ax,Bow,Club,Elo; Ax,5,6,2,9; Bow,4,5,7,9; Club,8,3,5,1", "'Elo' has no row"),
        (f",Ax,Bow,Klub; {BODY}", "'Club' against 'Klub'"),
        (",Y,Z; A,1,2; B,55 pts", "'55 pts'"),
        ("A,0,5,0,6; B,0,4,0,5", "first line holds numbers"),
        (",A,B,C; A,,30,12; B,11,,20; C,5,22,", 'cells="wins"'),
        ("deck,vs,win,games; A,B,0.6,10", "'0.6' for a number of games"),
        (",A,B", "no table of numbers"),
        ("row,col,value; A,B,6; A,B,7", "A–B has different values on lines 2 and 3"),
        ("row,col,value; A,B,6; A,,7", "Line 3 lacks a name"),
        ("row,col,value; A,B,6,5; A,C,7", "Line 2 has a number under no heading"),
    ],
)
def test_bad_charts(read, text, message):
    with pytest.raises(eh.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gaps": "fill"}, "Choose 'even', 'estimate' or 'drop'"),
        ({"prior": -1}, "0 or more"),
        ({"prior": 1}, "need counts"),
        ({"cells": "counts"}, 'cells="wins"'),
        ({"encoding": "klingon"}, "unknown"),
        ({"separator": "ab"}, "one character"),
        ({"sheet": "A"}, "no sheets"),
        ({"rename": {"Axe": "B"}}, "Did you mean 'Ax'"),
        ({"columns": ["a", "b"]}, "No line has the headings"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(eh.InputError, match=message):
        read(CHART, **options)


def test_counts_in_which_no_name_recurs(read):
    assert read("a,b,won,lost; A,B,3,1").counts[0, 0].tolist() == [3, 1, 0]
