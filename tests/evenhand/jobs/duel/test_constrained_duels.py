"""Duels with constraints on the mixes at each state."""

import pickle
from functools import cache
from itertools import product

import numpy as np
import pytest
from fights import iterated_values, random_fight, row
from scipy.optimize import linprog

import evenhand as eh

STREET = eh.example("street-fight")


def blocks(stage, hp):
    return [stage.row("block") >= 0.2]


def value_within(a, G, g, H, h):
    """Of the game with G·x ≤ g and H·y ≤ h. The variables are x, the prices of H, and a level."""
    height, width = a.shape
    found = linprog(
        np.r_[np.zeros(height), h, -1],
        np.block([[-a.T, -H.T, np.ones((width, 1))], [G, np.zeros((len(G), len(H) + 1))]]),
        np.r_[np.zeros(width), g],
        [np.r_[np.ones(height), np.zeros(len(H) + 1)]],
        [1],
        [(0, None)] * (height + len(H)) + [(None, None)],
    )
    return -found.fun


@pytest.mark.parametrize(
    ("solver", "modeler"),
    [("auto", None), ("highs", "pyomo"), ("clarabel", None), ("ipopt", None), ("simplex", None)],
)
def test_blocking_a_fifth_of_the_time(solver, modeler):
    fight = eh.solve_duel(STREET, (6, 6), constrain=blocks, solver=solver, modeler=modeler)
    fight = pickle.loads(pickle.dumps(fight))
    assert (fight.status, fight.constrained) == ("optimal", True)
    assert fight.value == pytest.approx(0.390340725, abs=1e-9)
    assert fight.stages[0].solver == fight.solver
    assert "optimal play within the constraints" in str(fight)
    assert fight.simulate(20_000).value == pytest.approx(fight.value, abs=0.015)
    stage = fight.stage_model(3, 3).solve()
    assert (stage.constraints, stage.modeler) == (("row:block >= 0.2",), modeler or "cvxpy")
    assert stage.value == pytest.approx(fight.values[3, 3], abs=1e-9)


@pytest.mark.parametrize("solver", ["highs", "simplex"])
def test_random_duels_with_repeats_and_a_common_factor(rng, solver):
    moves, hp = "abcd", (4, 3)
    outcomes = [(0, 0), (2, 0), (0, 2), (2, 2)]
    chances = rng.dirichlet(np.ones(4), (4, 4))
    duel = eh.Duel(
        [
            (moves[i], moves[j], chances[i, j, k], *outcomes[k])
            for i, j, k in product(range(4), repeat=3)
        ]
    )

    @cache
    def lines(h1, h2):
        G, H = rng.normal(size=(2, 1 + (h1 + h2) % 3, 4))
        return G, G @ rng.dirichlet(np.ones(4)), H, H @ rng.dirichlet(np.ones(4))

    def constrain(stage, hp):
        G, g, H, h = (part.tolist() for part in lines(*hp))
        for rate, matrix, bounds in ((stage.row, G, g), (stage.col, H, h)):
            for line, bound in zip(matrix, bounds, strict=True):
                yield sum(k * rate(move) for k, move in zip(line, moves, strict=True)) <= bound

    fight = eh.solve_duel(duel, hp, constrain=constrain, solver=solver)
    for h1, h2 in product(range(1, 5), range(1, 4)):
        after = [fight.values[max(h1 - taken, 0), max(h2 - dealt, 0)] for taken, dealt in outcomes]
        # Every exchange may hurt, so the fixed point is unique.
        value = value_within(chances @ after, *lines(h1, h2))
        assert fight.values[h1, h2] == pytest.approx(value, abs=1e-7)
        (G, g, H, h), (x, y) = lines(h1, h2), fight.strategies(h1, h2)
        assert np.r_[G @ x - g, H @ y - h].max() <= 1e-12


def test_a_constraint_can_end_a_stand_off():
    duel = eh.Duel([("wait", "guard", 1, 0, 0), ("rush", "guard", 1, 1, 0)])
    fight = eh.solve_duel(
        duel, (2, 1), constrain=lambda stage, hp: [stage.row("rush") >= 1e-9] * (hp[0] == 1)
    )
    assert (fight.chances(2, 1), fight.chances(1, 1)) == ((0, 1, 0), (0, 0, 1))


def test_a_tiny_chance_keeps_its_digits():
    duel = eh.Duel([("hit", "stand", 1, 0, 1), ("miss", "stand", 1, 1, 0)])
    fight = eh.solve_duel(duel, (1, 40), constrain=lambda stage, _: stage.row("hit") <= 0.01)
    assert fight.win == pytest.approx(1e-80, rel=1e-9, abs=0)


def test_bans_and_fixed_mixes():
    other = next(move for move in STREET.row_moves if move != "block")
    banned = eh.solve_duel(STREET, (6, 6), constrain=blocks, ban=other)
    assert banned.value + banned.ban_loss == pytest.approx(0.390340725)
    facing = eh.solve_duel(STREET, (6, 6), constrain=blocks, col_mix=[1, 1, 1])
    assert facing.value - facing.gain == pytest.approx(0.390340725)
    for fight in (banned, facing):
        assert fight.stage_model(4, 5).solve().value == pytest.approx(fight.values[4, 5])


@pytest.mark.parametrize(
    "given",
    [{"ban": "block"}, {"row_mix": [0.1 if move == "block" else 1 for move in STREET.row_moves]}],
)
def test_a_ban_or_a_mix_that_breaks_the_constraints(given):
    with pytest.raises(
        eh.NoSolutionError, match=r"row:block >= 0.2 at 1 against 1 hit points, given"
    ):
        eh.solve_duel(STREET, (2, 2), constrain=blocks, **given)


@pytest.mark.parametrize(
    ("constrain", "cause"),
    [
        (
            lambda stage, _: [stage.row("block") <= stage.col("block")],
            "1 against 1 hit points joins",
        ),
        (lambda stage, _: [stage.row("block") ** 2 <= 0.1], "not a linear"),
        (lambda *_: [True], "no CVXPY constraint"),
        ([], "Give a function"),
    ],
)
def test_refusals(constrain, cause):
    with pytest.raises(eh.InputError, match=cause):
        eh.solve_duel(STREET, (2, 2), constrain=constrain)


def test_no_constraints_are_a_plain_duel():
    fight = eh.solve_duel(STREET, (3, 2), constrain=lambda *_: None)
    assert (fight.constrained, fight.value) == (False, eh.solve_duel(STREET, (3, 2)).value)


def test_a_duel_that_needs_no_lp_credits_who_ran():
    fight = eh.solve_duel(STREET, (3, 3), row_mix=[1, 1, 1], col_mix=[1, 2, 3])
    assert [(stage.solver, stage.model) for stage in fight.stages] == [(fight.solver, None)]


def capped(rows, key, move, most, situations):
    """The same table, where to choose `move` is to play it at `most`, and else the first move."""
    kept = []
    for one in rows:
        is_here, p = one["situation"] in situations, one["probability"]
        kept.append(one | {"probability": p * (most if is_here and one[key] == move else 1)})
        if is_here and one[key] != move:
            kept.append(one | {key: move, "probability": p * (1 - most)})
    return kept


@pytest.mark.parametrize(("heals", "rounds", "seed"), [(False, 2, 4), (True, 1, 6)])
def test_constraints_by_situation_agree_with_value_iteration(heals, rounds, seed):
    def caps(stage, _):
        return [stage.row("r1") <= 0.7, [stage.col("c1") <= 0.4] * (stage.situation == "b")]

    rows = random_fight(np.random.default_rng(seed), heals)
    duel = eh.Duel(rows, resources={"meter": 1})
    fight = eh.solve_duel(duel, (2, 2), rounds=rounds, constrain=caps)
    rewritten = capped(capped(rows, "move", "r1", 0.7, "ab"), "opponent_move", "c1", 0.4, "b")
    for (score, *hp, at, meter), value in iterated_values(rewritten, (2, 2), 1, rounds).items():
        state = {"situation": at, "have": {"meter": meter}, "score": score}
        assert fight.interval(*hp, **state) == pytest.approx((value, value), abs=1e-9)
    assert abs(fight.value - eh.solve_duel(duel, (2, 2), rounds=rounds).value) > 1e-3
    state = {"situation": "b", "have": {"meter": (1, 0)}}
    model = fight.stage_model(2, 1, **state)
    assert model.solve().value == pytest.approx(fight.interval(2, 1, **state)[0])


def test_a_stage_tells_its_legal_moves_and_a_conflict_names_its_state():
    def spends(stage, _):
        assert ("spend" in stage.row_moves) == (stage.have == {"meter": (1, 0)})
        return [stage.row("spend") >= 0.25] * ("spend" in stage.row_moves)

    rows = [row("a", "hit", "wait", 1, 0, 1), row("a", "spend", "wait", 1, 1, 0, meter=-1)]
    duel = eh.Duel(rows, resources={"meter": 1})
    fight = eh.solve_duel(duel, (1, 2), have={"meter": (1, 0)}, constrain=spends)
    assert fight.value == pytest.approx(0.75**2)
    with pytest.raises(eh.NoSolutionError, match="with meter 0 and 0, where it can play only hit"):
        eh.solve_duel(duel, (1, 2), constrain=lambda stage, _: stage.row("spend") >= 0.25)
