import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import random_moves

import evenhand as eh

AMPLE = {"time_limit": 120}  # The proof ends the search, and never the clock.
MADE_UP = eh.example("made-up-roster")
NAMES = ["A", "B", "C", "D"]
MOVES = "fighter,opponent,move,opponent_move,probability,damage_taken,damage_dealt\n"
FIGHTERS = "fighter,hp,min_hp,max_hp\nA,2,1,4\nB,2,1,4\n"
A_HITS_HARDER = "A,B,x,y,0.5,0,2\nA,B,x,y,0.5,1,0\n"


@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
def test_the_made_up_roster(objective):
    result = eh.balance_roster(MADE_UP, step=2, objective=objective, **AMPLE)
    assert (result.hp, result.optimal, result.stuck) == (
        (50, 40, 38, 54, 38, 34),
        True,
        {"Monk": "max"},
    )
    assert_allclose([result.residual_before, result.residual], [0.1663, 0.0044], atol=5e-5)


def test_simulated_fights_confirm_the_chart():
    result = eh.balance_roster(MADE_UP, step=2, **AMPLE)
    for i, j in [(0, 3), (5, 1), (4, 2)]:
        duel = MADE_UP.duel(result.fighters[i], result.fighters[j])
        fights = eh.solve_duel(duel, (result.hp[i], result.hp[j])).simulate(40_000)
        assert fights.value == pytest.approx(result.chart[i, j], abs=0.01)


@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
def test_small_rosters_equal_exhaustive_search(rng, objective):
    today, weights = rng.integers(6, 9, 4), rng.dirichlet(np.full(4, 5))
    duels = {pair: random_moves(rng, 2, 2, 0.1) for pair in itertools.combinations(NAMES, 2)}
    roster = eh.Roster({name: (hp, 4, 11) for name, hp in zip(NAMES, today, strict=True)}, duels)
    hp = np.array(list(itertools.product(range(4, 12), repeat=4)))
    charts = np.full((len(hp), 4, 4), 0.5)
    for (a, b), rows in duels.items():
        i, j = NAMES.index(a), NAMES.index(b)
        values = eh.solve_duel(eh.Duel(rows), (11, 11), solver="simplex").values
        charts[:, i, j] = values[hp[:, i], hp[:, j]]
        charts[:, j, i] = 1 - charts[:, i, j]
    most = np.quantile(charts.max(axis=(1, 2)), 0.2)
    extras = [
        (eh.Tie("A", "B"), hp[:, 0] == hp[:, 1]),
        (eh.Order("C", "A"), hp[:, 2] <= hp[:, 0]),
        (eh.Lock("D"), hp[:, 3] == today[3]),
        (eh.MaxChanges(2), (hp != today).sum(axis=1) <= 2),
        (eh.MatchupRange(high=most), charts.max(axis=(1, 2)) <= most + 1e-9),
        (eh.Step(2), ((hp - today) % 2 == 0).all(axis=1)),
    ]
    chosen = [extra for extra in extras if rng.random() < 0.35]
    keeps = np.all([np.ones(len(hp), bool), *(mask for _, mask in chosen)], axis=0)
    arguments = {
        "limits": [limit for limit, _ in chosen],
        "objective": objective,
        "weights": weights,
    }
    if not keeps.any():
        with pytest.raises(eh.NoSolutionError):
            eh.balance_roster(roster, **arguments, **AMPLE)
        return
    result = eh.balance_roster(roster, **arguments, **AMPLE)
    edges = np.abs(charts @ weights - 0.5)
    scores = edges.max(axis=1) if objective == "worst-case" else np.sqrt(edges**2 @ weights)
    best = hp[keeps & (scores <= scores[keeps].min() + 1e-12)]
    assert list(result.hp) in best.tolist()
    assert np.abs(result.hp - today).sum() == np.abs(best - today).sum(axis=1).min()


def test_a_flat_stretch_gets_the_smallest_change():
    def outcomes(fighter, opponent, move, reply):
        return [(0.5, 0, 10), (0.5, 10, 0)] if move == "hit" else [(1, 10, 0)]

    moves = {"A": ["hit", "taunt"], "B": ["hit"]}
    roster = eh.Roster.from_function({"A": (24, 1, 40), "B": (13, 1, 40)}, moves, outcomes)
    result = eh.balance_roster(roster, **AMPLE)
    assert (result.status, result.hp) == ("balanced", (20, 13))
    assert result.unused == {"A": ("taunt",), "B": ()}
    assert result.chart_before[0, 1] == pytest.approx(11 / 16)


def test_processes_give_the_same_chart():
    calls = []
    game = eh.roster_chart(MADE_UP, jobs=2, progress=lambda *call: calls.append(call))
    assert_allclose(game.payoffs, eh.roster_chart(MADE_UP, jobs=1).payoffs, atol=1e-14)
    assert calls[-1] == (15, 15)
    assert (eh.balance(game).symmetric, eh.nash(game).value) == (True, pytest.approx(0.5))


@pytest.fixture
def files(command):
    def write(moves, fighters=FIGHTERS):
        Path("m.csv").write_text(MOVES + moves)
        Path("f.csv").write_text(fighters)
        return "m.csv", "f.csv"

    return write


def test_format_1_and_the_written_fighters(command, files):
    both_ways = A_HITS_HARDER + "B,A,y,x,0.5,2,0\nB,A,y,x,0.5,0,1\n"
    done = command(
        "roster",
        *files(both_ways, FIGHTERS.replace("B,2,1,4", "B,2,1,2")),
        "--json",
        "--out",
        "new.csv",
        "--duel-solver",
        "highs",
    )
    expected = {
        "format": 1,
        "status": "balanced",
        "fighters": ["A", "B"],
        "hp": [1, 2],
        "hp_before": [2, 2],
        "min_hp": [1, 1],
        "max_hp": [4, 2],
        "weights": [0.5, 0.5],
        "chart_before": [[0.5, 0.75], [0.25, 0.5]],
        "chart": [[0.5, 0.5], [0.5, 0.5]],
        "win_rates_before": [0.625, 0.375],
        "win_rates": [0.5, 0.5],
        "residual_before": 0.125,
        "residual": 0,
        "rms": 0,
        "worst_matchup": {"winner": "A", "loser": "B", "win_rate": 0.5},
        "stuck": {"A": "min", "B": "max"},
        "unused": {"A": [], "B": []},
        "objective": "least-squares",
        "optimal": True,
        "binding": [],
        "solver": "search",
    }
    assert {key: json.loads(done.stdout)[key] for key in expected} == expected
    assert dict(eh.read_roster("m.csv", "new.csv").fighters) == {"A": (1, 1, 4), "B": (2, 1, 2)}


@pytest.mark.parametrize(
    ("moves", "fighters", "message"),
    [
        (A_HITS_HARDER, FIGHTERS + "C,2,1,4\n", "no moves for A against C and B against C"),
        (
            A_HITS_HARDER + "A,Bb,x,y,1,0,1\n",
            FIGHTERS,
            "line 4 has the fighter 'Bb'.*Did you mean 'B'",
        ),
        (A_HITS_HARDER + "B,A,y,x,1,2,0\n", FIGHTERS, "A against B and B against A disagree"),
        ("A,B,x,y,0.5,0,2\n", FIGHTERS, "A against B: The probabilities of x against y sum to 0.5"),
        (A_HITS_HARDER, FIGHTERS + "A,2,1,4\n", "line 4 has a blank or repeated name"),
        (A_HITS_HARDER, FIGHTERS.replace("A,2", "A,9"), "A has 9 hp, outside"),
        (A_HITS_HARDER, FIGHTERS.replace("A,2", "A,2.5"), "A's hp is 2.5"),
    ],
)
def test_bad_rosters(files, moves, fighters, message):
    with pytest.raises(eh.InputError, match=message):
        eh.read_roster(*files(moves, fighters))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"step": 0.5}, "step is 0.5"),
        ({"limits": [eh.Lock("Mank")]}, "Did you mean 'Monk'"),
        ({"objective": "potential"}, "least-squares or worst-case"),
        ({"weights": [1, 2]}, "2 fighter weights"),
        ({"limits": [eh.MatchupRange(30, 70)]}, "from 0 to 1"),
        ({"jobs": 0}, "jobs is 0"),
    ],
)
def test_bad_arguments_are_found_before_any_duel(arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.balance_roster(
            MADE_UP, progress=lambda *_: pytest.fail("A duel was solved."), **arguments
        )


def test_a_users_rectangular_tables(rng):
    r, c, a = np.array([-1, 0, 1, 2.0]), np.array([-0.5, 0, 0.5]), rng.normal(size=(2, 3))
    tables = eh.Tabulated(
        {(f"R{i}", f"C{j}"): np.tanh(a[i, j] + c - r[:, None] / 2) for i, j in np.ndindex(2, 3)},
        {"R0": r, "R1": r, "C0": c, "C1": c, "C2": c},
    )
    result = eh.balance(tables.game, tables, value=0, objective="worst-case", **AMPLE)
    h = np.array(list(itertools.product(r, r, c, c, c)))
    f = np.tanh(a + h[:, None, 2:] - h[:, :2, None] / 2)
    assert result.optimal
    assert result.residual == pytest.approx(
        np.abs(np.hstack([f.mean(axis=1), f.mean(axis=2)])).max(axis=1).min()
    )
    assert_allclose(tables.game.payoffs, np.tanh(a))


def test_noisy_tables_get_no_proof():
    tables = eh.Tabulated({("A", "B"): [[0.7, 0.8], [0.75, 0.6]]}, [0, 1], total=1)
    result = eh.balance(tables.game, tables)
    assert (result.optimal, result.row_handicaps.tolist()) == (False, [1, 1])
    assert "sometimes helps" in result.notes[-1]


@pytest.mark.parametrize(
    ("tables", "handicaps", "message"),
    [
        ({("A", "B"): np.eye(3)}, [0, 1, 3], "even steps"),
        ({("A", "B"): np.eye(2)}, [1, 2], "include 0"),
        ({("A", "B"): np.eye(3)}, [0, 1], r"shape \(3, 3\)"),
        ({("A", "B"): [[np.nan]]}, [0], "A against B: The cell"),
        ({("A", "B"): [[1]], ("A", "C"): [[1]]}, [0], "no table for B against C"),
        ({("A", "B"): [[1]], ("B", "A"): [[1]]}, [0], "do not sum to 1"),
        ({("A", "B"): [[1]]}, {"A": [0]}, "no list of handicaps for B"),
        ([1], [0], "Give the tables as a dict"),
    ],
)
def test_bad_tables(tables, handicaps, message):
    with pytest.raises(eh.InputError, match=message):
        eh.Tabulated(tables, handicaps, total=1)


def test_case_and_spacing_are_merged_with_a_note(files):
    roster = eh.read_roster(*files("A,B,low kick,y,0.5,0,2\na,B,Low Kick,y,0.5,1,0\n"))
    assert roster.duel("A", "B").row_moves == ("low kick",)
    assert roster.notes == ("Read 'Low Kick' as 'low kick'.", "Read 'a' as 'A'.")
