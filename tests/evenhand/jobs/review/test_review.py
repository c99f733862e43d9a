"""Reviews of patches whose true effect is known."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from ranked import PLAYERS, Season
from scipy.special import expit
from scipy.stats import norm

import evenhand as eh

NAMES = ["Ax", "Bow", "Club", "Dart", "Epee", "Flail"]
CHART = ",Ax,Bow,Club\nAx,5,7,7\nBow,3,5,5\nClub,3,5,5\n"
EVEN = ",Ax,Bow,Club\nAx,5,5,5\nBow,5,5,5\nClub,5,5,5\n"


def ladder(*leads):
    """A chart in which each strategy's win rate is 50% plus its lead, in points."""
    leads = np.array(leads) / 100
    return 0.5 + leads[:, None] - leads


def exact(rates, names=NAMES):
    return eh.Game(rates, names[: len(rates)], out_of=1)


def played(rates, games, rng=None, names=NAMES):
    """Without `rng`, the games go just as expected."""
    games = np.triu(np.broadcast_to(games, rates.shape), 1)
    won = rng.binomial(games, rates) if rng else games * rates
    won = won + (games - won).T
    counts = np.stack([won, won.T, 0 * won], axis=2)
    return eh.Game((won + 1) / (won + won.T + 2), names[: len(won)], out_of=1, counts=counts)


def has_note(result, words):
    return any(words in note for note in result.notes)


@pytest.mark.parametrize("chart", [exact, lambda x: played(x, 20_000)], ids=["exact", "played"])
def test_every_verdict(chart):
    result = eh.review(chart(ladder(8, 8, -8, -6, 0, -2)), chart(ladder(0, 4, 5, -10, 3, -2)))
    *moved, still = result.verdicts
    assert moved == ["worked", "fell short", "overshot", "wrong way", "side effect"]
    assert still == ("unchanged" if chart is exact else "within noise")
    assert result.before == pytest.approx([0.58, 0.58, 0.42, 0.44, 0.5, 0.48], abs=1e-4)
    assert result.after == pytest.approx([0.5, 0.54, 0.55, 0.4, 0.53, 0.48], abs=1e-4)
    assert "Above the target now: Club (55.0%), Bow (54.0%) and Epee (53.0%)." in str(result)
    assert has_note(result, "Took both charts as exact") == (chart is exact)
    assert ("±" in str(result)) == (chart is not exact)


def test_interval_is_the_textbook_one_where_all_matchups_have_like_games():
    even = played(ladder(0, 0, 0, 0), 100)
    # Three matchups of four cells, in two charts. Four strategies share half of the 5%.
    margin = norm.isf(0.025 / 4 / 2) * np.sqrt(2 * 3 * 0.25 / 100) / 4
    expected = np.tile([-margin, margin], (4, 1))
    assert np.array(eh.review(even, even).change_intervals) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("fewest", [0, 200], ids=["sparse", "full"])
def test_two_samples_of_one_game_seldom_differ(fewest):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        quirks = np.triu(rng.normal(0, 0.6, (6, 6)), 1)
        truth = expit(quirks - quirks.T)
        sizes = fewest + (10 ** rng.uniform(-0.3, 2.5, (2, 6, 6))).astype(int)
        result = eh.review(*(played(truth, games, rng) for games in sizes))
        alarms += bool(result.matchups) or set(result.verdicts) != {"within noise"}
    assert alarms <= 5


def test_only_the_matchup_that_moved_is_named():
    before, rng = ladder(3, 0, -3, 2, -2), np.random.default_rng(1)
    after = before.copy()
    after[1, 3], after[3, 1] = 0.7, 0.3
    (moved,) = eh.review(played(before, 500, rng), played(after, 500, rng)).matchups
    assert (moved.row, moved.col) == ("Bow", "Dart")
    assert 0 < moved.change_interval[0] < 0.22 < moved.change_interval[1]


def test_newcomer_does_not_pass_for_a_change():
    before = exact(ladder(4, -4, 0), ["Ax", "Bow", "Old"])
    result = eh.review(before, exact(ladder(20, -4, 4), ["New", "BOW", "Ax"]))
    assert result.rows == ("Ax", "Bow", "Old", "New")
    assert result.verdicts == ("unchanged", "unchanged", "removed", "new")
    assert result.before == pytest.approx((0.54, 0.46, 0.5, None))
    assert result.after == pytest.approx((0.54, 0.46, None, 0.7))
    assert result.matchups == ()


def test_nobody_worked_who_is_shown_to_be_still_off():
    result = eh.review(played(ladder(10, -10), 2000), played(ladder(2, -2), 2000))
    assert 0.5 < result.after_intervals[0][0] < 0.51
    assert result.verdicts == ("fell short",) * 2


def test_plan_sets_the_targets():
    before = exact(ladder(10, -5, -5))
    plan = eh.balance(before, limits=[eh.Bounds(-0.1, 0.1)], solver="newton")
    followed = eh.review(before, exact(plan.payoffs), plan)
    assert followed.predicted == pytest.approx(plan.row_after)
    assert followed.verdicts == ("worked",) * 3
    assert eh.review(before, exact(plan.payoffs)).verdicts == ("fell short",) * 3
    assert "Did not move as planned: Ax, Bow and Club." in str(eh.review(before, before, plan))


def test_sides_that_differ():
    before = eh.Game([[4, 2], [0, 2]], ["Fire", "Ice"], ["Imp", "Ogre"])
    result = eh.review(before, eh.Game([[1, 1], [3, 3]], before.rows, before.cols))
    assert (result.win_rates, result.even, result.after) == (False, 2, (1, 3))
    assert result.verdicts == ("overshot", "overshot")
    assert result.columns.verdicts == ("unchanged", "unchanged")


def test_ratings_alone_show_a_nerf():
    season = Season.made_up(0, 4, 200)
    logs = season.log(8000), season.nerfed({"Hero 1": 0.4}).log(8000, 1)
    result = eh.review(*(log.drop(columns=["player1", "player2"]) for log in logs))
    low, high = result.change_intervals[result.rows.index("Hero 1")]
    assert -0.13 < low < -0.07 < high < -0.02


def test_players_who_move_do_not_pass_for_a_patch():
    season = Season.made_up(0, 4, 60)
    shuffled = Season(season.leads, season.skills, season.picks[::-1])
    logs = season.log(4000), shuffled.log(4000, 1)
    assert set(eh.review(*logs, as_observed=True).verdicts) != {"within noise"}
    result = eh.review(*logs)
    assert (set(result.verdicts), result.solver) == ({"within noise"}, "newton")
    mixed = eh.review(logs[0].filter(regex="character|result"), eh.read_game(logs[1], **PLAYERS))
    assert has_note(mixed, "Only one chart is at equal skill")


@pytest.mark.parametrize(
    ("after", "keywords", "message"),
    [
        (exact(ladder(1, -1), ["X", "Y"]), {}, "no matchup in common"),
        (eh.Game([[0, -1], [1, 0]], NAMES[:2]), {}, "Only the earlier chart holds win rates"),
        (None, {"plan": exact(ladder(0, 0), ["X", "Y"])}, "The plan is for X and Y"),
        (None, {"plan": 3}, "of type int"),
        (None, {"confidence": 95}, "between 0 and 1"),
        (None, PLAYERS, "Leave out players="),
        (None, {"where_after": ["patch=2"]}, "Only a log has lines"),
    ],
)
def test_refusals(after, keywords, message):
    before = exact(ladder(5, -5))
    with pytest.raises(eh.InputError, match=message):
        eh.review(before, after or before, **keywords)


@pytest.fixture
def charts(command):
    Path("old.csv").write_text(CHART)
    Path("new.csv").write_text(EVEN)


@pytest.mark.parametrize("plan", ["plan.json", "plan.csv", "plan.xlsx"])
def test_command_with_a_saved_plan(command, charts, plan):
    command("balance", "old.csv", "--solver", "newton", "--out", plan)
    document = json.loads(command("review", "old.csv", "new.csv", "--plan", plan, "--json").stdout)
    assert document["before"] == pytest.approx([19 / 30, 13 / 30, 13 / 30])
    assert document["after"] == pytest.approx([0.5] * 3) == document["predicted"]
    assert document["verdicts"] == ["worked"] * 3
    assert document == eh.review("old.csv", "new.csv", plan).to_dict()
    assert command("review", "old.csv", "new.csv", "--plan", plan, "--out", plan).returncode == 2


def test_rename_need_fit_only_one_file(command, charts):
    command("balance", "old.csv", "--solver", "newton", "--out", "plan.json")
    Path("new.csv").write_text(EVEN.replace("Ax", "Maul"))
    words = ["review", "old.csv", "new.csv", "--plan", "plan.json", "--json"]
    assert "--rename" in command(*words).stderr
    document = json.loads(command(*words, "--rename", "Ax=Maul").stdout)
    assert (document["rows"][0], document["verdicts"][0]) == ("Maul", "worked")
    assert document["predicted"] == pytest.approx([0.5] * 3)
    assert "Did you mean 'Ax'" in command(*words, "--rename", "Axe=Maul").stderr


def test_one_log_is_split(command):
    lines = ["1,Ax,Bow,ranked,80", "1,Bow,Ax,ranked,20", "2,Ax,Bow,ranked,50", "2,Bow,Ax,ranked,50"]
    lines += ["2,Ax,Bow,casual,500"]
    Path("log.csv").write_text("\n".join(["patch,winner,loser,mode,count", *lines]))
    assert "only one chart" in command("review", "log.csv").stderr
    flags = ["--before", "patch=1", "--after", "patch=2", "--where", "mode=ranked", "--prior", "0"]
    document = json.loads(command("review", "log.csv", *flags, "--json").stdout)
    assert [document[key][0] for key in ("before", "after")] == pytest.approx([0.65, 0.5], abs=1e-3)
    assert document["inputs"]["after"] == "log.csv with mode=ranked and patch=2"


def test_files(command, charts):
    Path("new.csv").write_text(EVEN.replace("Club", "=<b>"))
    for name in ("out.html", "out.xlsx", "out.csv"):
        assert command("review", "old.csv", "new.csv", "--out", name).returncode == 0
    page = Path("out.html").read_text("utf-8")
    assert "From old.csv (before) and new.csv (after)." in page
    assert "=&lt;b&gt;" in page
    assert "=<b>" not in page
    verdicts = ["worked", "worked", "removed", "new"]
    assert pd.read_csv("out.csv").verdict.tolist() == verdicts
    _, *lines = openpyxl.load_workbook("out.xlsx")["Strategies"].values
    assert [line[-1] for line in lines] == verdicts
