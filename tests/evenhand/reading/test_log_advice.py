"""Following what an error advises gives the right reading, and no option is ignored."""

import pytest

import evenhand as eh
from evenhand.problems.options import option

PAIRS = ("AB", "AC", "BC")
RIGHT = [[3, 1, 0], [1, 0, 0], [0, 2, 0]]  # Each pair's games won, lost and drawn.
RESULTS = "A,B,{0}; A,B,{0}; B,A,{1}; A,B,{1}; A,C,{0}; B,C,{1}; B,C,{1}"
WINNERS = "A,B; A,B; B,A; A,B; A,C; C,B; C,B"
RECORDS = "A,B,3,1; A,C,1,0; B,C,0,2"


def counts(game):
    return [game.counts[game.rows.index(a), game.cols.index(b)].tolist() for a, b in PAIRS]


def spelled(keyword, value):
    is_list = isinstance(value, list)
    return f"{keyword}={value}".replace("'", '"') if is_list else option(keyword, value)


@pytest.mark.parametrize(
    ("text", "given", "advised"),
    [
        (f"p1,p2,winner; {RESULTS.format(1, 0)}", {}, {"cells": "results"}),
        (f"p1,p2,winner; {RESULTS.format(0, 1)}", {}, {"cells": "sides"}),
        (f"p1,p2,result; {RESULTS.format(2, 0)}", {}, {"cells": "results"}),
        (f"p1,p2,result; {RESULTS.format(3, 0)}", {}, {"cells": "results"}),
        (f"p1,p2,value; {RESULTS.format(1, 0)}", {}, {"cells": "results"}),
        (f"p1,p2,label; {RESULTS.format(1, 2)}", {}, {"cells": "sides"}),
        ("deck,opp,won,lost; A,B,2,0; B,A,1,1; A,C,1,0; B,C,0,2", {}, {"cells": "results"}),
        ("deck,opp,won,lost; A,B,4,1; B,A,1,2; A,C,1,0; B,C,0,2", {}, {"average": True}),
        (f"deck,opp,won,lost; {RECORDS}; A,Total,4,1; B,Total,0,2", {}, {"totals": True}),
        (f"Voittaja,Hävinnyt; {WINNERS}", {"columns": [1, 2]}, {"names": "columns"}),
        (f"X,Y; {WINNERS}", {"columns": [1, 2], "gaps": "even"}, {"names": "none"}),
        (
            "winner,loser,x,y,games; A,B,1,3,4; A,C,0,1,1; C,B,0,2,2",
            {},
            {"columns": ["winner", "loser", "y", "x"]},
        ),
        (
            "p1,p2,won,lost,games; A,B,3,1,5; A,C,1,0,1; B,C,0,2,2",
            {},
            {"columns": ["p1", "p2", "won", "lost"]},
        ),
        (
            "p1,p2,score,games; A,B,3-1,5; A,C,1-0,1; B,C,0-2,2",
            {},
            {"columns": ["p1", "p2", "score"], "cells": "counts"},
        ),
        (
            f"p1,p2,result,wins,losses; {RESULTS.format('W,9,4', 'L,9,5')}",
            {},
            {"columns": ["p1", "p2", "result"]},
        ),
        (
            "p1,p2,won,lost,winner; A,B,3,1,B; A,C,1,0,A; B,C,0,2,C",
            {},
            {"columns": ["p1", "p2", "won", "lost"]},
        ),
    ],
)
def test_an_option_that_is_advised(read, text, given, advised):
    with pytest.raises(eh.InputError) as refused:
        read(text, **given)
    for keyword, value in advised.items():
        assert spelled(keyword, value) in str(refused.value)
    assert counts(read(text, **given, **advised)) == RIGHT


@pytest.mark.parametrize(
    ("text", "advice", "followed", "options"),
    [
        ("winner,loser,z; A,B,3; B,A,1; A,C,1; C,B,2", "call it count", "winner,loser,count", {}),
        (f"x,y,u,v; {RECORDS}; A,A,0,0", "ROW, COLUMN, WON, LOST", None, {"columns": "x,y,u,v"}),
        (
            f"a,b,z,winner; {RESULTS.format('W,7', 'L,7')}",
            "another col",
            None,
            {"columns": "a,b,z"},
        ),
    ],
)
def test_advice_in_words(read, text, advice, followed, options):
    with pytest.raises(eh.InputError, match=advice):
        read(text)
    header, body = text.split("; ", 1)
    assert counts(read(f"{followed or header}; {body}", **options)) == RIGHT


@pytest.mark.parametrize(
    ("text", "advice", "options", "payoff"),
    [
        ("a,b,value; A,B,1; A,B,1; B,A,0", 'cells="payoffs"', {"cells": "payoffs"}, 1),
        ("v,row,col,value; x,A,B,0.6; y,A,B,0.7", "where=", {"where": {"v": "y"}}, 0.7),
        ("a,b,won,lost; A,B,60%,40%", "ROW, COLUMN, VALUE", {"columns": "a,b,won"}, 0.6),
        ("a,b,value; A,X,1; A,Mean,2", "totals=False", {"totals": False}, 1),
        ('a,b,value; A,X,"1,250"', 'decimal=","', {"decimal": ","}, 1.25),
        ("0,0,0.5; 0,1,0.25; 1,0,2; 1,1,3", 'layout="long"', {"layout": "long"}, 0.5),
        ("winner,loser,z; A,B,30; B,A,9", '"winner", "loser"', {"columns": "winner,loser"}, 0.5),
    ],
)
def test_advice_on_payoffs(read, text, advice, options, payoff):
    with pytest.raises(eh.InputError, match=advice):
        read(text)
    game = read(text, **options)
    assert game.payoffs[0, int(game.rows[0] == game.cols[0] == "A")] == payoff


def test_a_line_for_each_player_needs_the_opponent_or_the_match(read):
    lines = ["1,Ann,A,1", "1,Bo,B,0", "2,Ann,B,1", "2,Bo,A,0", "3,Ann,A,1", "3,Bo,B,0"]
    with pytest.raises(eh.InputError, match="Add a column called 'opponent hero'"):
        read("; ".join(["day,player,hero,win", *lines]))
    joined = read("; ".join(["game,player,hero,win", *lines]))
    assert joined.counts[0, 1].tolist() == [2, 1, 0]
    mended = (f"{line},{'B' if 'A,' in line else 'A'}" for line in lines)
    game = read("; ".join(["game,player,hero,win,opponent hero", *mended]))
    assert game.counts[0, 1].tolist() == [2, 1, 0]


def test_a_missing_line_does_not_double_a_log_of_both_sides(read):
    games = [(a, b, k % 3 > 0) for a, b in PAIRS for k in range(12)]
    lines = [f"{a},{b},{won}; {b},{a},{not won}" for a, b, won in games]
    text = "; ".join(["hero,opponent,won", *lines, "A,B,True"])
    with pytest.raises(eh.InputError, match=r"A–B is 9-4 .* B–A is 4-8 .*average=True"):
        read(text)
    assert counts(read(text, average=True)) == [[8.5, 4, 0], [8, 4, 0], [8, 4, 0]]


def test_a_log_of_ids_stays_one_under_names_columns(read):
    game = read("first_id,second_id,winner; 11,12,11; 12,11,11; 11,12,12", names="columns")
    assert game.counts[0, 1].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("text", "options", "idle"),
    [
        (f"winner,loser; {WINNERS}", {"symmetric": False}, "symmetric=False"),
        (f"winner,loser,wins,losses; {RECORDS}", {"symmetric": False}, "symmetric=False"),
        (f"winner,loser; {WINNERS}", {"cells": "sides"}, "cells="),
        (f"winner,loser; {WINNERS}", {"cells": "ratios"}, "cells="),
        (f"winner,loser; {WINNERS}", {"layout": "long", "names": "rows"}, "names="),
        (f"winner,loser; {WINNERS}", {"columns": "winner,loser", "names": "none"}, "names="),
        (f"winner,loser; {WINNERS}", {"columns": "1,2", "layout": "wide"}, "columns="),
        ("a,b,score; A,B,6-4", {"cells": "sides"}, "cells="),
        ("a,b,value,x,y; A,B,0.6,1,2", {"ratings": "x,y"}, "ratings="),
        ("a,b,winner,x,y; A,B,A,1,2", {"ratings": "x,y", "transpose": True}, "transpose=True"),
        (",A,B; A,5,6; B,4,5", {"where": ["A=5"]}, "where="),
    ],
)
def test_an_option_that_cannot_apply_is_refused(read, text, options, idle):
    with pytest.raises(eh.InputError, match=f"Leave out {idle}"):
        read(text, **options)
