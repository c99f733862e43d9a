"""Advice from games, on made-up logs whose truth is known."""

import json
import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from ranked import RATINGS, Season, duels, ladder, sets, teams
from scipy.special import expit
from scipy.stats import norm

import evenhand as eh
from evenhand.reading import fitting

QUICK = {"samples": 0, "solver": "newton"}


def of_wins(wins):
    counts = np.stack([wins, wins.T, 0 * wins], axis=2)
    return eh.Game((wins + 1) / (wins + wins.T + 2), out_of=1, counts=counts)


def expected(leads, games):
    """A game in which each win rate is 50% plus its lead in points, and goes just as expected."""
    leads = np.array(leads) / 100
    return of_wins(games * (0.5 + leads[:, None] - leads) * (1 - np.eye(len(leads))))


def advice(log, **options):
    return eh.balance(eh.read_game(log, **options), **QUICK)


def lines(result):
    return {line.name: line for line in result.fit.strategies}


def sure(result):
    return {k: x.verdict for k, x in lines(result).items() if x.verdict in ("nerf", "buff")}


def test_every_verdict():
    game = expected([6, 1.7, 0, -1, -6.7], 6000)
    result = eh.balance(game, **QUICK)
    assert result.verdicts == ("nerf", "nerf", "leave", "leave", "buff")
    assert result.row_before == pytest.approx([0.56, 0.517, 0.5, 0.49, 0.433], abs=1e-3)
    assert str(result).startswith("Nerf S1 by 6.0 points and S2 by 1.7 points; buff S5 by 6.7 ")
    # Four matchups of five cells, and five strategies that share the 5%.
    margin = norm.isf(0.025 / 5) * np.sqrt(4 * 0.25 / 6000) / 5
    assert lines(result)["S3"].interval == pytest.approx((0.5 - margin, 0.5 + margin), abs=1e-4)
    assert result.to_pandas().verdict.tolist() == [*result.verdicts] * 2
    assert eh.balance(game, within="3%").verdicts == ("nerf", "leave", "leave", "leave", "buff")


def test_the_games_that_would_settle_it():
    first = lines(eh.balance(expected([0, 0, 0, 0], 100), **QUICK))["S1"]
    scale = 1 + first.more_games / first.games
    assert first.verdict == "watch"
    for share, verdict in ((0.9, "watch"), (1.1, "leave")):
        result = eh.balance(expected([0, 0, 0, 0], 100 * scale * share), **QUICK)
        assert set(result.verdicts) == {verdict}
        assert str(result).startswith("Change nothing")


def two_groups():
    wins = np.kron(np.eye(2), 500 * (1 - np.eye(3)))
    return of_wins(wins)


def a_hero_on_both_sides():
    log = teams(np.zeros(6), np.random.default_rng(0), 600, 2)
    return eh.read_game(log.assign(blue_hero3="Medic", red_hero3="Medic"))


@pytest.mark.parametrize("game", [two_groups, a_hero_on_both_sides])
def test_no_more_games_are_asked_for_where_they_would_not_settle_it(game):
    result = eh.balance(game(), **QUICK)
    assert {(x.verdict, x.more_games) for x in result.fit.strategies} == {("watch", None)}
    assert "More games like these would not settle" in str(result)


def test_the_games_that_settle_it_allow_for_what_stays_unknown():
    """One of 40 strategies is always picked by both sides, which blurs the field a little."""

    def line(repeats):
        log = teams(np.zeros(39), np.random.default_rng(0), 400, 1).assign(
            blue_hero2="Medic", red_hero2="Medic", games=repeats
        )
        even = pd.concat([log.assign(winner="blue"), log.assign(winner="red")])
        return lines(eh.balance(eh.read_game(even), within="3%", **QUICK | {"solver": "auto"}))[
            "H5"
        ]

    first = line(10)
    scale = 1 + first.more_games / first.games
    assert [line(round(10 * scale * x)).verdict for x in (0.7, 1.3)] == ["watch", "leave"]


@pytest.mark.parametrize(
    ("text", "raw", "games"),
    [
        ("A,X,3,0\nA,Y,2,0\nB,X,1,1\nB,Y,0,3", {"A": 1, "B": 1 / 4, "X": 1 / 4, "Y": 1 / 2}, 5),
        ("A,B,3,0\nA,C,2,0\nB,C,1,1\nA,A,4,4", {"A": 5 / 6, "B": 1 / 3, "C": 1 / 3}, 5),
    ],
)
def test_raw_rates_have_no_prior_and_games_no_mirrors(text, raw, games, tmp_path):
    (tmp_path / "sets.csv").write_text(f"deck,opponent,wins,losses\n{text}")
    found = lines(advice(tmp_path / "sets.csv"))
    assert {name: line.raw for name, line in found.items()} == pytest.approx(raw)
    assert found["A"].games == games


def test_the_notes_count_mirror_matches_alike():
    log = pd.DataFrame({"deck1": [*"ABAA"], "deck2": [*"BAAB"], "result": [*"WWLL"]})
    notes = " ".join(advice(log).notes)
    assert "in 3 games" in notes
    assert "to 3 games and 1 mirror match;" in notes
    with pytest.raises(eh.InputError, match=r"no column called 'rank'\. Give by="):
        eh.balance(eh.read_game(log), by="rank")


@pytest.mark.parametrize(("rates", "step"), [((53, 50, 47), 0.01), ((53.1, 50.2, 46.7), 0.001)])
def test_rates_without_games_are_exact_to_their_last_digit(rates, step):
    table = pd.DataFrame({"hero": [*"ABC"], "win rate": rates})
    result = advice(table)
    assert result.verdicts == ("nerf", "leave", "buff")
    # Rounding errors are uniform, and a lead over the mean of three has 2/3 of their variance.
    margin = norm.isf(0.025 / 3) * step * np.sqrt(1 / 12 * 2 / 3)
    assert np.ptp(lines(result)["B"].interval) / 2 == pytest.approx(margin, rel=0.05)
    assert "takes its win rates as exact" in str(result)
    assert "Games" not in str(result)
    assert (eh.read(table).games, eh.read(table).picks) == (None, None)


def test_a_tolerance_has_intervals_of_its_own_patch():
    result = eh.balance(expected([8, 0, -8], 3000), within="5%", samples=40)
    low, high = result.uncertainty.row_handicap_intervals.T
    assert ((low - 1e-6 <= result.row_handicaps) & (result.row_handicaps <= high + 1e-6)).all()
    assert high[0] < eh.balance(expected([8, 0, -8], 3000), **QUICK).row_handicaps[0]


def test_the_confidence_is_that_of_the_verdicts():
    game = expected([3, -3], 500)
    assert eh.balance(game, **QUICK).verdicts == ("nerf", "buff")
    assert eh.balance(game, confidence=0.9999, **QUICK).verdicts == ("watch", "watch")


def test_noise_is_shrunk_away_and_a_lone_outlier_is_not():
    rng, strengths, errors, alarms = np.random.default_rng(0), 0.6 * np.eye(20)[0], [], 0
    for _ in range(10):
        game = of_wins(duels(strengths, 4000, rng))
        found = [eh.balance(game, as_observed=x, **QUICK) for x in (False, True)]
        errors.append([np.std(one.row_handicaps - strengths) for one in found])
        assert found[0].verdicts[0] == "nerf"
        assert found[1].row_before == pytest.approx(game.payoffs.mean(axis=1))
        assert "verdicts" not in found[1].to_dict()
        alarms += bool(sure(eh.balance(of_wins(duels(np.zeros(8), 400, rng)), **QUICK)))
    fitted, observed = np.mean(errors, axis=0)
    assert fitted < observed / 2
    assert alarms <= 1


def test_every_job_works_on_the_fitted_chart():
    game = of_wins(np.array([[0.0, 7, 2], [3, 0, 6], [1, 2, 0]]))
    levels = eh.balance(game, **QUICK)
    h, after = levels.row_handicaps, levels.payoffs
    chart = eh.Game(expit(np.log(after / (1 - after)) + h[:, None] - h), out_of=1)
    assert np.abs(chart.payoffs - game.payoffs).max() > 0.03
    observed = eh.Game(game.payoffs, out_of=1)
    jobs = [
        lambda game, **x: eh.edit(game, **x).payoffs,
        lambda game, **x: eh.edit_model(game, **x).solve().payoffs,
        lambda game, **x: eh.balance_model(game, **x).solve().payoffs,
        lambda game, **x: eh.nash(game, maxent=True, samples=0, **x).row_payoffs,
        lambda game, **x: eh.nash_model(game, **x).solve().row_strategy,
    ]
    for job in jobs:
        assert job(game) == pytest.approx(job(chart), abs=1e-5)
        assert job(game, as_observed=True) == pytest.approx(job(observed), abs=1e-5)


def test_ids_see_through_a_ladder_and_ratings_do_not_claim_to():
    strengths = np.array([0.5, 0, 0, -0.5])
    truth = expit(strengths[:, None] - strengths).mean(axis=1)
    log = ladder(strengths, np.random.default_rng(0), 30_000, 0.85, 0.3, players=100)[10_000:]
    result = advice(log)
    found = [lines(result)[f"C{k}"] for k in range(4)]
    assert truth[0] - found[0].raw > 0.05
    assert [line.win_rate for line in found] == pytest.approx(truth, abs=0.025)
    assert sure(result) == {"C0": "nerf", "C3": "buff"}
    assert result.fit.unseen.log_loss < result.fit.unseen.baseline_log_loss
    rated = eh.balance(eh.read_game(log.drop(columns=["player1", "player2"])), within="20%")
    assert "leave" not in rated.verdicts
    assert "at equal rating" in str(rated).splitlines()[0]


def test_the_headline_says_where_skill_hides_strength():
    result = advice(Season.made_up(0, 4, 30, loyalty=1).log(2000))
    assert "can't tell skill from strength" in str(result).splitlines()[0]
    assert {(x.verdict, x.more_games) for x in result.fit.strategies} == {("watch", None)}


def test_games_in_sets_count_for_less():
    rng = np.random.default_rng(0)
    logs = [sets(np.zeros(4), rng, 150, 20, players=10) for _ in range(2)]
    in_sets = lines(advice(logs[0]))["C0"]
    bare = lines(advice(logs[0].drop(columns=["player1", "player2"])))["C0"]
    assert np.ptp(in_sets.interval) > 1.8 * np.ptp(bare.interval)
    assert set(eh.review(*logs).verdicts) == {"within noise"}
    assert set(eh.review(*logs, as_observed=True).verdicts) != {"within noise"}


@pytest.mark.parametrize(("marker", "count"), [(99999, 3), (0, 900)])
@pytest.mark.parametrize("named", [{}, RATINGS], ids=["found", "named"])
def test_markers_for_unrated(marker, count, named):
    season = Season.made_up(1, 4, 100)
    log = season.log(3000).drop(columns=["player1", "player2"])
    log.loc[: count - 1, "rating1"] = marker
    result = advice(log, **named)
    assert f'{count} ratings of {marker} to mean "unrated"' in " ".join(result.notes)
    assert result.row_before == pytest.approx(season.win_rates(result.rows), abs=0.05)


def test_an_uploaders_edge_is_kept_out_of_the_patch():
    uploads, met = {"Aggro": 1, "Control": 6, "Combo": 2}, {"Aggro": 6, "Control": 1, "Combo": 2}
    table = [
        (ours, theirs, result, share * uploads[ours] * met[theirs])
        for ours in uploads
        for theirs in met
        for result, share in (("win", 180), ("loss", 120))
    ]
    result = advice(pd.DataFrame(table, columns=["my_deck", "opponent_deck", "result", "count"]))
    assert lines(result)["Control"].raw > 0.54
    assert result.verdicts == ("leave",) * 3
    assert result.fit.first_player == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "Hero,Wins,Losses\nAtlas,5600,4400\nCinder,1000,1000\nEcho,440,560\n",
        "Hero,Win rate,Pick rate,Ban rate\nAtlas,56%,22%,31%\nCinder,50%,8%,2%\nEcho,44%,3%,1%\n",
    ],
)
def test_records_against_the_field(command, text):
    Path("rates.csv").write_text(text)
    result = advice("rates.csv")
    assert result.verdicts == ("nerf", "leave" if "Pick rate" in text else "watch", "buff")
    assert result.row_before == pytest.approx([0.56, 0.5, 0.44], abs=0.01)
    assert "can't show counters" in " ".join(result.notes)


@pytest.mark.parametrize("short", [{"limits": eh.Bounds(-0.1, 0.1)}, {"within": "5%"}])
def test_the_headline_advises_no_change_that_the_patch_does_not_make(short, tmp_path):
    path = tmp_path / "records.csv"
    path.write_text("Hero,Wins,Losses\nA,6000,4000\nB,5000,5000\nC,4000,6000")
    # A wins 50%, 60% and 9/13 of its matchups, which is 59.7% on average.
    assert str(advice(path)).startswith("Nerf A by 9.7 points")
    result = eh.balance(eh.read_game(path), samples=0, **short)
    assert str(result).startswith("Too strong: A by 9.7 points; too weak: C by 9.7 points. The")


@pytest.mark.parametrize("limit", [eh.BuffsOnly(), eh.Lock("A")])
def test_the_headline_advises_no_nerf_that_a_limit_forbids(limit, tmp_path):
    path = tmp_path / "records.csv"
    path.write_text("Hero,Wins,Losses\nA,6000,4000\nB,5000,5000\nC,4000,6000")
    headline = str(eh.balance(eh.read_game(path), samples=0, limits=limit)).partition("\n")[0]
    assert headline.startswith("Too strong: A by 9.7 points")
    assert headline.endswith("by changing the others.")


@pytest.mark.parametrize(("won", "is_uneven"), [(900, True), (100, True), (505, False)])
def test_no_change_does_not_hide_uneven_sides(won, is_uneven):
    game = eh.Game([[won / 1000]], ["A"], ["B"], out_of=1, counts=[[(won, 1000 - won, 0)]])
    headline = str(eh.balance(game, **QUICK)).partition("\n")[0]
    assert headline.startswith("Change nothing")
    assert ("the sides are uneven" in headline) == is_uneven


@pytest.mark.parametrize(("within", "is_noted"), [(2, True), ("2%", False)])
def test_a_tolerance_that_was_meant_in_points(within, is_noted):
    notes = eh.balance(expected([6, 0, -6], 6000), within=within, samples=0).notes
    assert any("spans every win rate" in note for note in notes) == is_noted


def test_the_headline_says_when_the_games_are_a_guess(tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("Hero,Win rate\nA,60%\nB,50%\nC,40%")
    assert "counts no games" in str(advice(path)).partition("\n")[0]


def test_a_review_does_not_take_records_as_exact(tmp_path):
    path = tmp_path / "records.csv"
    path.write_text("Hero,Wins,Losses\nA,6,4\nB,4,6")
    with pytest.raises(eh.InputError, match="Leave out as_observed"):
        eh.review(path, path, as_observed=True)


def test_patches_are_not_pooled():
    table = [
        (patch, name, role, 3000, 0.58 if (patch, name) == ("4.9", "Cinder") else 0.5)
        for patch in ("4.9", "4.10")
        for name in ("Anvil", "Briar", "Cinder", "Dusk", "Ember", "Flint", "Gale", "Heron")
        for role in ("TOP", "MID")
    ]
    log = pd.DataFrame(table, columns=["patch", "champion", "role", "games", "winrate"])
    assert not sure(advice(log))
    result = eh.review(log, log, where_before={"patch": "4.9"}, where_after={"patch": "4.10"})
    moved = {k: x for k, x in zip(result.rows, result.verdicts, strict=True) if x != "within noise"}
    assert moved == {"Cinder": "worked"}


def test_a_column_of_games_counts():
    def log(rate, games):
        table = [("Ax", "Bow", rate, games), ("Bow", "Ax", 1 - rate, games)]
        return pd.DataFrame(table, columns=["hero", "opponent", "win_rate", "games"])

    assert set(eh.review(log(0.6, 10), log(0.5, 10)).verdicts) == {"within noise"}
    assert set(eh.review(log(0.6, 2000), log(0.5, 2000)).verdicts) == {"worked"}
    assert lines(advice(log(0.6, 10)))["Ax"].games == 10
    assert eh.read_game(log(0.6, 10)).payoffs[0, 1] == 0.6


def test_a_hero_is_not_blamed_for_a_team_mate():
    strengths, rng = 0.6 * np.eye(24)[4], np.random.default_rng(0)
    log = teams(strengths, rng, 30_000, 3, counter=0.9, synergy=0.9, edge=0.2, together=0.3)
    result = advice(log)
    found = lines(result)
    assert found["H5"].raw > 0.58
    assert found["H5"].win_rate == pytest.approx(0.49, abs=0.015)
    assert (found["H4"].verdict, found["H4"].win_rate) == ("nerf", pytest.approx(0.635, abs=0.02))
    pairs = {(one.kind, *sorted((one.first, one.second))): one for one in result.fit.pairs}
    assert pairs.keys() == {("counter", "H0", "H1"), ("synergy", "H2", "H3")}
    assert pairs["counter", "H0", "H1"].first == "H0"
    assert result.fit.first_player == pytest.approx(expit(0.2), abs=0.01)
    assert len(str(result).splitlines()) < 36
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_limits_and_reviews_of_teams():
    rng = np.random.default_rng(1)
    before, after = (teams(lead * np.eye(10)[0], rng, 4000, 2) for lead in (0.6, 0))
    game = eh.read_game(before)
    limited = eh.balance(game, limits=eh.Bounds(-0.2, 0.2), **QUICK)
    assert "Still too strong: H0" in str(limited)
    result = eh.review(before, after, eh.balance(game, **QUICK))
    assert dict(zip(result.rows, result.verdicts, strict=True))["H0"] == "worked"
    assert result.matchups == ()
    assert eh.uncertainty(game, samples=5).playtests == ()


def test_sides_that_differ_get_verdicts_of_their_own():
    table = [("Ax", "Imp", 700, 300), ("Ax", "Ogre", 600, 400)]
    table += [("Bow", "Imp", 600, 400), ("Bow", "Ogre", 500, 500)]
    result = advice(pd.DataFrame(table, columns=["deck", "opponent", "won", "lost"]))
    assert sure(result) == {"Ax": "nerf", "Bow": "buff", "Imp": "buff", "Ogre": "nerf"}
    assert lines(result)["Imp"].win_rate == pytest.approx(0.35, abs=0.005)


def test_parts_of_a_log_side_by_side(command):
    table = [("Gold", "Ax", "Bow", 600, 400), ("Iron", "Ax", "Bow", 400, 600)]
    pd.DataFrame(table, columns=["tier", "deck", "opponent", "won", "lost"]).to_csv(
        "log.csv", index=False
    )
    words = ["balance", "log.csv", "--symmetric", "--by", "tier", "--samples", 0]
    document = json.loads(command(*words, "--json", "--out", "a.xlsx").stdout)
    found = {key: part["strategies"][0]["verdict"] for key, part in document["groups"].items()}
    assert found == {"Gold": "nerf", "Iron": "buff"}
    assert {"Verdicts", "Parts"} <= {*openpyxl.load_workbook("a.xlsx").sheetnames}
    assert "Gold" not in command(*words, "--where", "tier=Iron").stdout
    assert "needs a log of games" in command("balance", "ssf2t", "--by", "tier").stderr


def test_one_screen_and_the_rest_on_request(command):
    Season.made_up(0, 4, 30, edge=0.4).log(1500).to_csv("log.csv", index=False)
    words = ["balance", "log.csv", "--solver", "newton", "--samples", 40]
    brief, whole = command(*words, "--out", "page.html"), command(*words, "--verbose")
    assert len((brief.stdout + brief.stderr).splitlines()) <= 18
    assert ["Playtest these next" in done.stdout for done in (brief, whole)] == [False, True]
    assert brief.stdout.splitlines()[0] in Path("page.html").read_text("utf-8")


def test_too_many_strategies_to_fit(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_STRATEGIES", 2)
    with pytest.raises(eh.InputError, match=r"up to 2 strategies.*as_observed=True"):
        eh.balance(expected([0, 0, 0], 10))
