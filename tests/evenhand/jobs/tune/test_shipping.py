"""What a studio needs of a patch: few changes, no new best strategy, and a check for its builds."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from tuning import chance, exact, noisy, powers, table, true_win_rates, values

import evenhand as eh

ENGINES = Path(__file__).parents[4] / "benchmarks" / "engines"


def test_only_the_strategy_that_is_off_changes():
    def simulate(stats, a, b, games, rng):
        mine, theirs = (stats[x]["hp"] * stats[x]["damage"] for x in (a, b))
        return rng.binomial(games, mine**2 / (mine**2 + theirs**2))

    lines = [(name, "hp", 160 if name == "A" else 100, 50, 200, 1) for name in "ABCD"]
    lines += [(name, stat, 20, 10, 40, 1) for name in "ABCD" for stat in ("damage", "charm")]
    result = eh.tune(table(*lines), simulate, 12_000)
    assert [one["name"] for one in result.changes] == ["A"]
    assert result.stats["A"]["hp"] * result.stats["A"]["damage"] == pytest.approx(2000, rel=0.06)
    assert result.games / result.calls >= 10
    assert "Only the listed strategies were tried" in str(result)


@pytest.mark.parametrize("seed", [0, 7])  # With 7, the slope alone ends up unclear.
def test_the_neighbours_on_a_coarse_grid_are_tried(seed):
    strengths = {2: 0.8, 3: 0.9, 4: 0.9, 5: 0, 6: -0.4, 7: -0.3}

    def simulate(stats, a, b, games, rng):
        lead = strengths[stats[a]["cost"]] - strengths[stats[b]["cost"]]
        return rng.binomial(games, expit(lead))

    stats = table(("Militia", "cost", 4, 2, 7, 1), ("Moat", "cost", 5), ("Market", "cost", 5))
    assert values(eh.tune(stats, simulate, 3000, seed), "cost") == [5, 5, 5]


def test_within_gives_the_least_patch_that_is_even_enough():
    stats = table(("Ant", "power", 10, 4, 40, 0.1), ("Bee", "power", 20))
    result = eh.tune(stats, exact, within="5%")
    # With its mirror match, the ant wins 45% if it beats the bee in 40%: at a power of 20·√(2/3).
    assert (values(result), result.status, result.stuck) == ([16.4, 20], "balanced", {})
    assert "No change is needed" in str(eh.tune(stats, exact, within=0.16))
    with pytest.raises(eh.InputError, match="such as 0.02 or 2%"):
        eh.tune(stats, exact, within=2)


def test_within_holds_in_truth_despite_noise():
    result = eh.tune(powers(step=0.1), noisy, 20_000, within="8%")
    assert 0.05 < np.abs(true_win_rates(result) - 0.5).max() <= 0.08


@pytest.mark.parametrize(("simulate", "error"), [(exact, 1e-9), (noisy, 0.02)])
def test_how_even_the_game_gets_with_fewer_changes(simulate, error):
    result = eh.tune(powers(), simulate, 20_000, limits=[eh.Lock("Bee")])
    assert [one.adds for one in result.partial_patches] == [("Ant:power",), ("Cat:power",)]
    result.stats["Cat"]["power"] = 24
    edges, first = true_win_rates(result) - 0.5, result.partial_patches[0]
    assert first.worst_edge == pytest.approx(np.abs(edges).max(), abs=error)
    assert first.root_mean_square == pytest.approx(np.sqrt(np.mean(edges**2)), abs=error)


def test_lopsided_matchups_and_the_first_seat():
    def simulate(stats, a, b, games, rng):
        lead = {"AntBee": 0.3, "BeeCat": 0.1}
        return rng.binomial(games, 0.6 + lead.get(a + b, 0) - lead.get(b + a, 0))

    result = eh.tune(powers(), simulate, 6000, check=True)
    assert [(one.winner, one.loser) for one in result.lopsided] == [("Ant", "Bee")]
    assert 0.57 < result.first_seat.low < 0.6 < result.first_seat.high < 0.63
    assert "1 matchup is lopsided: Ant beats Bee" in str(result)
    assert "The first seat wins" in str(result)
    assert "first seat" not in str(eh.tune(powers(), noisy, 6000, check=True))


DECKS = {"Imps": {"Imp": 1}, "Orcs": {"Orc": 1}}
CHALLENGERS = {"Horde": {"Imp": 3}, "Fools": {"Orc": 1, "Fool": 1}}


def by_cards(stats, a, b):
    """A deck's strength is the sum of its cards' powers, less 4 for each card after the first."""
    mine, theirs = (
        sum(n * (stats[card]["power"] - 4) for card, n in (DECKS | CHALLENGERS)[x].items())
        for x in (a, b)
    )
    return expit(0.3 * (mine - theirs))


def tuned_cards(**more):
    imp, orc = ("Imp", "power", 3, 3, 9, 1), ("Orc", "power", 7, 3, 9, 1)

    def simulate(stats, a, b, games, rng):
        return rng.binomial(games, by_cards(stats, a, b))

    stats = table(imp, orc, ("Fool", "power", 1))
    return eh.tune(stats, simulate, 20_000, elements=DECKS, **more)


def test_no_challenger_takes_over():
    # The field is even at any common power. Above 4, the horde beats it.
    assert by_cards(tuned_cards().stats, "Horde", "Orcs") > 0.6
    result = tuned_cards(challengers=CHALLENGERS)
    assert result.stats["Imp"]["power"] == result.stats["Orc"]["power"] <= 4
    assert (result.rows, result.chart.shape, result.status) == (tuple(DECKS), (2, 2), "balanced")
    for one in result.challengers:
        truth = np.mean([by_cards(result.stats, one.name, deck) for deck in DECKS])
        assert (one.win_rate, one.beats_field) == (pytest.approx(truth, abs=0.03), False)
    assert "Only the listed" not in str(result)


def test_the_limits_that_let_a_challenger_win_are_named():
    stats = table(("Ant", "power", 10), ("Bee", "power", 10), ("Cat", "power", 24, 4, 40, 1))
    limits = [eh.Bounds(low=15, names="Cat")]
    result = eh.tune(stats, exact, limits=limits, challengers={"Cat": ["Cat"]})
    (cat,) = result.challengers
    assert (result.rows, result.status, result.verdict) == (("Ant", "Bee"), "closest", "better")
    assert (cat.win_rate, cat.beats_field) == (pytest.approx(225 / 325), True)
    (limit,) = cat.held_by
    assert "15" in limit
    assert "Cat still beats the field (69.2%)" in str(result)
    assert f"may weaken it are forbidden by {limit}." in str(result)
    with pytest.raises(eh.InputError, match="the challengers list Imps"):
        tuned_cards(challengers={"Imps": ["Imp"]})


def test_the_fields_ranges_are_named_if_a_challenger_has_none():
    field = [(name, "power", 10, 4, 12, 1) for name in ("Ant", "Bee")]
    result = eh.tune(table(*field, ("Cat", "power", 24)), noisy, 6000, challengers={"Cat": "Cat"})
    assert values(result) == [12, 12]
    ranges = tuple(f"the range of {name}:power, from 4 to 12" for name in ("Ant", "Bee"))
    assert result.challengers[0].held_by == ranges


def test_a_stat_that_is_locked_at_a_new_value_does_not_mislead_the_search():
    stats = table(*((name, "power", 10, 4, 40, 1) for name in ("Ant", "Bee", "Cat")))
    result = eh.tune(stats, noisy, 6000, limits=[eh.Lock("Ant", at=20)])
    assert values(result) == pytest.approx([20, 20, 20], abs=1)
    assert result.notes == ()  # The game is smooth, so nothing may be said to jump.


def test_no_change_is_called_needless_only_if_the_games_show_that():
    stats = table(("Ant", "power", 10, 4, 40, 1), ("Bee", "power", 10))
    assert "No change is shown to be needed" in str(eh.tune(stats, noisy, 4000, within="1%"))


def test_the_solver_is_not_credited_with_a_patch_that_enumeration_found():
    def simulate(stats, a, b, games, rng):
        share = 0.5 if stats["Ant"]["power"] == 33 else 0.8
        return games * (share if a == "Ant" else 1 - share)

    stats = table(("Ant", "power", 10, 4, 40, 1), ("Bee", "power", 10))
    result = eh.tune(stats, simulate, within="2%")
    assert (values(result), result.stages[-1].solver) == ([33, 10], "search")
    assert "refined by evenhand's own search" in str(result)
    assert "none keeps noticeably better to the tolerance" in result.notes[0]


def test_a_unit_that_is_nearly_even_keeps_its_stats(tmp_path):
    sheet = tmp_path / "units.csv"
    sheet.write_text(
        "unit,hp,damage,armour,cost\nMonk,100,10,0,10\nThug,61,10,0,10\nLord,165,10,0,10"
    )
    result = eh.tune(sheet, "lanchester", vary={"hp": ("50%", "200%")})
    # Any common value is even. Only the monk's takes two changes, and the least in all.
    assert values(result, "hp") == pytest.approx([100, 100, 100], abs=1)
    assert {one["name"] for one in result.changes} == {"Thug", "Lord"}


@pytest.mark.parametrize("hp", [73, 153])
def test_two_changes_are_not_made_where_one_evens_an_exact_game(hp):
    lines = [(name, "hp", hp if name == "A" else 100, 40, 250, 1) for name in "ABCD"]
    lines += [(name, "damage", 10, 5, 20, 1) for name in "ABCD"]
    (change,) = eh.tune(table(*lines), "(hp * damage)^2").changes
    assert change == {"name": "A", "stat": "hp", "before": hp, "after": 100}


def test_a_forced_change_that_may_be_a_buff_is_not_passed_off_as_a_nerf():
    result = eh.tune(powers(), exact, limits=[eh.Lock("Ant", at=12), eh.NerfsOnly()])
    assert values(result) == [12, 12, 12]
    assert "Other limits force a change of Ant:power." in result.notes[-1]


def test_a_tie_and_only_nerfs_are_not_refused_while_the_games_are_still_few():
    result = eh.tune(powers(), noisy, 150, limits=[eh.Tie("Bee", "Cat"), eh.NerfsOnly()])
    assert result.stats["Bee"]["power"] == result.stats["Cat"]["power"] <= 16


def test_a_check_plays_only_todays_stats_and_needs_no_ranges():
    stats, seen = table(("Ant", "power", 10), ("Bee", "power", 10), ("Cat", "power", 12)), []

    def watched(stats, a, b, games, rng):
        seen.append(stats)
        return noisy(stats, a, b, games, rng)

    result = eh.tune(stats, watched, 30_000, check=True)
    assert all(one == result.stats for one in seen)
    assert 29_900 < result.games == result.fresh_games <= 30_000
    # The cat wins 56.0%, and the others 47.0%.
    assert (result.changes, result.within, result.outside[0]) == ((), 0.02, "Cat")
    assert result.win_rates[2] == pytest.approx((0.5 + 2 * chance(seen[0], "Cat", "Ant")) / 3, 0.02)
    assert eh.tune(stats, noisy, 30_000, check=True, within="7%").outside == ()
    assert eh.tune(stats, noisy, 60, check=True).outside == ()  # So few games show nothing.
    assert eh.tune(stats, noisy, 3000, check=True, challengers={"Cat": "Cat"}).outside == ("Cat",)


def test_a_failed_check_has_its_exit_code_and_still_writes_its_files(command, tmp_path):
    sheet, page = tmp_path / "units.csv", tmp_path / "check.json"
    sheet.write_text("name,hp,damage\nOgre,90,10\nImp,40,15")  # The ogre wins 55%.
    words = ("tune", sheet, "--formula", "lanchester", "--check")
    done = command(*words, "--out", page)
    assert (done.returncode, set(json.loads(page.read_text())["outside"])) == (5, {"Ogre", "Imp"})
    assert "The check fails" in done.stdout
    assert command(*words, "--within", "5%").returncode == 0


def test_dominion():
    pytest.importorskip("pyminion")
    play = runpy.run_path(str(ENGINES / "dominion.py"))["play"]
    cards = table(("Witch", "cost", 5, 2, 7, 1), ("Smithy", "cost", 4))
    result = eh.tune(cards, play, 500)
    # Every Dominion player knows that the Witch beats a plain draw card.
    assert result.chart_before[0, 1] > 0.7
    assert result.stats["Witch"]["cost"] > 5
    assert result.chart[0, 1] < result.chart_before[0, 1]
