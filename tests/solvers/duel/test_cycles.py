"""Fights with situations, resources, healing and rounds, against independent answers."""

from fractions import Fraction

import fights
import numpy as np
import pytest
from fights import row
from oracles import DATA, best_reply_values, random_moves

import evenhand as eh
from evenhand.problems.duel.ladder import Ladder
from evenhand.solvers.duel import best_response, simulation
from evenhand.solvers.duel.cyclic_induction import CyclicGames

PIGLET = eh.read_duel(DATA / "duels" / "piglet.csv")
STANDOFF = eh.read_duel(DATA / "duels" / "standoff.csv", resources={"bullets": 3})


@pytest.fixture(scope="module")
def situations():
    return eh.solve_duel(eh.example("situations"), (12, 12))


@pytest.mark.parametrize(
    ("situation", "hp", "meter", "expected"),
    [
        ("neutral", (6, 6), (3, 0), 0.558402456),
        ("neutral", (6, 3), (0, 0), 0.669588307),
        ("neutral", (1, 3), (3, 3), 0.373013508),
        ("corner", (6, 4), (1, 0), 0.777537563),
    ],
)
def test_the_example_agrees_with_slow_value_iteration(situations, situation, hp, meter, expected):
    interval = situations.interval(*hp, situation=situation, have={"meter": meter})
    assert interval == pytest.approx((expected, expected), abs=1e-9)


def test_no_state_of_the_example_can_be_exploited(situations):
    assert (situations.status, situations.gap < 1e-9) == ("optimal", True)
    low, high = situations.simulate(4000).interval
    assert low < situations.value < high


@pytest.mark.parametrize("solver", ["simplex", "highs"])
def test_folk_games(solver):
    assert eh.solve_duel(PIGLET, (2, 2), solver=solver).value == pytest.approx(4 / 7, abs=1e-12)
    fight = eh.solve_duel(STANDOFF, (1, 1), have={"bullets": (1, 0)}, solver=solver)
    assert (fight.value, fight.solver) == (pytest.approx(5 / 6, abs=1e-10), solver)
    assert fight.interval(1, 1, have={"bullets": (2, 1)}) == pytest.approx((0.75, 0.75), abs=1e-10)
    assert fight.stage_game(1, 1).cols == ("reload", "block")
    assert fight.stage_model(1, 1).solve().value == pytest.approx(5 / 6)


def test_pig_to_20():
    assert eh.solve_duel(eh.Duel(fights.pig(20)), (20, 20)).value == pytest.approx(0.61555855)


@pytest.mark.parametrize(
    ("heals", "rounds", "carry"),
    [(False, 1, None), (True, 1, None), (False, 2, "meter"), (True, 2, None)],
)
def test_random_fights_agree_with_value_iteration(rng, heals, rounds, carry):
    rows = fights.random_fight(rng, heals)
    duel = eh.Duel(rows, resources={"meter": 1})
    fight = eh.solve_duel(duel, (4, 3), rounds=rounds, carry=carry)
    expected = fights.iterated_values(rows, (4, 3), 1, rounds, bool(carry))
    for (score, h1, h2, situation, meter), value in expected.items():
        found = fight.interval(h1, h2, situation=situation, have={"meter": meter}, score=score)
        assert found == pytest.approx((value, value), abs=1e-9)
    assert fight.simulate(5000).value == pytest.approx(fight.value, abs=0.025)
    ends = [
        sum(line.get(end, 0) for line in fight.flow.values()) for end in ("win", "draw", "loss")
    ]
    assert rounds > 1 or ends == pytest.approx([fight.win, fight.draw, fight.loss])


def exploited(rows, fight, side):
    moves, places = (fight.row_moves, fight.col_moves)[side], fight.flow
    mixes = {
        at: dict(zip(moves, fight.strategies(1, 1, situation=at)[side], strict=True))
        for at in places
    }
    return fights.exactly_exploited(rows, mixes, side, fight.draw_value)


# In the games from 11 on, the timeout's rare moves do harm, and in 167 the interval stays wide.
@pytest.mark.parametrize("seed", [*range(8), 11, 104, 149, 167, 266])
def test_the_interval_holds_against_every_reply_in_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    rows = fights.random_cycles(rng, rng.integers(2, 7))
    fight = eh.solve_duel(eh.Duel(rows), (1, 1), draw_value=(0.5, 0.5, 0, 1)[seed % 4])
    lows, highs = (exploited(rows, fight, side) for side in (0, 1))
    for situation in lows:
        low, high = fight.interval(1, 1, situation=situation)
        assert low - 1e-15 <= lows[situation] <= highs[situation] <= high + 1e-15
    assert fight.gap < 1e-8 or seed == 167
    low, high = fight.value_interval
    assert (fight.status == "optimal") == (high - low <= 1e-8)


# A throw beats a block, and loses to a poke. Waiting takes two situations.
STALL = [
    row("a", "wait", "block", 1, following="b"),
    row("a", "wait", "poke", 1, following="win"),
    row("a", "throw", "block", 1, following="win"),
    row("a", "throw", "poke", 1, following="loss"),
    row("b", "wait", "block", 1, following="a"),
]


def test_a_game_with_no_optimal_strategy_gets_a_true_interval():
    fight = eh.solve_duel(eh.Duel(STALL), (1, 1))
    assert fight.value_interval == pytest.approx((1, 1), abs=1e-6)
    assert fight.value_interval[0] <= exploited(STALL, fight, 0)["a"] < 1
    assert fight.status == "inaccurate"
    assert "not proved optimal" in fight.notes[-1]


def test_stage_optimal_mixes_that_never_throw_are_caught(monkeypatch):
    def never_throw(self, cycles, guess, timeout):
        first = np.eye(2)[:, [0] * len(cycles)]
        return [np.ones(len(cycles)), first, first]

    monkeypatch.setattr(CyclicGames, "_newton", never_throw)
    fight = eh.solve_duel(eh.Duel(STALL), (1, 1))
    assert (fight.status, fight.value_interval) == ("inaccurate", pytest.approx((0.5, 1)))
    seen = fight.simulate(2)
    assert (seen.draw, seen.notes) == (1, ())


def test_a_simulation_owns_up_to_the_fights_that_it_calls_off(monkeypatch):
    monkeypatch.setattr(simulation, "_MOST_IDLE_STEPS", 120)
    rows = [row("a", "m", "m", 0.99, following="b"), row("a", "m", "m", 0.01, following="win")]
    fight = eh.solve_duel(eh.Duel([*rows, row("b", "m", "m", 1, following="a")]), (1, 1))
    seen = fight.simulate(200)
    assert (seen.draw > 0.3, seen.interval[1]) == (True, pytest.approx(1))
    assert seen.notes[0].startswith(f"Called off {round(200 * seen.draw)} of")


def test_the_proof_does_not_trust_policy_iteration(monkeypatch):
    values = best_response._Replies.values
    monkeypatch.setattr(best_response._Replies, "values", lambda *given: values(*given) + 1e-9)
    assert eh.solve_duel(PIGLET, (1, 1)).value_interval == (0, 1)


@pytest.mark.parametrize("wins", [2, 3])
def test_rounds_without_draws_are_the_problem_of_points(wins):
    duel = eh.example("street-fight")
    chance = eh.solve_duel(duel, (5, 3), solver="simplex").win
    fight = eh.solve_duel(duel, (5, 3), rounds=wins, solver="simplex")
    expected = eh.simple_fight(chance, (wins, wins))
    assert fight.value_interval == pytest.approx((expected[-1, -1],) * 2)
    assert fight.chances(5, 3, score=(0, 1))[0] == pytest.approx(expected[-2, -1])


def test_a_drawn_round_counts_for_both():
    rows = [row("a", "hit", "hit", 0.5, following=end) for end in ("win", "draw")]
    fight = eh.solve_duel(eh.Duel(rows), (1, 1), rounds=2)
    assert (fight.win, fight.draw) == (0.75, 0.25)


@pytest.mark.parametrize("damages", [(605, 850, 1234), (4, 6), (7,), (3, 20_000), (9, 10, 11)])
def test_the_ladder_has_exactly_the_sums(damages):
    sums = {0}
    for points in range(10_000):
        sums |= {points + one for one in damages} if points in sums else set()
    expected = [*sorted(one for one in sums if one < 10_000), 10_000]
    assert Ladder.of(10_000, damages).points.tolist() == expected


def test_true_hit_points_give_the_values_of_every_point(rng):
    sizes = np.array([0, 5, 7, 11, 12, 13, 17, 19])
    rows = [(*one[:3], *sizes[list(one[3:])]) for one in random_moves(rng, 3, 3, stall=0.2)]
    fight = eh.solve_duel(eh.Duel(rows), (23, 20), solver="simplex")
    assert "sums of damages" in fight.notes[0]
    for side in (0, 1):
        expected = best_reply_values(rows, (23, 20), 0.5, fight.strategies, side)
        assert fight.values == pytest.approx(expected, abs=1e-8)


def test_healing_in_large_units_stops_at_the_true_hit_points():
    # Two hits of 100 beat 101 hit points, unless a heal of 100 comes between them.
    rows = [row("a", "m", "m", 1 / 3, 100), row("a", "m", "m", 1 / 3, 0, 1)]
    fight = eh.solve_duel(eh.Duel([*rows, row("a", "m", "m", 1 / 3, heal=100)]), (101, 1))
    expected = [Fraction(3, 5), Fraction(3, 5), Fraction(4, 5)]
    assert [fight.values[h1, 1] for h1 in (1, 100, 101)] == pytest.approx(expected)


def test_usage_counts_a_move_only_where_it_is_legal():
    # The row must charge once. It then plays evenly. Half of its blasts miss, and use the charge.
    rows = [
        row("a", "charge", "stand", 1, power=1),
        *(row("a", "blast", "stand", 0.5, 0, dealt, power=-1) for dealt in (0, 1)),
    ]
    fight = eh.solve_duel(eh.Duel(rows, resources={"power": 1}), (1, 1), row_mix=[1, 1])
    # That is two empty exchanges and four charged ones, with two blasts.
    assert fight.row_usage == {"a": {"charge": pytest.approx(4 / 6), "blast": pytest.approx(0.5)}}
    assert fight.flow == {"a": {"a": pytest.approx(5), "win": pytest.approx(1)}}


def test_regrets_and_worths_of_piglet():
    # By hand from Piglet's six equations: a0, a1 and a2 are worth 4/7, 5/7 and 1; a hold 3/5.
    fight = eh.solve_duel(PIGLET, (2, 2))
    assert fight.row_regret["a1"] == {"roll": 0, "hold": pytest.approx(5 / 7 - 3 / 5)}
    assert fight.col_regret["b1"] == pytest.approx(fight.row_regret["a1"])
    assert [fight.situation_worth[at] for at in ("a1", "b0")] == pytest.approx([1 / 7, -1 / 7])
    worth = eh.solve_duel(STANDOFF, (1, 1)).resource_worth["bullets"]
    assert [worth["row"][0], worth["col"][0]] == [[1, pytest.approx(5 / 6 - 1 / 2)]] * 2


def test_every_kind_of_state_is_counted_before_any_is_solved():
    rows = [row("a", "m", "m", 0.5, *hurt) for hurt in ((1, 0), (0, 1))]
    with pytest.raises(eh.InputError, match=r"7,998,400,080 states.*limit"):
        eh.solve_duel(eh.example("situations"), (10_000, 10_000))
    with pytest.raises(eh.InputError, match="Healing joins"):
        eh.solve_duel(
            eh.Duel([*rows, row("a", "rest", "m", 1, heal=1, opponent_heal=1)]), (330, 330)
        )
    wide = eh.read_duel(DATA / "duels" / "standoff.csv", resources={"bullets": 10**9})
    with pytest.raises(eh.InputError, match="limit is 20,000"):
        eh.solve_duel(wide, (1, 1))
