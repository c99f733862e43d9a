"""Charts that invite a wrong reading."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand as eh

FILES = Path(__file__).parents[2] / "data" / "failing"
RATES = [[50, 60, 30], [40, 50, 70], [70, 30, 50]]


@pytest.mark.parametrize(
    ("name", "value", "mix"),
    [
        ("minus_one_diagonal.csv", 50, [0.4, 0.4, 0.2]),
        ("chart.html", 5, [0.4, 0.4, 0.2]),
        ("numpy_print.txt", 0, [0.4, 0.4, 0.2]),
        ("payoff_pairs.xlsx", 0.2, [0.4, 0.6]),
    ],
)
def test_value_and_mix(name, value, mix):
    result = eh.nash(eh.read_game(FILES / name), solver="simplex")
    assert result.value == pytest.approx(value, abs=1e-9)
    assert list(result.row_strategy) == pytest.approx(mix)


@pytest.mark.parametrize(
    ("name", "rates", "games"),
    [
        ("percent_and_games.csv", [0.6, 0.7, 0.55], [120, 40, 33]),
        ("nested.json", [0.6, 0.3, 0.7], [50, 40, 20]),
    ],
)
def test_rates_with_their_games(name, rates, games):
    game, pairs = eh.read_game(FILES / name, prior=0), np.triu_indices(3, 1)
    assert game.payoffs[pairs] == pytest.approx(rates)
    assert game.counts.sum(axis=2)[pairs] == pytest.approx(games)


@pytest.mark.parametrize("marker", ["-1", "0", "100", "999", "-99"])
def test_a_marker_is_no_payoff(read, marker):
    text = ",A,B,C; A,#,60,30; B,40,#,70; C,70,30,#".replace("#", marker)
    assert read(text).payoffs.tolist() == RATES
    assert read(text, symmetric=False).payoffs[0, 0] == int(marker)
    triangle = ",A,B,C; A,#,60,30; B,,#,70; C,,,#".replace("#", marker)
    assert read(triangle, out_of=100).payoffs.tolist() == RATES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B,C; Z,-1,60,30; B,40,-1,70; C,70,30,-1", "names differ: 'Z' against 'A'"),
        (",A,B,C; Z,54,64,44; B,45,53,72; C,63,35,55", "names differ: 'Z' against 'A'"),
        (",A,B,C; A,-1,64,44; B,45,-1,72; C,63,35,-1", "sum to 100.*fill in the diagonal"),
    ],
)
def test_a_second_fault_does_not_hide_the_first(read, text, message):
    with pytest.raises(eh.InputError, match=message):
        read(text)


def test_a_negative_marker_is_a_gap_elsewhere(read):
    with pytest.raises(eh.InputError, match=r"1 of 3 matchups is missing \(A–C\)"):
        read(",A,B,C; A,-1,.6,-1; B,.4,-1,.7; C,-1,.3,-1")


@pytest.mark.parametrize(
    "cells",
    [
        [[-1, 1, 0], [0, -1, 1], [1, 0, -1]],
        [[-1, 2, -3], [-2, -1, 4], [3, -4, -1]],
        [[0, 6], [4, 0]],
        [[0.6, 0.7], [0.4, 0.5]],
        [[4, 6, 2], [2, 4, 5], [6, 3, 4]],
        [[40, 50, 25], [30, 40, 45], [55, 35, 40]],
    ],
    ids=str,
)
def test_other_games_keep_their_diagonal(file, cells):
    game = eh.read_game(file(str(cells)))
    assert (game.payoffs.tolist(), game.out_of) == (cells, None)


@pytest.mark.parametrize("symmetric", [None, False])
def test_an_edge_for_the_first_player(symmetric):
    game = eh.read_game(FILES / "first_player_edge.csv", symmetric=symmetric)
    result = eh.balance(game, solver="newton")
    assert (result.handicap, result.value) == ("logistic", pytest.approx(4.85 / 9))
    assert "an edge of 3.9 points for the first player" in " ".join(result.notes)


def test_a_table_of_dice_has_no_scale():
    game = eh.read_game(FILES / "dice_table.csv", symmetric=False)
    result = eh.balance(game, solver="newton")
    assert (game.out_of, result.symmetric, result.handicap) == (None, False, "multiplicative")


@pytest.mark.parametrize(
    "text",
    [
        (FILES / "stat_sheet.csv").read_text(),
        ",Otter,Heron,Lynx; HP,80,65,95; Move speed,3,4,5",
        "Unit,HP,Shots,Volley; Otter,80,1,2; Heron,65,3,2; Lynx,95,2,4",
        "name,stat,value; Otter,hp,80; Otter,damage,9; Heron,hp,65; Heron,damage,12",
    ],
    ids=["file", "transposed", "units", "long"],
)
def test_a_sheet_of_stats_is_no_game(read, text):
    with pytest.raises(eh.InputError, match='evenhand tune.*cells="payoffs"'):
        read(text)
    assert read(text, cells="payoffs").payoffs.max() in (80, 95)


@pytest.mark.parametrize(
    "header", ["Light armor,Heavy armor,Shield", "Attack,Block,Throw", "Damage,Speed,Stealth"]
)
def test_strategies_may_sound_like_stats(read, header):
    assert read(f",{header}; Ax,9,5,3; Bow,3,2,4; Club,7,6,2").payoffs.shape == (3, 3)


@pytest.mark.parametrize("columns", [None, ["Fighter 1", "Fighter 2", "Player 1 Win Rate"]])
def test_a_header_that_is_too_long(columns):
    with pytest.raises(eh.InputError, match="Line 1 has 7 headings over lines of 6 cells"):
        eh.read_game(FILES / "header_too_long.csv", columns=columns)


def test_a_spare_heading_of_a_wide_chart(read):
    with pytest.raises(eh.InputError, match="4 headings over lines of 3 cells"):
        read(",Tier,X,Y; A,1,2; B,4,3")
    assert read(",X,Y,Notes; A,1,2; B,4,3", gaps="drop").payoffs.tolist() == [[1, 2], [4, 3]]


def test_repeated_headers_and_names(read):
    text = ",A,B,C,; A,50,60,30,A; ,A,B,C,; B,40,50,70,B; C,70,30,50,C; ,A,B,C,"
    assert read(text).payoffs.tolist() == RATES


def stored(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


BARE = np.array([[0, 7, 8], [7, 1, 2], [8, 4, 3]])
FRAME = pd.DataFrame(BARE)
CONTAINERS = {
    "csv": FRAME.to_csv(header=False, index=False),
    "gzip": gzip.compress(FRAME.to_csv(header=False, index=False).encode(), mtime=0),
    "json": str(BARE.tolist()),
    "printed": str(BARE),
    "html": FRAME.to_html(header=False, index=False),
    "npy": stored(lambda stream: np.save(stream, BARE)),
    "parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_no_container_ignores_an_option(file, container):
    path = file(CONTAINERS[container])
    named = eh.read_game(path, names="both", rename={"7": "Ax"})
    assert (named.rows, named.payoffs.tolist()) == (("Ax", "8"), [[1, 2], [4, 3]])
    assert eh.read_game(path, transpose=True).payoffs.tolist() == BARE.T.tolist()
    assert eh.read_game(path, columns=[1, 2, 3], out_of=10, gaps="even").payoffs[0, 1] == 8
    for idle in (
        {"average": True},
        {"cells": "sides"},
        {"cells": "counts"},
        {"out_of": 5},
        {"rename": {"Ax": "Bow"}},
        {"sheet": 2},
        {"prior": 1},
        {"where": ["patch=1"]},
    ):
        with pytest.raises(eh.InputError):
            eh.read_game(path, **idle)
