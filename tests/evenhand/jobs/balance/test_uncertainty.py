import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import beta, norm

import evenhand as eh
from evenhand.jobs.fitting import fitted
from evenhand.jobs.uncertainty import _play_intervals
from evenhand.problems.fit.posterior import Posterior
from evenhand.problems.game import fit_of
from evenhand.problems.options import Flags, spelled

CYCLE = [("A", "B", 30, 10), ("B", "C", 25, 15), ("C", "A", 4, 2)]


def table(lines):
    return pd.DataFrame(
        lines, columns=["deck", "opponent", "won", "lost", "drawn"][: len(lines[0])]
    )


def read(lines, **options):
    return eh.read_game(table(lines), **options)


@pytest.fixture
def cycle_file(command):
    table(CYCLE).to_csv("cycle.csv", index=False)
    return "cycle.csv"


def test_two_strategies_against_the_textbook_interval():
    """A's handicap is half its log odds. Both sides record the games, which count once."""
    found = eh.uncertainty(read([("A", "B", 1200, 800), ("B", "A", 800, 1200)]), confidence=0.8)
    ends = logit(0.6) + norm.ppf([0.1, 0.9]) * np.sqrt(1 / 1200 + 1 / 800)
    assert_allclose(found.row_handicap_intervals[0], ends / 2, atol=0.005)
    assert_allclose(found.row_buff_chances, 1 - found.row_nerf_chances)


def test_a_prior_that_the_chart_was_read_with_is_that_of_the_matchups():
    assert eh.uncertainty(read(CYCLE, prior=10), samples=2).prior == pytest.approx(10)


def drawn_charts(game, count):
    game, rng = fitted(game), np.random.default_rng(0)
    posterior = Posterior(game, fit_of(game))
    return np.array([posterior.draw(rng).payoffs for _ in range(count)])


def test_draws_narrow_the_win_rate():
    """With so many games, it is as uncertain as the mean of their scores."""
    rates = drawn_charts(read([("A", "B", 200, 100, 700)], out_of=10, symmetric=True), 1000) / 10
    scores = np.repeat([1, 0, 0.5], [200, 100, 700])
    assert rates[:, 0, 1].mean() == pytest.approx(scores.mean(), abs=0.002)
    assert rates[:, 0, 1].var() == pytest.approx(scores.var() / 1000, rel=0.15)


def test_a_lone_hard_counter_is_not_explained_away():
    lines = [(f"S{i}", f"S{j}", 15, 15) for j in range(12) for i in range(j)]
    rates = drawn_charts(read([("S0", "S1", 29, 1), *lines[1:]]), 200)
    assert rates[:, 0, 1].mean() == pytest.approx(beta.mean(30, 2), abs=0.04)
    assert rates[:, 2, 3].std() < 0.7 * beta.std(16, 16)  # The others lend each other their games.


@pytest.mark.parametrize(
    ("size", "games", "spread", "quirks", "symmetric", "widest"),
    [
        (16, 5, 0.4, 0.2, True, 0.6),
        (16, 5, 1.2, 0.0, True, 0.4),
        (12, 10, 0.0, 1.0, True, 0.5),
        (8, 20, 0.6, 0.3, False, 0.55),
    ],
)
def test_intervals_cover_the_truth(size, games, spread, quirks, symmetric, widest):
    rng, handicaps, played, widths = np.random.default_rng(0), [], [], []
    for seed in range(6):
        ours, theirs = rng.normal(0, spread, (2, size))
        z = rng.normal(0, quirks, (size, size))
        if symmetric:
            theirs, z = ours, (z - z.T) / 2**0.5
        truth = expit(ours[:, None] - theirs + z)
        won = rng.binomial(games, truth)
        pairs = [(i, j) for i, j in np.ndindex(size, size) if i < j or not symmetric]
        other = "S" if symmetric else "T"
        game = read([(f"S{i}", f"{other}{j}", won[i, j], games - won[i, j]) for i, j in pairs])
        question = {"handicap": "logistic", "value": 0.5}
        found = eh.uncertainty(game, samples=59, seed=seed, **question)
        true = eh.balance(eh.Game(truth, out_of=1), solver="newton", **question).row_handicaps
        handicaps += list(np.prod(found.row_handicap_intervals.T - true, axis=0) <= 0)
        true = eh.nash(truth, solver="simplex").row_strategy
        played += list(np.prod(found.row_play_intervals.T - true, axis=0)[true > 0] <= 1e-12)
        widths += list(np.ptp(found.row_play_intervals, axis=1))
    assert 0.9 <= np.mean(handicaps) < 1
    assert np.mean(played) >= 0.85
    assert np.mean(widths) < widest


def test_play_intervals_hold_the_strategies_that_are_played():
    """Each of 20 strategies is played a tenth of the time, so plain quantiles miss a quarter."""
    rng = np.random.default_rng(0)
    draws, fresh = rng.random((2, 4000, 20)) * (rng.random((2, 4000, 20)) < 0.1)
    high = _play_intervals(draws, 0.95)[:, 1]
    assert (fresh <= high)[fresh > 0].mean() == pytest.approx(0.95, abs=0.012)


def test_one_game_is_little_evidence_however_many_gaps_it_fills():
    lines = [(f"S{i}", f"S{j}", 50, 50) for i in range(20) for j in range(i)]
    game = read([*lines, ("New", "S0", 1, 0)], gaps="estimate")
    found = eh.uncertainty(game, samples=100)
    assert found.row_nerf_chances[game.rows.index("New")] == pytest.approx(0.55, abs=0.15)
    assert all("New" in (one.row, one.col) for one in found.playtests)


def test_games_that_were_set_aside_do_not_count():
    found = eh.uncertainty(read(CYCLE, min_games=10, gaps="even", prior=4), samples=40)
    best = found.playtests[0]
    assert (found.prior, best.row, best.col, best.games) == (4, "A", "C", 0)


def test_the_worth_of_playtests_against_the_drawn_charts():
    """An additive handicap is its row's mean. Ten games measure a rate p with noise p(1−p)/10."""
    lines = [(f"S{i}", f"S{j}", 9 + 3 * j, 12 + i) for j in range(6) for i in range(j)]
    game = read([("S0", "S1", 2, 1), *lines[1:-1]], gaps="estimate")
    charts = drawn_charts(game, 2000)
    handicaps = charts.mean(axis=2)
    for one in eh.uncertainty(game, "additive", samples=2).playtests[:4]:
        rate = charts[:, game.rows.index(one.row), game.cols.index(one.col)]
        explained = (np.cov(rate, handicaps.T)[0, 1:] ** 2).sum() / handicaps.var(axis=0).sum()
        share = explained / (rate.var() + np.mean(rate * (1 - rate)) / 10)
        assert one.variance_removed == pytest.approx(share, rel=0.35)


def test_columns_in_another_order():
    game, order = read(CYCLE), [2, 0, 1]
    shuffled = eh.Game(
        game.payoffs[:, order], game.rows, "CAB", out_of=1, counts=game.counts[:, order]
    )
    found = eh.uncertainty(shuffled, samples=200)
    assert_allclose(found.col_handicap_intervals, found.row_handicap_intervals[order])
    assert_allclose(found.col_play_intervals, found.row_play_intervals[order], atol=1e-9)
    usual = eh.uncertainty(game, samples=200)
    assert_allclose(found.row_handicap_intervals, usual.row_handicap_intervals, atol=0.15)


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"handicap": "logistic", "value": 0.4, "row_weights": [2, 1]},
        {"handicap": "logistic", "limits": [eh.Lock("x"), eh.Bounds(-0.3, 0.3)]},
    ],
)
def test_with_endless_games_the_intervals_close_on_the_answers(question):
    shares = {"ax": 7, "ay": 4, "az": 5, "bx": 2, "by": 6, "bz": 8}
    game = read([(*pair, won * 10**9, (10 - won) * 10**9) for pair, won in shares.items()])
    found, answer = eh.uncertainty(game, samples=5, **question), eh.balance(game, **question)
    assert_allclose(found.row_handicap_intervals.T, [answer.row_handicaps] * 2, atol=1e-3)
    assert_allclose(found.col_handicap_intervals.T, [answer.col_handicaps] * 2, atol=1e-3)
    assert_allclose(found.col_play_intervals.T, [eh.nash(game).col_strategy] * 2, atol=1e-3)
    assert "too few for 95% intervals" in found.notes[-1]


def test_the_seed_decides():
    first, again, other = (eh.uncertainty(read(CYCLE), samples=9, seed=s) for s in (1, 1, 2))
    assert first.to_json() == again.to_json()
    assert not np.array_equal(first.row_play_intervals, other.row_play_intervals)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        (eh.example("ssf2t"), {}, "needs the numbers of games"),
        (eh.Game([[0.9, 0.2]], counts=np.zeros((1, 2, 3))), {}, "No matchup has any games"),
        (read(CYCLE), {"samples": 1}, "samples is 1"),
        (read(CYCLE), {"seed": -1}, "seed is -1"),
        (read(CYCLE), {"confidence": 95}, "like 0.95"),
        (read(CYCLE), {"limits": eh.Step(0.1)}, "not defined under steps"),
    ],
)
def test_bad_input(game, arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.uncertainty(game, **arguments)


@pytest.mark.parametrize("name", ["nash", "balance"])
def test_the_commands_add_it_to_an_answer_from_counts(command, cycle_file, name):
    done = command(name, cycle_file, "--json", "--seed", 3, "--samples", 20, "--confidence", 0.8)
    with spelled(Flags({})):  # Notes name options as their caller types them.
        expected = eh.uncertainty(eh.read_game(cycle_file), samples=20, seed=3, confidence=0.8)
    assert json.loads(done.stdout)["uncertainty"] == json.loads(expected.to_json())
    assert "uncertainty" not in command(name, cycle_file, "--json", "--samples", 0).stdout
    assert "needs the numbers of games" in command(name, "ssf2t", "--samples", 20).stderr
    assert command(name, cycle_file, "--samples", -1).returncode == 2


def test_the_main_answer_stands_where_intervals_are_left_out(command, cycle_file, monkeypatch):
    done = command("balance", cycle_file, "--max-changes", 0, "--seed", 0)
    assert (done.returncode, "Left out the intervals. Intervals are" in done.stderr) == (0, True)
    monkeypatch.setattr("evenhand.jobs.uncertainty._MOST_CELLS", 8)
    done = command("nash", cycle_file)
    assert (done.returncode, "Ask for them with --samples" in done.stderr) == (0, True)


@pytest.mark.parametrize("name", ["out.csv", "out.nfg"])
def test_the_balanced_chart_is_written_as_without_intervals(command, cycle_file, name):
    command("balance", cycle_file, "--samples", 0, "--out", name)
    plain = Path(name).read_text()
    command("balance", cycle_file, "--samples", 2, "--out", name)
    assert Path(name).read_text() == plain
