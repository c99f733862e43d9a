from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import evenhand as eh


def test_a_game_keeps_its_own_copy():
    cells = np.eye(2)
    game = eh.Game(cells)
    cells[0, 0] = 9
    assert game.payoffs[0, 0] == 1
    assert not game.payoffs.flags.writeable


def test_names():
    assert eh.Game(np.eye(2), rows=["a", "b"]).cols == ("a", "b")
    assert eh.Game([[1, 2]]).cols == ("C1", "C2")
    game = eh.Game(pd.DataFrame([[1, "1/2"]], index=["x"], columns=[10, 20]))
    assert (game.rows, game.cols, game.payoffs.tolist()) == (("x",), ("10", "20"), [[1, 0.5]])


def test_fractions():
    assert eh.Game([[Fraction(1, 4), "−3/2"]]).payoffs.tolist() == [[0.25, -1.5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, np.inf]],), "row R1, column C2 is inf"),
        (([[1, None]],), "row R1, column C2 is None"),
        (([[1j]],), "is 1j"),
        ((np.ma.masked_equal([[1, 2]], 2),), "column C2 is nan"),
        ((pd.DataFrame({"a": [1, None]}, dtype="Int64"),), "row 1, column a"),
        (([1, 2],), r"shape \(2,\)"),
        (([[]],), r"shape \(1, 0\)"),
        ((None,), r"shape \(\)"),
        (([[1, 2], [3]],), "Row 2 of the payoffs has 1 cells"),
        (([[1, [2, 3]]],), "are lists"),
        (("ssf2t",), "example()"),
        (([[1, 2]], ["a", "b"]), "2 row names for 1 rows"),
        (([[1, 2]], ["a"], ["x", " "]), "Column 2 has no name"),
    ],
)
def test_bad_games(arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.Game(*arguments)


@pytest.mark.parametrize("counts", [[[1]], [[[1, -1, 0]]], "many"])
def test_bad_counts(counts):
    with pytest.raises(eh.InputError, match=r"shape \(1, 1, 3\)"):
        eh.Game([[1]], counts=counts)


def test_dual_types_multiply():
    game = eh.example("pokemon-dual")
    assert game.payoffs[game.rows.index("Ice"), game.cols.index("Flying/Grass")] == 4


def test_a_name_cannot_steer_the_terminal():
    game = eh.Game([[1]], ["\x1b[2J"])
    assert "\x1b" not in str(game) + repr(game)
