import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import beta

import evenhand as eh
from evenhand.cli import uncertainty as flags
from evenhand.problems.posterior import Posterior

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


def test_two_strategies_follow_the_beta_distribution():
    """A's handicap is half its log odds. Both sides record the games, which count once."""
    game, rate = read([("A", "B", 12, 8), ("B", "A", 8, 12)]), beta(13, 9)
    found = eh.uncertainty(game, confidence=0.8)
    assert_allclose(found.row_handicap_intervals[0], logit(rate.interval(0.8)) / 2, atol=0.04)
    assert_allclose(found.row_nerf_chances, [rate.sf(0.5), rate.cdf(0.5)], atol=0.04)
    assert_allclose(found.row_buff_chances, 1 - found.row_nerf_chances)


@pytest.mark.parametrize(("prior", "added"), [(None, 1), (2.5, 1.25), (10, 5), (0, 0.5)])
def test_the_prior_is_the_one_that_the_chart_was_read_with(prior, added):
    posterior = Posterior(read([("A", "B", 3, 0)], symmetric=True, prior=prior), None)
    assert_allclose([*posterior.means, *posterior.variances], beta.stats(3 + added, added))


def test_draws_narrow_the_win_rate():
    """It is the mean of Dirichlet(3, 2, 15) over the scores 1, 0 and 1/2."""
    posterior, rng = (
        Posterior(read([("A", "B", 2, 1, 15)], out_of=10, symmetric=True), None),
        np.random.default_rng(0),
    )
    rates = np.array([posterior.draw(rng).payoffs[0, 1] / 10 for _ in range(2000)])
    assert rates.mean() == pytest.approx(10.5 / 20, abs=0.004)
    assert rates.var() == pytest.approx((6.75 / 20 - (10.5 / 20) ** 2) / 21, rel=0.1)


def test_intervals_cover_the_truth():
    rng, handicaps, rates = np.random.default_rng(0), [], []
    for seed in range(30):
        z = rng.normal(0, 0.5, (5, 5))
        truth, pairs = expit(z - z.T), np.transpose(np.triu_indices(5, 1))
        won = rng.binomial(60, truth)
        game = read([(f"S{i}", f"S{j}", won[i, j], 60 - won[i, j]) for i, j in pairs])
        found = eh.uncertainty(game, samples=39, seed=seed, confidence=0.8)
        true = eh.balance(truth, solver="newton").row_handicaps
        handicaps += list(np.prod(found.row_handicap_intervals.T - true, axis=0) <= 0)
        true = eh.nash(truth, solver="simplex").row_strategy
        rates += list(np.prod(found.row_play_intervals.T - true, axis=0) <= 0)
    assert 0.7 < np.mean(handicaps) < 0.9
    assert np.mean(rates) > 0.75  # An interval that ends at 0 holds all the samples there.


def test_one_game_is_little_evidence_however_many_gaps_it_fills():
    lines = [(f"S{i}", f"S{j}", 50, 50) for i in range(20) for j in range(i)]
    game = read([*lines, ("New", "S0", 1, 0)], gaps="estimate")
    found = eh.uncertainty(game, samples=100)
    assert 0.6 < found.row_nerf_chances[game.rows.index("New")] < 0.92
    assert all("New" in (one.row, one.col) for one in found.playtests)
    assert "19 of 210 matchups as unknown" in found.notes[-1]


def test_games_that_were_set_aside_do_not_count():
    found = eh.uncertainty(read(CYCLE, min_games=10, gaps="even", prior=4), samples=40)
    best = found.playtests[0]
    assert (found.prior, best.row, best.col, best.games, best.win_rate) == (4, "A", "C", 0, 0.5)


def test_the_worth_of_playtests_with_additive_handicaps():
    """Each handicap is its row's mean, so a matchup's part of the variance is its own."""
    variances = np.array([beta.var(won + 1, lost + 1) for *_, won, lost in CYCLE])
    shares = variances / variances.sum() * 10 / (np.array([42, 42, 8]) + 10)
    found = eh.uncertainty(read(CYCLE), "additive", samples=2).playtests
    assert [one.row + one.col for one in found] == ["AC", "BC", "AB"]
    assert_allclose([one.variance_removed for one in found], shares[::-1], rtol=1e-6)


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
        (eh.Game([[0.9, 0.2]], counts=[[[1, 2, 0], [3, 1, 0]]]), {}, "not the win rates"),
        (eh.Game([[0.9, 0.2]], counts=np.zeros((1, 2, 3))), {}, "No matchup has any games"),
        (eh.Game([[0.5, 0.6], [0.4, 0.5]], counts=[[[3, 2, 0]] * 2] * 2), {}, "counts are not"),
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
    expected = eh.uncertainty(eh.read_game(cycle_file), samples=20, seed=3, confidence=0.8)
    assert json.loads(done.stdout)["uncertainty"] == json.loads(expected.to_json())
    assert "uncertainty" not in command(name, cycle_file, "--json", "--samples", 0).stdout
    assert "needs the numbers of games" in command(name, "ssf2t", "--samples", 20).stderr
    assert command(name, cycle_file, "--samples", -1).returncode == 2


def test_the_main_answer_stands_where_intervals_are_left_out(command, cycle_file, monkeypatch):
    done = command("balance", cycle_file, "--max-changes", 0)
    assert (done.returncode, "Left out the intervals. Intervals are" in done.stderr) == (0, True)
    monkeypatch.setattr(flags, "_MOST_CELLS", 8)
    done = command("nash", cycle_file)
    assert (done.returncode, "Ask for them with --samples" in done.stderr) == (0, True)


@pytest.mark.parametrize("name", ["out.csv", "out.nfg"])
def test_the_balanced_chart_is_written_as_without_intervals(command, cycle_file, name):
    command("balance", cycle_file, "--samples", 0, "--out", name)
    plain = Path(name).read_text()
    command("balance", cycle_file, "--samples", 2, "--out", name)
    assert Path(name).read_text() == plain
