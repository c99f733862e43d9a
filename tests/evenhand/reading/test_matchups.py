"""Contradictions, counts and gaps."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.problems.examples.built_in import EXAMPLES


@pytest.mark.parametrize(
    ("even", "one", "other", "mean"),
    [(0.5, 0.55, 0.44, 0.555), (5, 6, 4.1, 5.95), ("", 67, 34, 66.5), (0, 2, -1.98, 1.99)],
)
def test_a_miss_of_one_percent_is_averaged(read, even, one, other, mean):
    game = read(f",A,B; A,{even},{one}; B,{other},{even}")
    assert game.payoffs[0, 1] == pytest.approx(mean)
    assert "Averaged 1 pair" in game.notes[1]
    assert eh.balance(game).symmetric


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("A,5,6,2; B,4.11,5,7; C,8,3,5", r"B–A \(4.11 against 6\)\."),
        ("A,_,6,2; B,4.5,_,7; C,8,2,_", r"B–A \(4.5 against 6\) and C–B \(2 against 7\)\."),
        ("A,_,6,2; B,40,_,7; C,8,3,_", "B–A"),
        ("A,_,6,2; B,-4,_,7; C,8,3,_", "B–A"),
        ("A,5,6,2; B,6,5,7; C,2,7,5", "B–A"),
        ("A,5,6,5; B,4,5,-2; C,5,8,5", "C–B"),
        ("A,7,6,2; B,4,_,7; C,8,3,_", "A–A"),
        ("A,0,1,-2; B,1,0,2; C,2,-2,0", "B–A"),
        ("A,-,6-4,2-8; B,6-4,-,7-3; C,8-2,3-7,-", "B–A"),
        ("A,-,6-4,2-1; B,4-5,-,7-3; C,1-2,3-7,-", r"B–A \(4-5 against 6-4\)"),
    ],
)
def test_a_contradiction_stops_unless_averaging_is_asked_for(read, text, pairs):
    with pytest.raises(eh.InputError, match=f"{pairs}.*Correct them"):
        read(f",A,B,C; {text}")
    if "40" not in text:
        assert eh.balance(read(f",A,B,C; {text}", average=True), "additive").symmetric


def test_sides_that_really_differ(read):
    text = ",A,B; A,5,7; B,4,5"
    assert read(text, average=True).payoffs.tolist() == [[5, 6.5], [3.5, 5]]
    assert read(text, symmetric=False).payoffs.tolist() == [[5, 7], [4, 5]]


@pytest.mark.parametrize(
    "cells",
    [
        [[1000, 1003], [1002, 999]],
        [[1, 1.25], [0.8, 1]],
        [[1, 1.05], [1 / 1.05, 1]],
        [[2, 0], [0, 1]],
        [[3, 4, 1], [2, 3, 5], [5, 9, 3]],
    ],
)
def test_other_games_are_left_alone(read, cells):
    assert read("; ".join(",".join(map(str, row)) for row in cells)).payoffs.tolist() == cells


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_read_back(tmp_path, name):
    game = eh.example(name)
    eh.write_game(game, tmp_path / "a.csv")
    back = eh.read_game(tmp_path / "a.csv")
    assert (back.rows, back.cols) == (game.rows, game.cols)
    assert back.payoffs.tolist() == game.payoffs.tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",A,B,C; A,mirror,3-1-0 (75%),1-0-0 (100%); B,1-3-0 (25%),mirror,0-2-0 (0%); C", {}),
        (",A,B,C; A,,3-1,1-0; B,,,0-2; C", {}),
        (",B,C; A,3-1,1-0; B,,0-2", {}),
        (",A,B,b,C; A,,2-0,1-1,1-0; B,0-2,x,1-0,0-2; b,1-1,0-1,x; C,0-1,2-0", {}),
        (",A,B,C; A,,3,1; B,1,,0; C,0,2,", {"cells": "wins"}),
        ("deck,versus,won,lost; A,B,3,1; A,C,1,0; B,A,1,3; B,C,0,2", {}),
        ("lost,won,deck,versus; 1,2,A,B; 0,1,A,B; 0,1,A,c; 2,0,B,C", {"rename": {"c": "C"}}),
        ("deck,versus,games,wins; A,B,4,3; A,C,1,1; B,C,2,0", {}),
        ("winner,loser; A,B; A,B; B,A; A,b; A,C; C,B; C,B", {}),
        ("p1,p2,winner; A,B,A; B,A,A; A,B,A; A,B,B; A,C,A; B,C,C; C,B,C", {}),
        ("A,B; A,B; B,A; A,B; A,C; C,B; C,B", {"columns": [1, 2]}),
    ],
)
def test_each_game_counts_once(read, text, options):
    game = read(text, **options)
    assert game.rows == game.cols == ("A", "B", "C")
    assert game.counts[..., 0].tolist() == [[0, 3, 1], [1, 0, 0], [0, 2, 0]]
    assert game.counts[..., 1].tolist() == [[0, 1, 0], [3, 0, 2], [1, 0, 0]]
    assert_allclose(game.payoffs[[0, 0, 1], [1, 2, 2]], [4 / 6, 2 / 3, 1 / 4])
    assert "in 7 games" in game.notes[0]


@pytest.mark.parametrize(("prior", "rate"), [(0, 3 / 4), (None, 4 / 6), (6, 6 / 10)])
def test_the_prior_and_draws(read, prior, rate):
    game = read(",A,B; A,,2-0-2; B,0-2-2,", prior=prior)
    assert_allclose(game.payoffs, [[0.5, rate], [1 - rate, 0.5]])
    assert game.counts[0, 1].tolist() == [2, 0, 2]


def test_the_guess_between_ratios_and_counts_has_an_override(read):
    assert read(",X,Y; A,6-4,1-9", cells="counts").payoffs.tolist() == [[7 / 12, 2 / 12]]
    assert read(",X,Y; A,3-1,1-1", cells="ratios").payoffs.tolist() == [[0.75, 0.5]]


@pytest.mark.parametrize(
    ("won", "lost", "rate"), [("1-0", "0-1", 2 / 3), ("2-0", "0-2", 3 / 4), ("1:0", "0:1", 2 / 3)]
)
def test_a_few_games_are_no_sure_win(read, won, lost, rate):
    text = f",A,B; A,,{won}; B,{lost},"
    assert read(text).payoffs[0, 1] == pytest.approx(rate)
    assert 'cells="ratios"' in read(text).notes[0]
    assert read(text, cells="ratios").payoffs[1, 0] == 0


@pytest.mark.parametrize(
    ("cells", "payoffs"),
    [
        ("1-0,½-½", [2 / 3, 1 / 2]),
        ("2-0,1½-½", [3 / 4, 5 / 8]),
        ("10-0,6-4", [10, 6]),
        ("1-0,0.6-0.4", [1, 0.6]),
        ("6:4,3 : 7", [6, 3]),
    ],
)
def test_scores_with_one_total(read, cells, payoffs):
    assert_allclose(read(f",X,Y; A,{cells}").payoffs[0], payoffs)


@pytest.mark.parametrize("time", ["06:04", "6:04:00", "6:04 AM"])
def test_times_are_named(read, time):
    with pytest.raises(eh.InputError, match=f"is the time '{time}'.*6:4"):
        read(f",X,Y; A,{time},3:7")


def test_two_names_with_one_record_are_pointed_out(read):
    lines = [f"Old,{x},{n},1; {x},New,1,{n}" for n, x in enumerate("ABCD", 2)]
    text = "; ".join(["deck,versus,won,lost", *lines])
    assert any('rename={"Old": "New"}' in note for note in read(text, gaps="even").notes)
    assert read(text, gaps="even", rename={"Old": "New"}).counts[..., 0].sum() == 18


# With strengths 4, 2 and 1, A beats C four times in five.
SPARSE = "deck,versus,won,lost; A,B,20,10; B,C,2,1"


def test_gaps_are_counted_and_never_filled_unasked(read):
    with pytest.raises(eh.InputError, match=r"1 of 3 matchups is missing \(A–C\).*even.*drop"):
        read(SPARSE)
    with pytest.raises(eh.InputError, match=r"1 of 4 matchups is missing \(A–Y\)"):
        read(",X,Y; A,1,; B,1,2")


@pytest.mark.parametrize(("gaps", "rate"), [("even", 0.5), ("estimate", 0.8)])
def test_filling_gaps(read, gaps, rate):
    game = read(SPARSE, gaps=gaps, prior=0)
    assert_allclose(game.payoffs[0], [0.5, 2 / 3, rate], atol=1e-7)
    assert game.counts[0, 2].tolist() == [0, 0, 0]
    assert "1 of 3 matchups is missing" in game.notes[-1]
    assert eh.balance(game).symmetric


def test_the_fit_recovers_true_strengths(read, rng):
    strengths = rng.uniform(1, 9, 8)
    chart = 10 * strengths[:, None] / (strengths[:, None] + strengths)
    pairs = [(i, j) for i in range(8) for j in range(i) if i == j + 1 or rng.random() < 0.3]
    text = "; ".join(["row,col,value", *(f"{i},{j},{chart[i, j]}" for i, j in pairs)])
    game = read(text, gaps="estimate", out_of=10)
    order = list(map(int, game.rows))
    assert_allclose(game.payoffs, chart[np.ix_(order, order)], atol=1e-5)


def test_groups_that_never_met(read):
    game = read("winner,loser; A,B; C,D", gaps="estimate")
    assert game.payoffs[0, 2] == pytest.approx(0.5)
    assert "2 groups" in game.notes[-1]


def test_keeping_strategies_with_enough_games(read):
    text = f"{SPARSE}; A,C,3,3; C,D,9,9"
    assert read(text, gaps="drop").rows == ("A", "B", "C")
    game = read(text, gaps="drop", min_games=5)
    assert (game.rows, game.counts[0, 1].tolist()) == (("A", "B"), [20, 10, 0])
    with pytest.raises(eh.InputError, match="leaves no game"):
        read(text, gaps="drop", min_games=99)


def test_gaps_between_different_sides(read):
    text = ",X,Y; A,5,8; B,2,"
    assert read(text, gaps="even", out_of=10).payoffs[1, 1] == 5
    assert read(text, gaps="estimate", out_of=10).payoffs[1, 1] == pytest.approx(5, abs=1e-6)
    assert read(text, gaps="drop").payoffs.tolist() == [[5, 8]]
    for gaps in ("even", "estimate"):
        with pytest.raises(eh.InputError, match="out_of="):
            read(text, gaps=gaps)


@pytest.mark.parametrize("name", ["nash", "balance"])
def test_the_commands_share_the_flags_and_repeat_the_notes(command, name):
    Path("log.csv").write_text("winner,loser\nA,B\nB,See\nC,D\n")
    assert command(name, "log.csv").returncode == 2
    done = command(name, "log.csv", "--gaps", "even", "--prior", "4", "--rename", "See=C", "--json")
    notes = json.loads(done.stdout)["notes"]
    assert notes[0].startswith("Read 4 strategies, symmetric, win rates from 0 to 1 in 3 games")
    assert "1-0 counts as 60%" in notes[2]
    assert "Leave out --gaps" in command(name, "ssf2t", "--gaps", "even").stderr


def test_a_balanced_game_goes_to_gambit(command):
    done = command("balance", "hazard-units", "--json", "--out", "a.nfg")
    assert eh.read_game("a.nfg").payoffs.tolist() == json.loads(done.stdout)["payoffs"]
    assert command("nash", "hazard-units", "--out", "b.nfg").returncode == 2
