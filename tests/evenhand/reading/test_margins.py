"""What belongs to a wide chart, and what only stands beside it."""

import pytest

import evenhand as eh

CELLS = [[5, 6, 2], [4, 5, 7], [8, 3, 5]]


@pytest.mark.parametrize(
    ("text", "rows", "cells"),
    [
        ("Level,Melee,Ranged; 1,3,2; 2,1,1; 3,1,1", ("1", "2", "3"), [[3, 2], [1, 1], [1, 1]]),
        ("Gun,L,R; 9,3,-1; 45,0,4; 22,1,1", ("9", "45", "22"), [[3, -1], [0, 4], [1, 1]]),
        ("Gun,L,R; 7.62,3,1; 9,0,4; 5.56,1,1", ("7.62", "9", "5.56"), [[3, 1], [0, 4], [1, 1]]),
        ("Bet,L,R; -1,1,2; 0,0,4; 5,1,1", ("-1", "0", "5"), [[1, 2], [0, 4], [1, 1]]),
        ("Bet,Call; $1,2; $3,4", ("$1", "$3"), [[2], [4]]),
        ("Gun,9,45,22; L,3,0,1; R,-1,4,1", ("L", "R"), [[3, 0, 1], [-1, 4, 1]]),
    ],
)
def test_numbers_that_may_be_names(read, text, rows, cells):
    with pytest.raises(eh.InputError, match='names="both"'):
        read(text)
    game = read(text, names="both")
    assert (game.rows, game.payoffs.tolist()) == (rows, cells)


@pytest.mark.parametrize("text", ["L,R; 3,-1; -2,1", "L,3,-1; R,-2,1"])
def test_a_square_chart_needs_names_on_one_side_only(read, text):
    game = read(text)
    assert (game.rows, game.payoffs.tolist()) == (("L", "R"), [[3, -1], [-2, 1]])


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (",Low,Average,High; A,1,5,2; B,4,0,3", [[1, 5, 2], [4, 0, 3]]),
        (",Low,Average,High; A,1,2,3; B,4,5,6", [[1, 2, 3], [4, 5, 6]]),
        (",X,Y; Low,1,4; Mean,5,0; High,2,3", [[1, 4], [5, 0], [2, 3]]),
        (",L,Average,H; L,5,4,3; Average,6,5,4; H,7,6,5", [[5, 4, 3], [6, 5, 4], [7, 6, 5]]),
        (",Doom,Myst,Total War; A,1,5,2; B,4,0,3", [[1, 5, 2], [4, 0, 3]]),
        (",Min,Mid,Max; A,1,2,3; B,4,5,6", [[1, 2, 3], [4, 5, 6]]),
    ],
)
def test_strategies_named_like_totals(read, text, cells):
    assert read(text).payoffs.tolist() == cells


@pytest.mark.parametrize(
    ("text", "kept", "left"),
    [
        (",Nice,Mean; A,1,5; B,4,0", [[1, 5], [4, 0]], [[1], [4]]),
        (",Mean,Nice; A,1,5; B,4,0", [[1, 5], [4, 0]], [[5], [0]]),
        (",Nice,Mean; A,6-4,3-7; B,5-5,9-1", [[6, 3], [5, 9]], [[6], [5]]),
        (",X,Y,Mean; A,1001,1003,1009", [[1001, 1003, 1009]], [[1001, 1003]]),
        (",Nice,Mean; A,3,3; B,1,1", [[3, 3], [1, 1]], [[3], [1]]),
        (",A,B,Mean; A,1,2,3; B,4,0,3", [[1, 2, 3], [4, 0, 3]], [[1, 2], [4, 0]]),
        (",X,Total,Y; A,1,7,2", [[1, 7, 2]], [[1, 2]]),
        (
            ",X,Y,Z; A,1,5,2; B,4,0,1; Yhteensä,5,5,3",
            [[1, 5, 2], [4, 0, 1], [5, 5, 3]],
            [[1, 5, 2], [4, 0, 1]],
        ),
    ],
)
def test_lines_that_may_be_totals(read, text, kept, left):
    with pytest.raises(eh.InputError, match=r"totals=True.*totals=False"):
        read(text)
    assert read(text, totals=False).payoffs.tolist() == kept
    assert read(text, totals=True).payoffs.tolist() == left


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("Avg. payoff", 3, 2),
        ("Total (all)", 6, 4),
        ("Total (season 9)", 6, 4),
        ("Summe", 6, 4),
        ("合計", 6, 4),
        ("Total damage", 6, 4),
        ("Row min", 1, 0),
    ],
)
def test_totals_by_other_names(read, name, one, other):
    text = f",X,Y,{name}; A,1,5,{one}; B,4,0,{other}"
    assert read(text).payoffs.tolist() == [[1, 5], [4, 0]]
    assert read(f",A,B; X,1,4; Y,5,0; {name},{one},{other}").payoffs.tolist() == [[1, 4], [5, 0]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("A,5,6,2,13; B,4,5,7,16; C,8,3,5,16; Total,17,14,14,45", {}),
        ("A,5,6,2,13; B,4,5,7,16; C,8,3,5,16; Total,17,14,14,", {}),
        ("A,5,6,2; B,4,5,7; C,8,3,5; Total,17,14,14", {}),
        ("A,B,C,Total; 5,6,2,13; 4,5,7,16; 8,3,5,16; 17,14,14,45", {}),
        ("A,5,6,2,13; B,4,5,7,16; C,8,3,5,16", {"names": "rows", "totals": True}),
        ("5,6,2,13; 4,5,7,16; 8,3,5,16; 17,14,14,45", {"totals": True}),
        ("5,6,2,13; 4,5,7,16; 8,3,5,16; 17,14,14,", {"totals": True}),
        ("[[5,6,2],[4,5,7],[8,3,5],[17,14,14]]", {"totals": True}),
        (",A,B,C,Yht; A,5,6,2,13; B,4,5,7,16; C,8,3,5,16; Yht,17,14,14,45", {"totals": True}),
    ],
)
def test_totals_without_names(read, text, options):
    assert read(text, **options).payoffs.tolist() == CELLS


def test_a_nameless_sum_is_kept_with_a_note(read):
    game = read("1,2,3; 4,5,9")
    assert game.payoffs.tolist() == [[1, 2, 3], [4, 5, 9]]
    assert "totals=True" in game.notes[1]


def test_totals_that_are_asked_for_must_be_found(read):
    with pytest.raises(eh.InputError, match="leave out totals=True"):
        read(",X,Y; A,1,5; B,4,0", totals=True)


@pytest.mark.parametrize("cell", ["(1)", "$1", "~2", "inf", "-inf", "∞", "<5", "ca. 3", "win"])
@pytest.mark.parametrize(
    "text",
    [
        ",X,Y; A,1,{0}; B,2,{0}",
        ",X,Y; A,{0},1; B,{0},2",
        ",A,B,C; A,1,3,{0}; B,2,4,{0}",
        ",X,Y; A,1,2; B,{0},",
        ",X,Y; A,1,2; ; B,{0},; C,3,4",
    ],
)
def test_unreadable_payoffs_are_no_remarks(read, text, cell):
    with pytest.raises(eh.InputError, match="Give a finite number"):
        read(text.format(cell))


def test_words_between_payoffs_are_no_remarks(read):
    with pytest.raises(eh.InputError, match="'high'"):
        read(",X,Y,Z; A,1,high,2; B,3,low,4")
    with pytest.raises(eh.InputError, match="'high'"):
        read(",X,Y; A,1,2; B,high,; C,3,5")


def test_a_symmetric_chart_may_have_weighted_averages(read):
    assert read(",A,B,Average; A,5,6,5.9; B,4,5,4.9").payoffs.tolist() == [[5, 6], [4, 5]]


def test_an_empty_column_of_names(read):
    with pytest.raises(eh.InputError, match="'unit', is empty"):
        read("unit,X,Y; ,1,2; ,3,5")


@pytest.mark.parametrize("column", ["Notes,v2,~3", "Why,too slow,nerfed in patch 2", ",good,bad"])
def test_remarks(read, column):
    text = ",X,Y,{}; A,1,5,{}; B,4,0,{}".format(*column.split(","))
    assert read(text).payoffs.tolist() == [[1, 5], [4, 0]]


@pytest.mark.parametrize(
    "text", [",X,Y; A,1,2; B,,; C,3,5", ",X,Y; A,1,2; C,3,5; B,,", ",X,Y; B; A,1,2; C,3,5"]
)
def test_a_name_without_cells_is_a_row_of_gaps(read, text):
    with pytest.raises(eh.InputError, match=r"2 of 6 matchups are missing \(B–X and B–Y\)"):
        read(text)
    assert read(text, gaps="drop").payoffs.tolist() == [[1, 2], [3, 5]]


@pytest.mark.parametrize("footer", ["; Draft,,", "Source: me,,", "Higher is better,,", "* rough"])
def test_a_footer_is_no_row(read, footer):
    assert read(f",X,Y; A,1,2; C,3,5; {footer}").rows == ("A", "C")
