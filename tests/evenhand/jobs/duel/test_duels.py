import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import DATA, HARD_CASES, best_reply_values, floats, random_moves

import evenhand as eh

STREET_FIGHT = eh.example("street-fight")
W = floats(HARD_CASES["worksheet_optimal"]["expected"]["W"])
HEADER = "move,opponent_move,probability,damage_taken,damage_dealt\n"


def scaled(duel, taken, dealt):
    return eh.Duel(
        (
            duel.row_moves[i],
            duel.col_moves[j],
            p,
            taken * duel.damages[k, 0],
            dealt * duel.damages[k, 1],
        )
        for (i, j, k), p in np.ndenumerate(duel.probabilities)
    )


@pytest.mark.parametrize("side", [0, 1])
def test_best_response_and_its_gain(rng, side):
    rows, mix = random_moves(rng, 3, 3, stall=0.2), rng.dirichlet(np.ones(3))
    fight = eh.solve_duel(eh.Duel(rows), (5, 4), **{("row_mix", "col_mix")[side]: mix})
    expected = best_reply_values(rows, (5, 4), 0.5, lambda *_: (mix, mix), side)
    assert_allclose(fight.values, expected, atol=1e-12)
    assert_allclose(fight.strategies(2, 2)[side], mix)
    optimal = eh.solve_duel(eh.Duel(rows), (5, 4), solver="simplex").value
    assert fight.gain == pytest.approx(abs(expected[5, 4] - optimal), abs=1e-9)


def test_a_ban():
    # Without chest, the stage game at (1, 1) is [[.5, .46, 0], [1, 0, .5]].
    fight = eh.solve_duel(STREET_FIGHT, (1, 1), ban="chest")
    assert fight.value == pytest.approx(0.23 / 0.96)
    assert fight.ban_loss == pytest.approx(0.5 - 0.23 / 0.96)
    assert_allclose(fight.row_strategy, np.array([0.5, 0, 0.46]) / 0.96)
    assert (fight.row_unused, fight.col_unused) == ((), ("head",))
    assert fight.stage_game(1, 1).rows == ("head", "block")


def test_a_ban_keeps_its_digits_near_a_sure_win():
    fight = eh.solve_duel(STREET_FIGHT, (200, 10), ban=["block"])
    loss_without_ban = HARD_CASES["duel_tail_200_10"]["expected"]["lose"]
    assert_allclose(fight.ban_loss, fight.loss - loss_without_ban, rtol=1e-9)
    assert fight.ban_loss > 0


def test_common_factors_are_divided_out():
    fight = eh.solve_duel(scaled(STREET_FIGHT, 10, 7), (55, 42))
    assert_allclose(fight.table, np.kron(W, np.ones((10, 7)))[:55])
    assert "6 x 6 states" in fight.notes[0]
    assert_allclose(fight.strategies(21, 1)[0], [0, 50 / 71, 21 / 71])
    assert fight.simulate(20_000).value == pytest.approx(0.5, abs=0.015)


def test_huge_hit_points_with_a_common_factor_need_no_huge_table():
    fight = eh.solve_duel(scaled(STREET_FIGHT, 10**9, 10**9), (6 * 10**9, 5 * 10**9))
    assert fight.value == pytest.approx(W[5, 4])
    assert fight.values[2 * 10**9 + 1, 1] == pytest.approx(W[2, 0])
    assert_allclose(fight.values[1 :: 10**9, 1 :: 10**9], W[:, :5])
    with pytest.raises(eh.InputError, match="limit"):
        _ = fight.table


def test_a_fighter_who_is_never_hurt():
    fight = eh.solve_duel(eh.Duel([("hit", "stand", 1, 0, 3)]), (10**12, 100))
    assert fight.win == 1


def test_underflow_is_reported():
    fight = eh.solve_duel(eh.Duel([("a", "a", 1e-9, 0, 1), ("a", "a", 1 - 1e-9, 1, 0)]), (1, 40))
    assert_allclose([fight.values[1, 33], fight.win], [1e-297, 0], rtol=1e-10)
    assert "underflow" in fight.notes[-1]


def test_progress_counts_every_solve():
    calls = []
    eh.solve_duel(STREET_FIGHT, (3, 4), ban="head", progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1]) == ((1, 24), (24, 24))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"hp": (10**6, 10**6)}, eh.InputError, "1,000,000,000,000 states.*50,000,000"),
        ({"hp": (0, 3)}, eh.InputError, "row fighter's hp is 0"),
        ({"hp": (3, 2.5)}, eh.InputError, "column fighter's hp is 2.5"),
        ({"hp": 3}, eh.InputError, "both fighters"),
        ({"draw_value": 2}, eh.InputError, "draw value is 2"),
        ({"ban": "blok"}, eh.InputError, "Did you mean 'block'"),
        ({"ban": STREET_FIGHT.row_moves}, eh.InputError, "Leave at least one"),
        ({"ban": "head", "row_mix": [1, 1, 1]}, eh.InputError, "nothing to ban"),
        ({"col_mix": [1, 1]}, eh.InputError, "2 column move weights for 3"),
        ({"solver": "simplex", "modeler": "pyomo"}, eh.InputError, "no modeler"),
        ({"solver": "newton"}, eh.SolverError, "newton can't solve"),
        ({"time_limit": 1e-9}, eh.SolverError, "time limit"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        eh.solve_duel(STREET_FIGHT, **{"hp": (3, 3), **arguments})


def test_a_state_beyond_the_table():
    with pytest.raises(eh.InputError, match="beyond"):
        eh.solve_duel(STREET_FIGHT, (2, 2)).strategies(3, 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a,b,0.5,1,0\na,b,0.4,0,1", "a against b sum to 0.9"),
        ("a,a,1,1,0\nb,b,1,0,1", "no outcome for a against b and b against a"),
        ("a,b,1,-1,0", r"moves.csv: Line 2 \(a against b\): damage_taken is -1"),
        ("a,b,1,0,1.5", "damage_dealt is 1.5"),
        ("a,b,1.5,0,1\na,b,-0.5,1,0", "probability is 1.5"),
        ("a,b,,0,1", "probability is empty"),
        ("a,,1,0,1", "leaves a move blank"),
        ("", "moves.csv"),
    ],
)
def test_bad_tables(tmp_path, body, message):
    (tmp_path / "moves.csv").write_text(HEADER + body)
    with pytest.raises(eh.InputError, match=message):
        eh.read_duel(tmp_path / "moves.csv")


@pytest.mark.parametrize("outcomes", ["moves.csv", [("a", "b", 1)], {("a", "b"): 1}, [], None])
def test_bad_rows(outcomes):
    with pytest.raises(eh.InputError, match="Give"):
        eh.Duel(outcomes)


def test_a_log_with_and_without_counts(tmp_path):
    path, header = tmp_path / "log.csv", "move,opponent_move,damage_taken,damage_dealt"
    path.write_text(f"{header}\na,b,0,1\na,b,1,0\na,b,0,1\na,b,0,1\n")
    plain = eh.read_duel(path)
    path.write_text(f"{header},count\na,b,0,1,3\na,b,1,0,1\na,b,5,5,0\n")
    for duel in (
        plain,
        eh.read_duel(path),
        eh.Duel.from_log([("a", "b", 0, 1, 3), ("a", "b", 1, 0)]),
    ):
        assert eh.solve_duel(duel, (1, 1)).win == 0.75
        assert "log of 4 exchanges" in duel.notes[-1]
    with pytest.raises(eh.InputError, match="never shows a against c and d against b"):
        eh.Duel.from_log([("a", "b", 0, 1), ("d", "c", 1, 0), ("a", "c", 1, 0, 0)])


def test_format_1_keeps_its_keys_and_their_meaning(command):
    stored = json.loads((DATA / "duel_format_1.json").read_text())
    now = json.loads(command("duel", "street-fight", "--hp", 3, 1, "--table", "--json").stdout)
    fight = eh.solve_duel(STREET_FIGHT, (3, 1))
    for key, expected in stored.items():
        for actual in (now[key], getattr(fight, key)):
            if np.asarray(expected).dtype.kind == "f":
                assert_allclose(actual, expected, atol=1e-12, err_msg=key)
            else:
                assert np.array_equal(actual, expected), key


def test_the_command_writes_the_table(command):
    assert command("duel", "street-fight", "--hp", 6, 6, "--out", "w.csv").returncode == 0
    assert_allclose(
        np.loadtxt("w.csv", delimiter=",", skiprows=1, usecols=range(1, 7), encoding="utf-8-sig"), W
    )


def test_the_simple_fight_on_the_command_line(command):
    done = command(
        "duel", "--hit-chance", "2/5", "--hp", 2, 1, "--stage", 1, 1, "--simulate", 9, "--json"
    )
    document = json.loads(done.stdout)
    assert document["value"] == pytest.approx(1 - 0.6**2)
    assert (document["stage"]["payoffs"], document["simulation"]["fights"]) == ([[0.4]], 9)


@pytest.mark.parametrize(
    "arguments", ["duel --hp 1 1", "duel ssf2t --hp 1 1", "nash street-fight", "play - --hp 1 1"]
)
def test_the_wrong_kind_of_input(command, arguments):
    assert command(*arguments.split()).returncode == 2


@pytest.fixture
def play(command, monkeypatch):
    def run(table, typed, *arguments):
        Path("moves.csv").write_text(HEADER + table)
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        done = command("play", "moves.csv", *arguments)
        assert done.returncode == 0
        return done.stdout

    return run


SURE = "jab,low,1,0,2\njab,high,1,1,0\nquake,low,1,4,4\nquake,high,1,4,0\n"


def test_playing_a_fixed_opponent(play):
    shown = play(SURE, "?\nx\njab\n1\nqua\n", "--hp", 4, 4, "--col-mix", "1,0", "--rounds", 2)
    assert "Best play is jab 100%" in shown
    assert "Type one of the moves" in shown
    assert "Opponent [##########..........] 2/4" in shown
    assert "quake against low: you deal 4 and you take 4." in shown
    assert shown.endswith("Final score: you 1, opponent 0, drawn 1.\n")


@pytest.mark.parametrize("typed", ["j\nj\nq\n", "j\nj\n"])
def test_playing_an_optimal_opponent_and_leaving(play, typed):
    assert play(SURE, typed, "--hp", 2, 2).endswith("Final score: you 0, opponent 1.\n")


def test_a_round_that_cannot_end_is_a_draw(play):
    assert play("wait,wait,1,0,0\n", "").endswith("drawn 3.\n")


def test_a_move_that_ends_a_stand_off_counts_however_rare():
    rows = [("a", "x", 1, 0, 0), ("a", "y", 1, 0, 1), ("b", "x", 1, 0, 1), ("b", "y", 1, 1, 0)]
    fight = eh.solve_duel(eh.Duel(rows), (1, 1))
    assert (0 < fight.row_strategy[1] < 1e-6, fight.row_unused) == (True, ())


@pytest.mark.parametrize(("heading", "cell"), [("probabilty", 1), ("share", 0.9), ("weight", 3)])
def test_a_misnamed_column_does_not_make_a_log(tmp_path, heading, cell):
    path = tmp_path / "moves.csv"
    path.write_text(f"{HEADER.replace('probability', heading)}a,a,{cell},0,1\n")
    with pytest.raises(eh.InputError, match=f"'{heading}' looks like one"):
        eh.read_duel(path)
    path.write_text(f"{HEADER.replace('probability', 'round')}a,a,3,0,1\n")
    assert "log of 1 exchanges" in eh.read_duel(path, ignore="round").notes[-1]
