"""Every line and every game of a log is counted once, however the log spells its winners."""

from pathlib import Path

import pytest

import evenhand as eh

SAVED = Path(__file__).parents[2] / "data" / "failing"
MATCHUPS = [("Otter", "Heron"), ("Otter", "Lynx"), ("Heron", "Lynx")]


def records(game, pairs=MATCHUPS):
    """Each pair's games won, lost and drawn, as "3-1-0"."""
    counts = (game.counts[game.rows.index(a), game.cols.index(b)] for a, b in pairs)
    return " ".join("-".join(f"{x:g}" for x in record) for record in counts)


def said(game):
    return " ".join(game.notes)


@pytest.mark.parametrize(
    ("name", "options", "expected", "note"),
    [
        ("favoured_side", {}, "55-45-0 51-49-0 52-48-0", "300 games"),
        ("set_scores", {}, "7-3-0 4-2-0 2-1-0", "19 games"),
        ("set_scores", {"average": True}, "7-3-0 4-2-0 2-1-0", "nothing to average"),
        ("lines_without_result", {}, "1-0-0 0-1-0 1-0-0", "result: lines 5 and 6."),
        ("winner_is_heading", {}, "2-0-0 0-1-1 1-0-0", "5 games"),
        ("winner_is_1_or_2", {}, "2-0-0 0-2-0 1-0-0", "with 1 for 'p1_char'"),
        ("winner_is_player", {}, "2-0-0 0-2-0 1-0-0", 'players=["player1", "player2"]'),
        ("winner_is_player", {"columns": "deck1,deck2,winner"}, "2-0-0 0-2-0 1-0-0", "5 games"),
        ("joined_logs", {}, "2-0-0 0-1-0 1-1-0", "header again: line 5."),
    ],
)
def test_saved_logs(name, options, expected, note):
    game = eh.read_game(SAVED / f"{name}.csv", **options)
    assert records(game) == expected
    assert note in said(game)


def test_a_log_of_ids():
    game = eh.read_game(SAVED / "id_log.csv")
    assert records(game, [("11", "12"), ("11", "13"), ("12", "13")]) == "2-1-0 1-2-0 2-0-0"
    assert eh.nash(game, as_observed=True).row_strategy == pytest.approx([5 / 9, 2 / 9, 2 / 9])


# Each game's two strategies, and whether the first won (0), lost (1) or drew (2).
GAMES = ["OH0", "HO1", "OH1", "HL0", "LO2", "OL1", "OH0", "LH2"]
FULL = {"O": "Otter", "H": "Heron", "L": "Lynx"}


def log(header, won, lost, drawn=None):
    """A form for each outcome. a and b are the strategies, p and q their players, k the game."""
    forms, lines = (won, lost, drawn), [header] * bool(header)
    for k, (a, b, outcome) in enumerate(GAMES):
        if form := forms[int(outcome)]:
            lines.append(form.format(a=FULL[a], b=FULL[b], p=f"u{k}", q=f"u{k + 1}", k=k))
    return "\n".join(lines)


def by_winner(header, *winners, before="{a},{b}"):
    return log(header, *(f"{before},{winner}" for winner in winners))


WITH_PLAYERS = "{p},{q},{a},{b}"
SPELLINGS = [
    by_winner("p1,p2,winner", 1, 2, 0),
    by_winner("p1,p2,winner", "1.0", "2.0", "draw"),
    by_winner("p1,p2,winner", "P1", "P2", "Tie"),
    by_winner("p1,p2,winner", "L", "R", "T"),
    by_winner("p2,p1,winner", 2, 1, 0),
    by_winner("p0,p1,winner", 0, 1, -1),
    by_winner("deck1,deck2,winner", "left", "right", "neither"),
    by_winner("deck1,deck2,outcome", "Player 1 wins", "Player 2 wins", "double KO"),
    by_winner("model_a,model_b,winner", "model_a", "model_b", "tie (bothbad)"),
    by_winner("model_a,model_b,winner", "A", "B", "both_bad"),
    by_winner("red,blue,winner", 1, 2, 0),
    by_winner("blue,red,winner", 1, 2, 0),
    by_winner("red,blue,winner", "Red", "Blue", "Draw"),
    by_winner("black,white,winner", "first", "second", "draw"),
    by_winner("R_fighter,B_fighter,Winner", "Red", "Blue", "Draw"),
    by_winner("home,away,result", "H", "A", "D"),
    by_winner("away,home,winner", 2, 1, "X"),
    by_winner("white,black,result", "1-0", "0-1", "½-½"),
    by_winner("a,b,winner_a,winner_b,winner_tie", "1,0,0", "0,1,0", "0,0,1"),
    by_winner("p1,p2,p1_win,p2_win,draw", "True,False,False", "False,True,False", "no,no,yes"),
    by_winner("a,b,winner_a,winner_b,tie,both_bad", "1,0,0,0", "0,1,0,0", "0,0,0,1"),
    by_winner("Held,Gegner,Sieger", "{a}", "{b}", "draw"),
    by_winner("", "{a}", "{b}", "draw"),
    by_winner("", "W", "L", "D"),
    by_winner("player1,player2,deck1,deck2,winner", "{p}", "{q}", "draw", before=WITH_PLAYERS),
    by_winner("player1,player2,gun1,gun2,winner", "{a}", "{b}", "draw", before=WITH_PLAYERS),
    by_winner("player_a,player_b,a,b,winner", "{a}", "{b}", "draw", before=WITH_PLAYERS),
    by_winner("player1,player2,p1,p2,winner", 1, 2, 0, before=WITH_PLAYERS),
    by_winner("p1,p2,player1,player2,winner", "Ann", "Bo", "draw", before="{a},{b},Ann,Bo"),
    by_winner("player,opponent,deck,opponent deck,result", "W", "L", "D", before=WITH_PLAYERS),
    by_winner("deck,opponent,opponent_deck,result", "W", "L", "D", before="{a},{q},{b}"),
    log("win_deck,lose_deck,draw", "{a},{b},0", "{b},{a},0", "{a},{b},1"),
    log(
        "winner,loser,winner_id,loser_id,tie",
        "{a},{b},{p},{q},",
        "{b},{a},{q},{p},",
        "{a},{b},{p},{q},x",
    ),
]


@pytest.mark.parametrize("text", SPELLINGS, ids=lambda text: " ".join(text.split("\n")[:2]))
def test_a_winner_in_any_spelling(read, text):
    assert records(read(text)) == "3-1-0 0-1-1 1-0-1"


def test_a_winner_among_players_under_any_headings(read):
    text = by_winner("s,t,u,v,w", "{p}", "{q}", "draw", before=WITH_PLAYERS)
    assert records(read(text, columns="u,v,w")) == "3-1-0 0-1-1 1-0-1"


def test_every_line_is_a_game_or_is_named(read):
    game = read(
        "Season 3; p1,p2,winner; Otter,Heron,Otter; Otter,,Otter; Otter,Heron,Otter; Otter,Heron,; "
        "Otter,Otter,Otter; Otter,Heron,n/a; Otter,Heron,Otter; Exported on Monday"
    )
    assert records(game, MATCHUPS[:1]) == "3-0-0"
    for note in (
        "line 1 ('Season 3')",
        "1 line with only one name: line 4.",
        "2 lines without a result: lines 6 and 8.",
        "1 game of mirror matches",
        "1 line as not part of the table: line 10.",
    ):
        assert note in said(game)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p1,p2,won,lost,games; A,B,3,1,4; A,C,3,1,5", "Line 3 has 5 under 'games'"),
        ("p1,p2,score,games; A,B,3-1,4; A,C,3-2,6", "Line 3 has 6 under 'games'"),
        ("p1,p2,won,games; A,B,3,4; A,C,3,2", "games on line 3 are incomplete or don't add up"),
        ("p1,p2,p1_wins,p2_wins,winner; A,B,2,0,A; A,C,2,1,C", "Line 3 has 2 games won and 1 lost"),
        ("winner,loser,x,y,games; A,B,55,45,100; A,C,6,4,10", "'x' and 'y' add up to 'games'"),
        ("p1,p2,winner; A,B,A; A,B,C; B,C,B", "winner on line 3 is 'C'"),
        ("p1,p2,winner; A,B,1; A,B,B; B,C,2", "Write the whole column in one way"),
        ("winner,loser; A,B; loser,winner; B,A", "Line 3 is the header again"),
    ],
)
def test_a_contradiction_stops_the_reading(read, text, message):
    with pytest.raises(eh.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("columns", "cells", "advice"),
    [
        ("p1_elo,p2_elo", "1500,1{k}00", {"ratings": "p1_elo,p2_elo"}),
        ("rank1,rank2", "3,{k}", {"ratings": "rank1,rank2"}),
        ("player1,player2", "{p},{q}", {"players": "player1,player2"}),
        ("p1_id,p2_id", "{p},{q}", {"players": "p1_id,p2_id"}),
        ("skill1,skill2", "Dash,Heal", {}),
        ("map,turns", "Dust,{k}", {}),
    ],
)
def test_unused_ratings_and_players_are_pointed_out(read, columns, cells, advice):
    text = by_winner(f"p1,p2,{columns},winner", 1, 2, 0, before="{a},{b}," + cells)
    notes = said(read(text))
    assert ("at equal skill" in notes) == bool(advice)
    for keyword, pair in advice.items():
        first, second = pair.split(",")
        assert f'{keyword}=["{first}", "{second}"]' in notes
        followed = said(read(text, **advice))
        assert "Fitted the chart at equal" in followed
        assert "mix the strategies' strength" not in followed
