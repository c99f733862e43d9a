"""Whose figures a long table holds, and how many games a log has."""

import pytest

import evenhand as eh

OURS = "A,B,0.6; A,C,0.2; B,C,0.7"
THEIRS = "B,A,0.6; C,A,0.2; C,B,0.7"


def cells(game, table):
    return [table[game.rows.index(a), game.cols.index(b)].tolist() for a, b in ("AB", "AC", "BC")]


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("opponent_archetype,archetype,win_rate", THEIRS),
        ("opponent's deck,my deck,win rate", THEIRS),
        ("Enemy champion,Champion,WR", THEIRS),
        ("class faced,my class,edge", THEIRS),
        ("Gegner,Held,Quote", THEIRS),
        ("p1,p2,p2_win_rate", THEIRS),
        ("Player A,Player B,B win %", THEIRS),
        ("white,black,black score", THEIRS),
        ("hero,opponent,loss rate", THEIRS),
        ("hero,opponent,chance of losing", THEIRS),
        ("hero,opponent,opponent's win rate", THEIRS),
        ("p1,p2,p2 vs p1", THEIRS),
        ("hero,opponent,L%", THEIRS),
        ("defense,attack,rate", THEIRS),
        ("p1,p2,p1_win_rate", OURS),
        ("p1,p2,p2_loss_rate", OURS),
        ("opponent,hero,loss %", OURS),
        ("hero,opponent,win rate vs opponent", OURS),
        ("hero,opponent,vs opponent win rate", OURS),
        ("hero,opponent,win/loss", OURS),
    ],
)
def test_a_figure_goes_to_the_side_that_its_heading_names(read, header, body):
    game = read(f"{header}; {body}")
    assert cells(game, game.payoffs) == [0.6, 0.2, 0.7]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"p1,p2,p2 rate; {THEIRS}", "'p2' as the rows, 'p1' as their opponents and 'p2 rate' as"),
        (OURS, "column 1 as the rows, column 2 as their opponents and column 3 as"),
        ("loser,winner,map; A,B,Dust", "'winner' as the winners and 'loser' as the losers, and ig"),
    ],
)
def test_a_note_says_which_column_is_what(read, text, note):
    assert note in read(text).notes[1]


@pytest.mark.parametrize(
    "figures",
    ["cost; A,B,3", "p1 score,p2 score; A,B,3,1", "count; A,B,3", "points against; A,B,3"],
)
def test_figures_that_may_be_no_payoffs(read, figures):
    with pytest.raises(eh.InputError, match='columns=|cells="points" or'):
        read(f"p1,p2,{figures}; {figures.split('; ')[1].replace('B', 'C')}")


GAMES = "A,B; A,B; B,A; A,B; A,C; C,B; C,B"
RESULTS = "A,B,{0}; A,B,{0}; B,A,{1}; A,B,{1}; A,C,{0}; B,C,{1}; B,C,{1}"
TALLY = "A,B,2; B,A,1; A,C,1; C,B,2"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"winner,loser,count; {TALLY}; A,B,1", {}),
        (f"winner,loser,wins; {TALLY}; A,B,1", {}),
        (f"winner,loser,n; {TALLY}; A,B,1", {"columns": [1, 2, 3]}),
        (f"x,y,z; {TALLY}; A,B,1", {"cells": "wins"}),
        ("p1,p2,winner,games; A,B,A,3; A,B,B,1; C,A,A,1; B,C,C,2", {}),
        ("p1,p2,result,count; A,B,W,3; A,B,L,1; C,A,L,1; B,C,L,2", {}),
        ("winner,loser,wins,games; A,B,3,4; A,C,1,1; C,B,2,2", {}),
        ("p1,p2,p1_wins,p2_wins; A,B,3,1; A,C,1,0; B,C,0,2", {}),
        ("home,away,away wins,games; A,B,1,4; A,C,0,1; B,C,2,2", {}),
        ("opp_archetype,archetype,wins,losses; B,A,3,1; C,A,1,0; C,B,0,2", {}),
        (f"player,opponent,result; {RESULTS.format(1, 0)}", {}),
        (f"player,opponent,result; {RESULTS.format(1, -1)}", {}),
        (f"player,opponent,outcome; {RESULTS.format('Win', 'Loss')}", {}),
        (f"player,opponent,won; {RESULTS.format('TRUE', 'FALSE')}", {}),
        (f"p1,p2,p2_won; {RESULTS.format(0, 1)}", {}),
        (f"white,black,result; {RESULTS.format('1-0', '0-1')}", {}),
        (f"white,black,result; {RESULTS.format('W', 'L')}", {}),
        (RESULTS.format("W", "L"), {"columns": [1, 2, 3]}),
        (f"row,col,value; {RESULTS.format(1, 0)}", {"cells": "results"}),
        ("p1,p2,result; A,B,A; B,A,A; A,B,A; A,B,B; A,C,A; B,C,C; C,B,C", {}),
        (f"victor,beaten; {GAMES}", {}),
        (f"victor,beaten; {GAMES}", {"columns": [1, 2]}),
        (f"Voittaja,Hävinnyt; {GAMES}", {"columns": [1, 2], "names": "columns"}),
    ],
)
def test_every_game_counts(read, text, options):
    game = read(text, **options)
    assert sorted(game.rows) == ["A", "B", "C"]
    assert cells(game, game.counts) == [[3, 1, 0], [1, 0, 0], [0, 2, 0]]


def test_a_game_with_a_line_for_each_side_counts_once(read):
    text = "player,opponent,result; A,B,1; B,A,0; A,B,1; B,A,0; A,B,0.5; B,A,0.5"
    assert read(text).counts[0, 1].tolist() == [2, 0, 1]
    assert read(text, cells="results").counts[0, 1].tolist() == [4, 0, 2]


def test_matches_played_again_add_up(read):
    assert read("p1,p2,score; A,B,2-1; A,B,2-1").counts.tolist() == [[[4, 2, 0]]]


def test_results_may_be_payoffs(read):
    assert read("row,col,result; A,X,1; A,Y,0").payoffs.tolist() == [[1, 0]]
    assert read("row,col,result; A,B,1; B,A,0", cells="payoffs").payoffs[0, 1] == 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("row,col,value; A,B,1; A,B,1", {}, 'cells="results".*cells="payoffs"'),
        ("p1,p2,result; A,B,2; A,B,2", {}, 'cells="results".*cells="payoffs"'),
        ("p1,p2,result; A,B,W; A,B,Wn", {}, "result on line 3 is 'Wn'"),
        (f"winner,loser,Anzahl; {TALLY}", {}, r'.Anzahl. may be.*columns=\["winner", "loser"\]'),
        ("winner,loser,draws; A,B,0; A,B,2", {}, "Line 3 has both a winner and draws"),
        ("winner,loser,count; A,B,2; B,A,", {}, "Line 3 lacks its number of games"),
        (f"Voittaja,Hävinnyt; {GAMES}", {"columns": [1, 2]}, "Line 1 may be a header.*names="),
        (",A,B; A,,1; B,0,", {"cells": "results"}, "a line for each game"),
    ],
)
def test_unclear_logs(read, text, options, message):
    with pytest.raises(eh.InputError, match=message):
        read(text, **options)
