"""Patches and claims, against games whose truth is known."""

import json

import numpy as np
import pytest
from scipy.special import expit
from tuning import POWERS, chance, exact, noisy, powers, table, true_win_rates, values

import evenhand as eh


def test_an_exact_game_gets_the_smallest_even_patch():
    result = eh.tune(powers(), exact)
    # Of the common powers p, 10 has the least |p − 10|/10 + |p − 16|/16 + |p − 24|/24 but for 16.
    sizes = {p: sum(abs(p / today - 1) for today in POWERS.values()) for p in range(4, 41)}
    common = values(result)[0]
    assert values(result) == [common] * 3
    assert sizes[common] <= 1.03 * min(sizes.values())
    assert (result.status, result.verdict, result.exact) == ("balanced", "better", True)
    assert result.win_rate_intervals == pytest.approx(np.full((3, 2), 0.5))
    assert result.win_rates_before[0] == pytest.approx((0.5 + 100 / 356 + 100 / 676) / 3)
    # The win rate is (½ + 2·p²/(p² + c²))/3, whose slope at p = c is 1/(3c).
    worth = result.worth[0]
    assert worth.points == pytest.approx(100 * worth.per / (3 * common), rel=0.05)
    assert json.loads(result.to_json())["stats"] == result.stats
    assert [(stage.solver, stage.model) for stage in result.stages] == [("highs", "tuning-step")]


def test_win_rates_are_those_of_the_last_games_and_all_games_are_counted():
    calls = []

    def watched(stats, a, b, games, rng):
        calls.append((json.dumps(stats), a, b, games, noisy(stats, a, b, games, rng)))
        stats[a].clear()  # Its own copy.
        return calls[-1][-1]

    result = eh.tune(powers(step=0.1), watched, games=30_000)
    assert sum(call[3] for call in calls) == result.games <= 30_000
    fresh, wins = 0, dict.fromkeys(POWERS, 0)
    while fresh < result.fresh_games:
        stats, a, b, games, won = calls.pop()
        assert json.loads(stats) == result.stats
        fresh, wins[a], wins[b] = fresh + games, wins[a] + won, wins[b] + games - won
    assert result.win_rates == pytest.approx([1 / 6 + won / fresh for won in wins.values()])
    assert abs(true_win_rates(result) - 0.5).max() < 0.015
    tried = {own["power"] for call in calls for own in json.loads(call[0]).values()}
    assert all(4 <= power <= 40 and power == round(power, 1) for power in tried)


def streaky(stats, a, b, games, rng):
    """One map for each call, which favours one side."""
    return rng.binomial(games, chance(stats, a, b) + rng.choice([-0.1, 0.1]))


def drawish(stats, a, b, games, rng):
    draws = rng.binomial(games, 0.8)
    return draws / 2 + rng.binomial(games - draws, 0.5 + 5 * (chance(stats, a, b) - 0.5))


@pytest.mark.parametrize("simulate", [noisy, streaky, drawish])
def test_intervals_cover_as_often_as_they_say(simulate):
    from evenhand.problems.tune.problem import build_problem
    from evenhand.reading.stats import read_stats
    from evenhand.solvers.tune.measuring import Measurement

    lines = [(name, "power", value, 1, 30) for name, value in zip("ABC", (20, 21, 22), strict=True)]
    problem = build_problem(read_stats(table(*lines), None, None), [], [3, 2, 1])
    stats, rng, covered = problem.sheet.todays, np.random.default_rng(0), []
    truth = np.array([[chance(stats, a, b) for b in "ABC"] for a in "ABC"]) @ [3, 2, 1] / 6
    for _ in range(200):
        wins = [
            [simulate(stats, *pair, 100, rng) for _ in range(12)] for pair in ("AB", "AC", "BC")
        ]
        low, high = Measurement(problem, np.reshape(wins, (3, 6, 2)), 100, False).intervals.T
        covered += list((low <= truth) & (truth <= high))
    assert 0.92 <= np.mean(covered) <= 0.98


def test_an_even_game_is_left_alone():
    result = eh.tune(table(*((name, "power", 10, 4, 40, 0.1) for name in "ABC")), noisy, 10_000)
    assert (result.changes, result.verdict) == ((), "unchanged")


def test_stats_that_do_nothing_stay_and_the_patch_is_not_praised():
    result = eh.tune(powers(), lambda _, a, b, n, rng: rng.binomial(n, 0.8 if a < b else 0.2))
    assert (result.status, result.verdict, result.changes) == ("closest", "unchanged", ())
    assert result.stuck == {"Ant": "no effect", "Cat": "no effect"}
    assert not any(one.shown for one in result.worth)
    assert not result.more_games_would_help


def test_a_forced_change_for_the_worse_is_called_worse():
    locks = [eh.Lock("Ant", 4), eh.Lock("Bee"), eh.Lock("Cat", 40)]
    assert eh.tune(powers(), noisy, 20_000, limits=locks).verdict == "worse"
    locks = [eh.Lock("Ant", 10.1), eh.Lock("Bee"), eh.Lock("Cat")]
    assert eh.tune(powers(step=0.1), noisy, 2000, limits=locks).verdict == "unclear"


def test_too_few_games_claim_nothing():
    result = eh.tune(powers(), noisy, games=30)
    assert (result.status, result.stuck, result.more_games_would_help) == ("closest", {}, True)
    with pytest.raises(eh.InputError, match="at least 30,"):
        eh.tune(powers(), noisy, games=29)


def test_says_who_is_beyond_the_ranges():
    result = eh.tune(table(("Ant", "power", 3, 2, 5, 1), ("Bee", "power", 10)), noisy, 20_000)
    assert (values(result), result.stuck) == ([5, 10], {"Ant": "range", "Bee": "no stat"})
    assert "at the end of its range: Ant (3" in str(result)
    assert not result.more_games_would_help


def test_a_shared_stat_and_an_advantage_for_moving_first():
    def simulate(stats, a, b, games, rng):
        lead = (stats["*"]["wind"] - 0.2) * (stats[a]["sail"] - stats[b]["sail"])
        return games * expit(1 + lead)

    stats = table(
        ("A", "sail", 0), ("B", "sail", 1), ("C", "sail", 3), ("*", "wind", 1, -1, 2, 0.1)
    )
    result = eh.tune(stats, simulate)
    assert result.changes == ({"name": "*", "stat": "wind", "before": 1, "after": 0.2},)
    assert result.win_rates == pytest.approx([0.5] * 3)
    assert result.worth[0].strategy == "C"


def test_cards_of_decks_with_one_change():
    decks = {"X": {"Imp": 2, "Orc": 1}, "Y": {"Orc": 2, "Elf": 1}, "Z": {"Elf": 2, "Imp": 1}}

    def simulate(stats, a, b, games, rng):
        cost = [sum(n * stats[card]["cost"] for card, n in decks[x].items()) for x in (a, b)]
        return rng.binomial(games, expit(0.2 * (cost[1] - cost[0])))

    cards = table(*((x, "cost", cost, 1, 6, 1) for x, cost in (("Imp", 2), ("Orc", 4), ("Elf", 4))))
    result = eh.tune(cards, simulate, 20_000, elements=decks, limits=[eh.MaxChanges(1)])
    assert result.rows == ("X", "Y", "Z")
    assert "Imp: cost 2 → 4" in str(result)


def test_hard_steps():
    def in_hits(stats, a, b):
        return expit(stats[a]["hp"] // 30 - stats[b]["hp"] // 30)

    stats = table(*((name, "hp", 10 * hp, 40, 400, 1) for name, hp in POWERS.items()))
    result = eh.tune(stats, lambda *x: x[4].binomial(x[3], in_hits(*x[:3])), 30_000)
    assert true_win_rates(result, in_hits) == pytest.approx([0.5] * 3)


def blows(stats, a, b, games, rng):
    mine, theirs = (-(-stats[y]["hp"] // stats[x]["damage"]) for x, y in ((a, b), (b, a)))
    return games * ((mine < theirs) + (mine == theirs) / 2)


def knight_and_squire(least):
    knight = [("Knight", "hp", 170, least, 340, 10), ("Knight", "damage", 14)]
    return table(*knight, ("Squire", "hp", 140, 70, 280, 10), ("Squire", "damage", 7))


def test_a_game_without_chance_gets_its_least_even_patch():
    result = eh.tune(knight_and_squire(90), blows)
    # The knight falls in 13 blows at the least, and 170 is the least that takes 13 of 14.
    assert (values(result, "hp"), result.status) == ([90, 170], "balanced")
    assert not result.more_games_would_help


def test_no_better_patch_is_claimed_only_once_all_were_tried():
    result = eh.tune(knight_and_squire(170), blows)
    assert (result.changes, result.more_games_would_help) == ((), False)
    assert set(result.stuck) == {"Knight", "Squire"}
    assert "Every allowed patch was tried" in result.notes[0]
    few = eh.tune(knight_and_squire(90), blows, 300)
    assert not any("Every allowed" in note for note in few.notes)
    assert few.status == "balanced" or few.more_games_would_help


def test_an_even_patch_that_takes_several_coarse_steps_at_once():
    lines = []
    for name, hp, damage, cost in [("A", 3, 2, 2), ("B", 2, 1, 1), ("C", 4, 4, 3)]:
        lines += [
            (name, "hp", hp, 1, 6, 1),
            (name, "damage", damage, 1, 5, 1),
            (name, "cost", cost),
        ]
    stats = eh.tune(table(*lines), "lanchester").stats.values()
    assert len({one["hp"] * one["damage"] / one["cost"] ** 2 for one in stats}) == 1


def test_a_large_fall_is_clear_from_few_games():
    from evenhand.problems.tune.problem import build_problem
    from evenhand.reading.stats import read_stats
    from evenhand.solvers.tune.findings import Findings
    from evenhand.solvers.tune.measuring import Measurement
    from evenhand.solvers.tune.search import Tuned

    problem = build_problem(read_stats(powers(), None, None), [], None)
    rng = np.random.default_rng(0)

    def verdict(*chances):
        before, after = (
            Measurement(problem, rng.binomial(1, np.reshape(p, (3, 1, 1)), (3, n, 2)), 1, False)
            for p, n in zip(chances, (3, 9), strict=True)
        )
        tuned = Tuned(problem.today + 1, before, after, None, problem.box, is_best=False)
        return Findings(problem, tuned).verdict

    falls = [verdict([0.97, 0.97, 0.8], [0.6, 0.6, 0.5]) for _ in range(200)]
    assert falls.count("better") >= 170
    for same in ([0.5, 0.5, 0.5], [0.7, 0.7, 0.5]):
        assert [verdict(same, same) for _ in range(400)].count("better") <= 24


def test_worth_has_intervals_that_hold_the_truth():
    held = []
    for seed in range(3):
        result = eh.tune(powers(), noisy, 10_000, seed=seed)
        for k, one in enumerate(result.worth):
            before = true_win_rates(result)[k]
            result.stats[one.name]["power"] += one.per
            held.append(one.low <= 100 * (true_win_rates(result)[k] - before) <= one.high)
            result.stats[one.name]["power"] -= one.per
            assert 0 < one.low < one.points < one.high < 2 * one.points
    assert sum(held) >= 8


def test_weights_set_the_field():
    def cyclic(stats, a, b):
        lead = {"AntBee": 1, "BeeCat": 1, "CatAnt": 1}
        odds = 2 * np.log(stats[a]["power"] / stats[b]["power"])
        return expit(odds + lead.get(a + b, 0) - lead.get(b + a, 0))

    result = eh.tune(powers(step=None), lambda *x: x[3] * cyclic(*x[:3]), weights=[4, 1, 0])
    assert result.weights == pytest.approx([0.8, 0.2, 0])
    assert true_win_rates(result, cyclic) == pytest.approx([0.5] * 3, abs=1e-3)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ([eh.Lock("Cat:power")], [24, 24, 24]),
        ([eh.BuffsOnly()], [24, 24, 24]),
        ([eh.NerfsOnly(), eh.Bounds(low=12, names="Bee")], [10, 12, 11]),
        ([eh.Bounds(high=8, names="power")], [8, 8, 8]),
        ([eh.Lock("Ant"), eh.Lock("Bee"), eh.Step(4)], [10, 16, 12]),
        ([eh.Lock("Ant"), eh.Lock("Cat"), eh.Ratio("Bee", "Ant", low=2)], [10, 20, 24]),
        ([eh.Lock("Bee"), eh.Lock("Cat"), eh.Budget(3), eh.MatchupRange(0.1, 0.9)], [13, 16, 24]),
    ],
    ids=["lock", "buffs", "nerfs", "bounds", "step", "ratio", "budget"],
)
def test_limits(limits, expected):
    assert values(eh.tune(powers(), exact, limits=limits)) == expected


def test_pyomo_declares_the_same_step():
    limits = [eh.MaxChanges(2), eh.Tie("Ant", "Bee"), eh.Budget(14), eh.MatchupRange(0.2, 0.8)]
    assert values(eh.tune(powers(), exact, limits=limits, modeler="pyomo")) == [16, 16, 16]


def test_a_matchup_out_of_its_range_is_reported():
    limits = [*map(eh.Lock, POWERS), eh.MatchupRange(0.2, 0.8)]
    (note,) = eh.tune(powers(), exact, limits=limits).notes
    assert "matchup range: Cat beats Ant in 85.2%." in note


def never(*_):
    pytest.fail("A game was played.")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"limits": [eh.Lock("Ant", 50)]}, eh.NoSolutionError, "range of Ant:power.*locked at 50"),
        ({"limits": [eh.Lock("Ant", 10.5)]}, eh.NoSolutionError, "ranges and steps: Ant:power"),
        ({"limits": [eh.Bounds(30, 40), eh.MaxChanges(2)]}, eh.NoSolutionError, "2 changes"),
        ({"limits": [eh.Lock("Aunt")]}, eh.InputError, "Did you mean 'Ant'"),
        ({"limits": [eh.Bounds(1, 2, "legs")]}, eh.InputError, "legs, which has no range"),
        ({"elements": {"X": ["Dog"], "Y": ["Elk"]}}, eh.InputError, "None of the elements"),
        ({"solver": "clarabel"}, eh.SolverError, "clarabel can't solve the MILP"),
        ({"command": "engine"}, eh.InputError, "Give one simulator"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_refusals_come_before_any_game(arguments, error, message):
    with pytest.raises(error, match=message):
        eh.tune(powers(("Ant", "legs", 6)), never, **arguments)


def test_lanchester():
    stats = table(
        *[("Ogre", "Health", 400), ("Ogre", "attack", 12), ("Ogre", "cost", 10, 5, 60, 1)],
        *[("Imp", "Health", 50), ("Imp", "attack", 8), ("Imp", "cost", 10), ("*", "armor", 4)],
    )
    result = eh.tune(stats, "lanchester")
    # The strengths are 400·8 and 50·4, so the ogre is worth √16 imps.
    assert result.chart_before[0, 1] == pytest.approx(16 / 17)
    assert values(result, "cost") == [40, 10]
    with pytest.raises(eh.InputError, match="needs the hp of Ant, Bee and Cat"):
        eh.tune(powers(), "lanchester")


def test_a_rosters_damages():
    blows = [("hit", "hit", 0.5, 0, 4), ("hit", "hit", 0.5, 2, 0)]
    roster = eh.Roster({"Ogre": (4, 4, 4), "Imp": (4, 4, 4)}, {("Ogre", "Imp"): blows})
    result = eh.tune(table(("Ogre", "hit damage", 4), ("Imp", "hit damage", 2, 1, 6, 1)), roster)
    assert result.chart_before[0, 1] == pytest.approx(0.75)  # The imp needs two blows in a row.
    assert (values(result, "hit damage"), result.status) == ([4, 4], "balanced")
    with pytest.raises(eh.InputError, match="Imp:kick has a range.*hp or hit"):
        eh.tune(table(("Ogre", "hp", 4), ("Imp", "kick", 2, 1, 6, 1)), roster)
