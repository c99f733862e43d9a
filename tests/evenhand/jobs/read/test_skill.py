"""The chart at equal skill, against the truth of made-up seasons and against a dense refit."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from ranked import PLAYERS, RATINGS, Season, teams
from scipy.special import expit

import evenhand as eh
from evenhand.solvers.fit import solve

FLAGS = ["--players", "player1,player2"]
SMALL = Season.made_up(0, 4, 30, edge=0.4)
each_fit = pytest.mark.parametrize("fit", [RATINGS, PLAYERS], ids=["ratings", "players"])


@pytest.fixture(scope="module")
def log():
    return SMALL.log(1500)


def column(result, key):
    return np.array([getattr(line, key) for line in result.skill.strategies])


def has_note(result, words):
    return any(words in note for note in result.notes)


def without_ids(log):
    return log.drop(columns=["player1", "player2"])


@each_fit
def test_win_rates_are_near_the_truth_where_raw_ones_mislead(fit):
    season = Season.made_up(1)
    result = eh.read(season.log(60_000), **fit)
    truth, (low, high) = season.win_rates(result.rows), column(result, "interval").T
    assert np.abs(column(result, "raw") - truth).max() > 0.15
    assert np.abs(column(result, "equal_skill") - truth).max() < 0.025
    assert ((low < truth) & (truth < high) & (high - low < 0.06)).all()
    assert not has_note(result, "too few such games")


def test_ratings_fit_is_a_logistic_regression():
    """With two characters and next to no prior, the fit is the plain one on three columns."""
    log = Season.made_up(2, 2, 50, edge=0.3).log(4000)
    sign = (log.character1 == "Hero 1") * 1.0 - (log.character2 == "Hero 1")
    X = np.c_[sign, (log.rating1 - log.rating2) / 400, np.ones(len(log))]
    beta = np.zeros(3)
    for _ in range(8):
        p = expit(X @ beta)
        information = X.T * (p * (1 - p)) @ X
        beta += np.linalg.solve(information, X.T @ (log.result - p))
    result = eh.read(without_ids(log), **RATINGS, prior=0)
    cell = result.payoffs[result.rows.index("Hero 1"), result.cols.index("Hero 2")]
    assert cell == pytest.approx(expit(beta[0]), abs=3e-4)
    margin = 1.96 * np.sqrt(np.linalg.inv(information)[2, 2])
    found = [result.skill.first_player, *result.skill.first_player_interval]
    assert found == pytest.approx(expit(beta[2] + np.array([0, -margin, margin])), abs=5e-4)


def test_raw_and_pick_rates_are_those_of_the_log(log):
    result = eh.read(log, **PLAYERS)
    picks = pd.concat([log.character1, log.character2]).value_counts(normalize=True)
    assert column(result, "pick_rate") == pytest.approx(picks[list(result.rows)].to_numpy())
    assert column(result, "raw") == pytest.approx(eh.read_game(log, prior=0).payoffs.mean(axis=1))
    assert column(result, "equal_skill") == pytest.approx(result.payoffs.mean(axis=1))


def test_winners_and_losers_show_no_edge(log):
    won = log.result == 1
    sides = {"winner": (won, "character"), "loser": (~won, "character")}
    sides |= {"winner_rating": (won, "rating"), "loser_rating": (~won, "rating")}
    frame = pd.DataFrame({k: log[f"{x}1"].where(at, log[f"{x}2"]) for k, (at, x) in sides.items()})
    result = eh.read(frame, ratings=["winner_rating", "loser_rating"])
    assert result.skill.first_player is None
    assert column(result, "equal_skill") == pytest.approx(SMALL.win_rates(result.rows), abs=0.05)


def test_sides_that_differ_get_lines_of_their_own(log):
    result = eh.read(log.assign(character2="Foe " + log.character2), **RATINGS)
    assert column(result, "side").tolist() == ["row"] * 4 + ["col"] * 4
    assert column(result, "equal_skill")[4:] == pytest.approx(result.payoffs.mean(axis=0))
    assert column(result, "pick_rate").sum() == pytest.approx(2)


@pytest.mark.parametrize(
    ("flags", "solver"),
    [("--solver scs", "scs"), ("--modeler cvxpy", "ipopt"), ("--modeler pyomo", "ipopt")],
)
def test_named_solver_gets_the_declared_model(command, flags, solver):
    SMALL.log(200).to_csv("log.csv", index=False)
    direct = eh.read("log.csv", **PLAYERS)
    declared = json.loads(command("read", "log.csv", *FLAGS, *flags.split(), "--json").stdout)
    assert (direct.solver, declared["solver"]) == ("newton", solver)
    assert (solver, "equal-skill") in [(x["solver"], x["model"]) for x in declared["stages"]]
    assert np.array(declared["payoffs"]) == pytest.approx(direct.payoffs, abs=1e-3)


def test_wrong_answer_of_a_solver_is_not_mended_in_its_name(monkeypatch):
    monkeypatch.setattr(solve, "_by_model", lambda problem, *_: np.zeros(len(problem.spreads)))
    with pytest.raises(eh.SolverError, match="clarabel found no certified fit"):
        eh.read(SMALL.log(200), **PLAYERS, solver="clarabel")


def test_solver_is_refused_where_it_has_no_use(log):
    with pytest.raises(eh.SolverError, match=r"highs can't solve the model of skill.*clarabel"):
        eh.read(log, **PLAYERS, solver="highs")
    with pytest.raises(eh.InputError, match=r"Nothing is fitted.*Leave out solver="):
        eh.read(pd.DataFrame([[1, 2], [3, 4]]), solver="clarabel")
    with pytest.raises(eh.InputError, match="newton declares no model"):
        eh.read(log, **PLAYERS, solver="newton", modeler="pyomo")


def test_players_who_never_switch_get_a_note_and_wide_intervals():
    loyal, mixed = (
        eh.read_game(Season.made_up(0, 4, 30, loyalty=loyalty).log(3000), **PLAYERS)
        for loyalty in (1, 0)
    )
    assert [has_note(game, "too few such games") for game in (loyal, mixed)] == [True, False]
    wide, narrow = (np.ptp(column(eh.read(x), "interval"), axis=1) for x in (loyal, mixed))
    assert wide.min() > 3 * narrow.max()
    wide, narrow = (
        np.ptp(eh.uncertainty(x, samples=40).row_handicap_intervals, axis=1) for x in (loyal, mixed)
    )
    assert wide.min() > 2 * narrow.max()


def test_ratings_get_their_warnings(log):
    assert has_note(eh.read(without_ids(log), **RATINGS), "already holds that character's strength")
    ratings, lines = np.full(30, 1500), []
    for p, q, won in zip(log.player1, log.player2, log.result, strict=True):
        earlier = ratings[[p, q]]
        ratings[[p, q]] += (20 * won - 10) * np.array([1, -1])
        lines.append([earlier, ratings[[p, q]]])
    for (first, second), leaks in zip(np.transpose(lines, (1, 2, 0)), (False, True), strict=True):
        result = eh.read(log.assign(rating1=first, rating2=second), **RATINGS, **PLAYERS)
        assert has_note(result, "seem to be from after each game") == leaks


@pytest.mark.parametrize("job", ["read", "nash", "balance"])
def test_commands_and_reports_show_it(command, log, job):
    log.to_csv("log.csv", index=False)
    quick = {
        "read": [],
        "nash": ["--solver", "simplex"],
        "balance": ["--solver", "newton", "--verbose"],
    }[job]
    quick += ["--samples", "0"] * (job != "read")
    done = command(job, "log.csv", *FLAGS, *quick, "--out", "out.xlsx")
    assert "Pick rate" in done.stdout
    assert "listed first wins" in done.stdout
    expected = eh.read(log, **PLAYERS)
    _, *lines = openpyxl.load_workbook("out.xlsx")["Skill"].values
    assert [line[3] for line in lines] == pytest.approx(column(expected, "equal_skill"))
    document = json.loads(command(job, "log.csv", *FLAGS, *quick, "--json").stdout)
    assert document["skill"] == expected.to_dict()["skill"]


def test_a_named_solver_fits_a_log_of_teams():
    log = teams(0.5 * np.eye(6)[0], np.random.default_rng(0), 300, 2)
    declared, direct = eh.read(log, solver="clarabel"), eh.balance(eh.read_game(log), samples=0)
    assert declared.solver == "clarabel"
    assert declared.payoffs.mean(axis=1) == pytest.approx(direct.row_before, abs=1e-3)


def test_a_fit_that_release_0_2_saved():
    path = Path(__file__).parents[3] / "data" / "stored" / "reading_with_fit.json"
    saved, result = json.loads(path.read_text("utf-8")), eh.read(path)
    assert result.payoffs.tolist() == saved["payoffs"]
    for key, margin in (("pick_rate", 1e-9), ("interval", 0.01)):
        expected = np.array([line[key] for line in saved["skill"]["strategies"]])
        assert column(result, key) == pytest.approx(expected, abs=margin)
    assert column(result, "raw")[0] == pytest.approx((0.5 + 106 / 174 + 55 / 93) / 3)  # Its counts.
    assert eh.balance(eh.read_game(path), samples=5).verdicts[1] == "nerf"


def test_page_draws_it(log, tmp_path):
    eh.write_result(eh.read(log, **PLAYERS), tmp_path / "page.html")
    assert 'alt="Raw and at equal skill.' in (tmp_path / "page.html").read_text("utf-8")


def test_saved_fit_keeps_its_intervals(command, log):
    log.to_csv("log.csv", index=False)
    assert command("read", "log.csv", *FLAGS, "--out", "fit.json").returncode == 0
    saved, fitted = eh.read_game("fit.json"), eh.read_game(log, **PLAYERS)
    assert eh.read(saved).skill == eh.read(fitted).skill
    first, second = (eh.uncertainty(game, samples=5) for game in (saved, fitted))
    assert first.row_handicap_intervals == pytest.approx(second.row_handicap_intervals)
    assert all(test.games.is_integer() for test in first.playtests)
    document = json.loads(Path("fit.json").read_text("utf-8"))
    del document["fit"]["counts"][0]
    Path("fit.json").write_text(json.dumps(document))
    with pytest.raises(eh.InputError, match="fit at equal skill is incomplete"):
        eh.read_game("fit.json")
