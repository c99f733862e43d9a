"""Games between teams, against listing every team and solving their game with SciPy."""

import json
import pickle
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from oracles import DATA
from scipy.optimize import linprog

import evenhand as eh
from evenhand.problems.errors import TimeLimitError
from evenhand.problems.teams import Pool
from evenhand.solvers.nash import team_certificate
from evenhand.solvers.nash import teams as solving

# A beats B, B beats C, C beats A, and D loses to them all.
CYCLE = eh.Game([[0, 1, -1, 2], [-1, 0, 1, 2], [1, -1, 0, 2], [-2, -2, -2, 0]], list("ABCD"))
COSTS = {"A": 3, "B": 3, "C": 2, "D": 1}


def every_team(costs, size, copies=1, points=np.inf):
    picks = combinations_with_replacement(range(len(costs)), size)
    teams = np.array([np.bincount(pick, minlength=len(costs)) for pick in picks])
    return teams[(teams.max(axis=1) <= copies) & (teams @ costs <= points + 1e-12)]


def listed_value(cells):
    lowest = cells.min() - 1
    return 1 / linprog(np.ones(len(cells)), (lowest - cells).T, -np.ones(len(cells.T))).fun + lowest


def check_against_listing(game, result, costs, size, copies, points):
    """Returns the gap of the result's teams in the game of all teams."""
    legal, shares = [], []
    for side in ("row", "col"):
        names, played = getattr(result, f"{side}s"), getattr(result, f"{side}_teams")
        legal.append(every_team([costs[name] for name in names], size, copies, points))
        teams = np.array([[team.members.get(name, 0) for name in names] for team in played])
        weights = np.array([team.weight for team in played])
        assert all(team in legal[-1].tolist() for team in teams.tolist())
        assert weights.min() > 0
        assert weights.sum() == pytest.approx(1)
        shares.append(weights @ teams / size)
        assert getattr(result, f"{side}_strategy") == pytest.approx(shares[-1], abs=1e-9)
        assert getattr(result, f"{side}_inclusion") == pytest.approx(weights @ (teams > 0))
    a = game.payoffs
    value = listed_value(legal[0] @ a @ legal[1].T / size**2)
    assert result.value == pytest.approx(value, abs=result.gap + 1e-8)
    return ((legal[0] @ a @ shares[1]).max() - (shares[0] @ a @ legal[1].T).min()) / size


@pytest.mark.parametrize(
    ("shape", "copies", "points"),
    [
        *((shape, 1, points) for shape in ("symmetric", (10, 10)) for points in (None, 17)),
        ((7, 5), 2, None),
        ((7, 5), 3, 16.5),
    ],
    ids=str,
)
def test_teams_of_four_agree_with_listing(shape, copies, points):
    rng = np.random.default_rng(1)
    a = rng.normal(size=(10, 10) if shape == "symmetric" else shape)
    game = eh.Game(a - a.T if shape == "symmetric" else a)
    # Stronger strategies cost more, so that the budget binds.
    costs = dict(zip(game.cols, 1 + np.argsort(np.argsort(-game.payoffs.sum(0))), strict=True))
    costs |= dict(zip(game.rows, 1 + np.argsort(np.argsort(game.payoffs.sum(1))), strict=True))
    budget = {"costs": costs, "points": points} if points else {}
    result = eh.nash(game, team=4, copies=copies, **budget)
    assert (result.status, result.team, result.copies) == ("optimal", 4, copies)
    assert result.points == points
    assert result.gap < 1e-9
    assert check_against_listing(game, result, costs, 4, copies, points or np.inf) < 1e-9
    if points:
        free = eh.nash(game, team=4, copies=copies)
        assert abs(result.row_strategy - free.row_strategy).max() > 0.01
    else:
        assert len(result.row_teams) <= len(game.rows)


def test_a_budget_holds_for_each_team_and_not_on_average():
    result = eh.nash([[9], [0], [0]], team=2, costs=[5, 2, 1, 0], copies=2, points=5.5)
    assert (result.value, result.row_strategy[0]) == (0, 0)


def test_costs_add_up_as_decimals_do():
    result = eh.nash(CYCLE, team=2, costs=[0.1, 0.2, 1e30, 0.25], points=0.3)
    assert [team.members for team in result.row_teams] == [{"A": 1, "B": 1}]


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1, 1e9), (1e307, 0)])
def test_the_units_do_not_matter(unit, offset):
    game = eh.Game(CYCLE.payoffs * unit + offset, CYCLE.rows)
    result = eh.nash(game, team=2, costs=COSTS, points=5)
    assert result.status == "optimal"
    assert [team.members for team in result.row_teams] == [{"B": 1, "C": 1}]


def test_huge_cells_that_nobody_plays_do_not_matter():
    a = np.random.default_rng(0).normal(size=(5, 5))
    rest = eh.nash(a[1:, 1:], team=2, costs=range(1, 5), points=5)
    a[0], a[:, 0] = -1e12, 1e12
    result = eh.nash(a, team=2, costs=range(5), points=5)
    assert (result.status, result.value) == ("optimal", pytest.approx(rest.value))


def test_the_whole_pool_and_no_limit_on_copies():
    assert eh.nash(CYCLE, team=12, copies=3).row_teams[0].members == dict.fromkeys("ABCD", 3)
    assert eh.nash(CYCLE, team=2, copies=9).row_strategy == pytest.approx([1 / 3] * 3 + [0])


def test_rates_bound_the_share_of_slots():
    result = eh.nash(CYCLE, team=3, rates={"row:A": (0, 0)})
    assert [team.members for team in result.row_teams] == [{"B": 1, "C": 1, "D": 1}]
    assert result.value == pytest.approx(-2 / 3)
    assert result.constraints == ("row:A = 0",)


@pytest.mark.parametrize("copies", [1, 2, 5])
def test_the_certificate_finds_the_best_team_or_errs_high(monkeypatch, copies):
    rng = np.random.default_rng(copies)
    costs = rng.uniform(1, 5, 9)
    gains = costs + rng.normal(size=9) - 4
    pool = Pool("row", "abcdefghi", 5, copies, costs, np.sort(costs)[:5].sum() + 2)
    best = (every_team(costs, 5, copies, pool.points) @ gains).max() / 5
    assert team_certificate.most_gained(pool, gains) == pytest.approx(best)
    monkeypatch.setattr(team_certificate, "_MOST_PARTIAL_TEAMS", 4)
    assert team_certificate.most_gained(pool, gains) >= best - 1e-12


def test_a_wrong_reply_is_not_believed(monkeypatch):
    monkeypatch.setattr(solving._Oracle, "reply", lambda self, *_: self.pool.cheapest())
    result = eh.nash(CYCLE, team=2, costs=[3, 3, 2, 1], points=4)
    assert result.status == "inaccurate"
    assert result.gap == pytest.approx(check_against_listing(CYCLE, result, COSTS, 2, 1, 4))
    assert "found no better team" in result.notes[-1]


def test_the_time_limit_leaves_teams_and_their_true_gap(monkeypatch):
    replies, reply = iter(range(3)), solving._Oracle.reply

    def until_time_is_up(*arguments):
        if next(replies, None) is None:
            raise TimeLimitError("Out of time.")
        return reply(*arguments)

    monkeypatch.setattr(solving._Oracle, "reply", until_time_is_up)
    game = eh.Game(np.random.default_rng(0).normal(size=(10, 10)))
    costs = dict(zip(game.rows, range(10), strict=True))
    result = eh.nash(game, team=4, costs=costs, points=14)
    assert result.status == "inaccurate"
    assert result.gap == pytest.approx(check_against_listing(game, result, costs, 4, 1, 14))
    assert "time limit of 60 s" in result.notes[-1]
    with pytest.raises(eh.SolverError, match="time limit of 5 s"):
        eh.nash(game, team=4, costs=costs, points=14, time_limit=5)


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--team 0", 2, "size of a team is 0"),
        ("--team 9 --copies 2", 2, "larger than the pool: the row player can fill only 8 slots"),
        ("--team 20000 --copies 20000", 2, "at most 10,000"),
        ("--team 2 --copies 0", 2, "limit on copies is 0"),
        ("--copies 2", 2, "--copies needs --team"),
        ("--team 2 --points 3", 2, "--points needs --costs"),
        ("--costs 1,1,1,1", 2, "--costs needs --team and --points"),
        ("--team 2 --costs 1,1,1 --points 3", 2, "3 strategy costs for 4 strategies"),
        ("--team 2 --costs 1,1,1,-1 --points 3", 2, "cost of D is -1"),
        ("--team 2 --costs 1,1,x,1 --points 3", 2, "cost of C is 'x'"),
        ("--team 2 --costs 1,1,1,1 --points 0", 2, "points is 0"),
        ("--team 2 --costs 3,3,2,1 --points 2", 3, "of C and D, costs 3"),
        ("--team 2 --rate A 0.6 1", 3, "fills at most 1 of the 2 slots"),
        ("--team 2 --ranges", 2, "--ranges describes the equilibria of the game without teams"),
        ("--team 2 --floor 0", 2, "--floor describes"),
        ("--team 2 --maxent", 2, "--maxent describes"),
        ("--team 2 --costs 1,1,1,1 --points 3 --rate A 0 0", 2, "--rate can't be combined with"),
        ("--team 2 --solver simplex", 4, "simplex can't take"),
        ("--team 2 --costs 1,1,1,1 --points 3 --solver scs", 4, "scs can't solve the MILP for a"),
    ],
)
def test_errors_name_the_cause(command, flags, code, message):
    eh.write_game(CYCLE, "chart.csv")
    run = command("nash", "chart.csv", *flags.split())
    assert (run.returncode, run.stdout) == (code, "")
    assert message in run.stderr


def test_the_command_reads_costs_and_writes_teams(command):
    eh.write_game(CYCLE, "chart.csv")
    Path("costs.csv").write_text("Card;Weight;Cost\n;;$\nd;9;1\nC;9;2,0\nB;9;3\nA;9;3\n")
    words = ["nash", "chart.csv", "--team", "2", "--costs", "costs.csv", "--points", "5"]
    run = command(*words, "--json", "--seed", "1", "--out", "teams.csv")
    assert json.loads(run.stdout)["col_teams"] == [{"members": {"B": 1, "C": 1}, "weight": 1}]
    assert "They are for play without --team" in run.stderr
    assert "play_rate,inclusion\nrow,A,0.0,0.0\nrow,B,0.5,1.0" in Path("teams.csv").read_text()
    assert command(*words, "--out", "costs.csv").returncode == 2


def test_reports_show_the_teams(tmp_path):
    result = pickle.loads(pickle.dumps(eh.nash(CYCLE, team=6, copies=2)))
    eh.write_result(result, tmp_path / "teams.xlsx")
    book = openpyxl.load_workbook(tmp_path / "teams.xlsx")
    assert list(book["Row teams"].values)[1] == (1, "2 × A, 2 × B, 2 × C")
    assert book["Notes"]["A2"].value == "In teams of 6, the row player earns 0."


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_a_team_that_overspends_by_one_point_in_millions_is_not_fielded(modeler):
    game = eh.read_game(DATA / "failing" / "team_bigcosts.csv")
    prices = [10000001, 30000001, 10000001, 50000000, 30000000, 40000001]
    costs = dict(zip(game.rows, prices, strict=True))
    result = eh.nash(game, team=2, copies=3, costs=costs, points=60000000, modeler=modeler)
    assert result.status == "optimal"
    assert check_against_listing(game, result, costs, 2, 3, 60000000) < 1e-9


@pytest.mark.parametrize("points", [10**10, 10**14])
def test_whole_costs_get_no_room_for_rounding(points):
    game = eh.Game([[0, 1], [-1, 0]], ["A", "B"])
    for cost, mix in ((points + 1, [0, 1]), (points, [1, 0])):
        assert eh.nash(game, team=1, costs=[cost, 5], points=points).row_strategy.tolist() == mix
