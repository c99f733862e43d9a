"""Made-up games in the forms that sports results, trackers and ladders export."""

import json

import numpy as np
import pytest

import evenhand as eh
from evenhand.reading.large.find import LARGE_BYTES

# Each game's sides and points.
GAMES = [
    ("Ax", "Bow", 3, 1),
    ("Ax", "Bow", 2, 0),
    ("Bow", "Ax", 1, 4),
    ("Ax", "Bow", 0, 1),
    ("Ax", "Club", 2, 2),
    ("Club", "Ax", 0, 1),
    ("Bow", "Club", 0, 5),
    ("Club", "Bow", 2, 1),
]
BY_GAMES = [[3, 1, 0], [1, 0, 1], [0, 2, 0]]
BY_POINTS = [[9, 3, 0], [3, 2, 0], [1, 7, 0]]


def lines(form, outcomes=("", "", "")):
    """`outcomes` are what {o} is in a win, a loss and a draw."""
    return [
        form.replace("{o}", outcomes[2 if x == y else x < y]).format(a=a, b=b, x=x, y=y, k=k)
        for k, (a, b, x, y) in enumerate(GAMES, 1)
    ]


def log(header, *form):
    return "\n".join([header, *lines(*form)])


def counts(game):
    pairs = (("Ax", "Bow"), ("Ax", "Club"), ("Bow", "Club"))
    return [game.counts[game.rows.index(a), game.cols.index(b)].tolist() for a, b in pairs]


@pytest.mark.parametrize(
    ("header", "form", "outcomes"),
    [
        ("home_team,away_team,home_score,away_score", "{a},{b},{x},{y}", "   "),
        ("away_team,away_goals,home_team,home_goals", "{b},{y},{a},{x}", "   "),
        ("team,opponent,score,opponent score", "{a},{b},{x},{y}", "   "),
        ("Entrant 1 Hero,Entrant 2 Hero,Entrant 1 Score,Entrant 2 Score", "{a},{b},{x},{y}", "   "),
        ("home_team,away_team,home_shots,away_shots,FTR", "{a},{b},{x},{y},{o}", "HAD"),
        ("home,visitor,result", "{a},{b},{o}", "HAD"),
        ("p1_chara,p2_chara,winner", "{a},{b},{o}", "123"),
        ("p1,p2,winner", "{a},{b},{o}", ("1", "2", "-1")),
        ("deck1,deck2,loser", "{a},{b},{o}", ("{b}", "{a}", "draw")),
        ("deck1,deck2,loser", "{a},{b},{o}", ("2", "1", "draw")),
        ("Links,Rechts,Verlierer", "{a},{b},{o}", ("{b}", "{a}", "draw")),
        ("N,White,Black,Result", "{k},{a},{b},{o}", ("1-0", "0-1", "1/2-1/2")),
        ("p1,p2,winner,played", "{a},{b},{o},17670000{x}{y}", "120"),
        ("p1,p2,winner,played", "{a},{b},{o},2026-03-0{k}", "120"),
        ("Deck,Class,Opponent Class,Opponent Name,W/L", "mine,{a},{b},u{k},{o}", "WLD"),
        ("team,opponent,result", "{a},{b},{o} {x}-{y}", "WLD"),
        ("opponent deck,my deck,winner", "{b},{a},{o}", ("Me", "Opponent", "Draw")),
        ("team1,team2,result,winner", "{a},{b},runs,{o}", ("{a}", "{b}", "tie")),
        ("winner,loser,method", "{o}", ("{a},{b},KO", "{b},{a},KO", "{a},{b},Draw")),
        ("R_fighter,B_fighter,Winner,referee", "{a},{b},{o},u{k}", ("Red", "Blue", "Draw")),
    ],
)
def test_a_log_is_read_without_options(read, header, form, outcomes):
    assert counts(read(log(header, form, outcomes))) == BY_GAMES


@pytest.mark.parametrize(
    ("header", "form", "advised", "expected"),
    [
        ("home,score,away", "{a},{x}-{y},{b}", "points", BY_GAMES),
        ("p1,p2,p1_score,p2_score", "{a},{b},{x},{y}", "counts", BY_POINTS),
    ],
)
def test_a_note_says_how_scores_were_taken(read, header, form, advised, expected):
    text = log(header, form)
    assert any(f'cells="{advised}"' in note for note in read(text).notes)
    assert counts(read(text, cells=advised)) == expected


def test_points_under_any_headings(read):
    text = log("team,foe,GF,GA", "{a},{b},{x},{y}")
    with pytest.raises(eh.InputError, match='cells="points"'):
        read(text)
    assert counts(read(text, columns="team,foe,GF,GA", cells="points")) == BY_GAMES


def test_a_game_without_points_is_named(read):
    game = read(log("home,away,home_score,away_score", "{a},{b},{x},{y}") + "\nAx,Bow,,")
    assert counts(game) == BY_GAMES
    assert "Skipped 1 line without a result: line 10." in game.notes


def test_points_in_a_large_log(read):
    body = "\n".join(lines("{a},{b},{x},{y}")) + "\n"
    times = 1 + LARGE_BYTES // len(body)
    game = read("home,away,home_score,away_score\n" + body * times)
    assert counts(game) == (times * np.array(BY_GAMES)).tolist()


@pytest.mark.parametrize("sides", ["away,home", "red,blue", "b,a", "dire,radiant"])
def test_a_figure_is_that_of_the_side_listed_first(read, sides):
    assert counts(read(log(f"{sides},score", "{a},{b},{x}-{y}"))) == BY_POINTS
    game = read(f"{sides},winrate\nA,B,0.6\nB,C,0.7\nA,C,0.2\n")
    assert (game.rows, game.payoffs[0].tolist()) == (("A", "B", "C"), [0.5, 0.6, 0.2])


def test_names_under_an_unknown_heading_are_not_taken_as_winners(read):
    text = log("deck1,deck2,starter", "{a},{b},{o}", ("{a}", "{b}", "draw"))
    with pytest.raises(eh.InputError, match="may be the winners or the losers"):
        read(text)
    assert counts(read(text, columns="deck1,deck2,starter")) == BY_GAMES


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (log("p1,p2,p3,winner", "{a},{b},Dart,{o}", "123"), {}, "is '3'"),
        (log("p1,p2,winner", "{a},{b},{o}", "132"), {}, "is '3'"),
        (log("p1,p2,winner", "{a},{b},{o}", "120"), {"cells": "points"}, "Leave out cells"),
        (log("p1,p2,p1_score,p2_score", "{a},{b},{x},{y}") + "\nAx,Bow,DQ,0", {}, "10 has 'DQ'"),
        (",Ax,Bow; Ax,,6-4; Bow,4-6,", {"cells": "points"}, "a line for each game"),
        ("id,name,civ,won; 7,u1,Ax,True; 7,u2,Bow,False; 8,u1,Bow,True", {}, "names no opponent"),
        (",Ax,Bow; Ax,,70% (65-75); Bow,,", {}, "with an interval"),
        ('// Saved today\n[{"winner": "Ax", "loser": "Bow"}]', {}, "Line 1 has a comment"),
        ('[{"winner": "Ax",\n/* ? */ "loser": "Bow"}]', {}, "Line 2 has a comment"),
    ],
    ids=range(9),
)
def test_refusals(read, text, options, message):
    with pytest.raises(eh.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    "text",
    [
        ",Ax,Bow,Club; Ax,,3-0-1,1-1-0; Bow,1-0-3,,0-0-2; Club,0-1-1,2-0-0,",
        "W-D-L,Ax,Bow,Club; Ax,,3-0-1,1-1-0; Bow,,,0-0-2; Club,,,",
        "deck,opponent,W-D-L; Ax,Bow,3-0-1; Ax,Club,1-1-0; Bow,Club,0-0-2",
    ],
)
def test_records_with_the_draws_in_the_middle(read, text):
    assert counts(read(text)) == BY_GAMES


@pytest.mark.parametrize("corner", ["Loss rate", "loser \\ winner", "Defender/Attacker"])
def test_a_corner_that_suggests_the_other_direction(read, corner):
    text = f"{corner},Ax,Bow; Ax,50,40; Bow,60,50"
    assert any("give transpose=True" in note for note in read(text).notes)
    assert read(text, transpose=True).payoffs[0, 1] == 60


def test_objects_within_objects(read):
    records = [
        {
            "sides": {"white": {"user": {"name": a}}, "black": {"user": {"name": b}}},
            "winner": "draw" if x == y else "white" if x > y else "black",
            "id": k,
        }
        for k, (a, b, x, y) in enumerate(GAMES)
    ]
    assert counts(read(json.dumps(records))) == BY_GAMES


def test_a_result_without_a_chart_is_no_plan(read, tmp_path):
    game = read(",Ax,Bow; Ax,50,40; Bow,60,50")
    (tmp_path / "nash.json").write_text(eh.nash(game).to_json())
    with pytest.raises(eh.InputError, match="result of evenhand that holds no chart"):
        eh.review(game, game, tmp_path / "nash.json")


def test_a_player_in_full_width_digits_is_the_same_player(read):
    text = log("deck1,deck2,player1,player2,winner", "{a},{b},u{x},v{y},{o}", "120")
    plain, wide = (
        read(x, players="player1,player2") for x in (text, text.replace("u2", "u\uff12", 1))
    )
    np.testing.assert_array_equal(plain.payoffs, wide.payoffs)


def test_two_strategies_have_an_edge_only_if_their_matchups_agree_on_it(read):
    assert read(",Ax,Bow; Ax,0.54,0.74; Bow,0.34,0.54").out_of == 1
    assert read(",Ax,Bow; Ax,0.53,0.8; Bow,0.32,0.6").out_of is None
