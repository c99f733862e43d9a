"""Telling a general game from a symmetric chart with typos."""

import numpy as np
import pytest

import evenhand as eh


def as_text(cells):
    return "; ".join(",".join(map(repr, row)) for row in cells)


@pytest.mark.parametrize(
    "cells",
    [
        [[0, 1000, 3], [-1000, 0, 2], [3, 2, 0]],
        [[0, 10**9, 3], [-(10**9), 0, 2], [3, 2, 0]],
        [[0.504, 0.497], [0.498, 0.503]],
        [[50.4, 51], [49.5, 50.3]],
        [[1, 1000], [-1000, 2]],
        [[1000, 1500], [501, 1000]],
        [[0, 3], [7, 0]],
        [[0, 0.25], [0.75, 0]],
        [[0, 1, 1], [0, 0, 1], [1, 0, 0]],
        [[5, 20], [3, 5]],
        [[0.5, 0.5, 2], [2, 0.5, 0.5], [0.5, 2, 0.5]],
    ],
)
def test_a_general_game_is_read_as_it_is(read, cells):
    game = read(as_text(cells))
    assert game.payoffs.tolist() == cells
    assert "not symmetric" in game.notes[0]


def test_one_large_pair_does_not_hide_the_value(read):
    # Rows 1 and 3 mix to at least 1.5, and columns 1 and 3 mixed evenly give up no more.
    assert eh.nash(read("0,1000,3; -1000,0,2; 3,2,0")).value == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9), (1, -1e9), (1e-3, 0.5), (1e-6, 50)]
)
def test_general_games_at_any_scale(read, rng, scale, offset):
    for size in [2, 3, 4, 6] * 25:
        cells = (offset + scale * rng.uniform(-1, 1, (size, size))).tolist()
        assert read(as_text(cells)).payoffs.tolist() == cells


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        (",A,B,C,D; A,1,2,0.25,4; B,0.5,1,5,2; C,4,0.2,1,0.5; D,0.25,0.5,3,1", "to 1.*: D–C"),
        (",A,B,C; A,1,2,0; B,0.5,1,5; C,4,0.2,1", "to 1.*: C–A"),
        (",A,B,C; A,1,2,4; B,0.5,2,5; C,0.25,0.2,1", "to 1.*: B–B"),
        (",A,B,C; A,1,7,6; B,0.14,1,8; C,0.17,0.12,1", "to 1.*: B–A"),
        (",A,B,C; A,0%,60%,30%; B,40%,0%,70%; C,70%,20%,0%", "C–B"),
        (",A,B,C; A,100,60,30; B,40,100,70; C,70,20,100", "C–B"),
        (",A,B; A,0.5,55; B,0.45,0.5", "B–A"),
        ("0.5,55; 0.45,0.5", "S2–S1"),
        (",A,B; A,0.5,-0.55; B,0.45,0.5", "B–A"),
        (",A,B; A,50,600; B,45,50", "B–A"),
        (",A,B,C; A,50,60,35; B,40,50,700; C,56,30,50", "C–A.*C–B"),
        (",A,B,C; A,0,1000,3; B,-1000,0,500; C,3,-500,0", "C–A"),
    ],
)
def test_a_symmetric_chart_with_typos_is_no_other_game(read, text, pairs):
    with pytest.raises(eh.InputError, match=f"{pairs}.*symmetric=False"):
        read(text)
    assert "not symmetric" in read(text, symmetric=False).notes[0]


def test_ratios_are_averaged_in_logs(read):
    text = ",A,B,C; A,1,2,{}; B,0.5,1,5; C,4,0.2,1"
    assert read(text.format(1), average=True).payoffs[0].tolist() == [1, 2, 0.5]
    with pytest.raises(eh.InputError, match="A–C is 0, but strength ratios are above 0"):
        read(text.format(0), average=True)


def test_a_chart_said_to_be_symmetric_has_its_range_as_its_scale(read):
    game = read("0,1000,3; -1000,0,2; -1,-2,0", symmetric=True)
    np.testing.assert_array_equal(game.payoffs[0], [0, 1000, 2])
