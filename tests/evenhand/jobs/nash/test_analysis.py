import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import polytopes
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import evenhand as eh
from evenhand.models.nash import entropy_cvxpy, range_cvxpy

RPS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
# The rows' optimal mixes are those with x0 + x2/2 = 1/2 and x2 ≥ 1/2.
EDGE = np.array([[1.0, -1, -1], [-1, 1, -1], [0, 0, 1]])


@pytest.fixture(scope="module")
def balanced():
    return eh.balance(eh.example("ssf2t")).payoffs


def degenerate(rng):
    if rng.random() < 0.3:
        wins = rng.integers(0, 2, (4, 4))
        return 1.0 * (wins - wins.T)
    return 1.0 * rng.integers(-1, 2, rng.integers(2, 5, 2))


def check_against_corners(a, result):
    value = polytopes.value(a)
    sides = [
        (a, value, result.row_ranges, result.row_strategy, result.rows, result.dominated_rows),
        (-a.T, -value, result.col_ranges, result.col_strategy, result.cols, result.dominated_cols),
    ]
    counts = []
    for chart, floor, ranges, mix, names, dominated in sides:
        corners = polytopes.vertices(chart, floor).astype(float)
        counts.append(len(corners))
        assert_allclose(ranges, polytopes.ranges(corners), atol=1e-6)
        if result.maxent:  # It plays all that can be played, and no corner lies uphill.
            played = corners.max(axis=0) > 0
            assert_allclose(mix[~played], 0, atol=1e-9)
            assert ((corners - mix)[:, played] @ -np.log(mix[played])).max() < 1e-9
            assert (mix @ chart).min() >= floor - 1e-9
        for row, name in enumerate(names):
            found = dominated.get(name)
            assert (found and found.kind) == polytopes.dominance(chart, row)
            if found:
                gains = [found.by.get(other, 0) for other in names] @ (chart - chart[row])
                assert gains.min() > (0 if found.kind == "strict" else -1e-6) < gains.max()
    assert result.unique == (counts == [1, 1])


def test_the_original_street_fighter_has_one_equilibrium():
    result = eh.nash(eh.example("ssf2t"), ranges=True)
    rates = [{"Boxer": 0.5, "Chun-Li": 0.25, "Claw": 0.25}.get(name, 0) for name in result.rows]
    assert result.unique
    assert_allclose(result.row_ranges, np.c_[rates, rates], atol=1e-12)


@pytest.mark.parametrize("digits", [17, 12, 10])
def test_the_balanced_street_fighter_whatever_its_last_digits(balanced, digits):
    saved = [[float(f"{cell:.{digits}g}") for cell in row] for row in balanced]
    result = eh.nash(saved, ranges=True, maxent=True)
    assert_allclose(result.row_ranges[0], [0, 0.1527], atol=5e-5)
    assert_allclose(result.row_ranges, result.col_ranges, atol=1e-8)
    assert_allclose(
        [result.row_strategy, result.col_strategy], 1 / 16, atol=10.0 ** -min(digits - 1, 14)
    )
    assert (result.unique, result.dominated_rows) == (False, {})


def test_highs_on_a_rounded_chart_with_unplayed_strategies(rng):
    z, weights = rng.normal(0, 0.15, (10, 10)), np.array([1, 0, 3, 2, 0, 1, 2, 3, 0, 1])
    chart = eh.balance(expit(z - z.T), row_weights=weights, solver="newton").payoffs.round(10)
    low, high = eh.nash(chart, ranges=True, solver="highs").row_ranges.T
    assert np.maximum(low - weights / 13, weights / 13 - high).max() < 1e-6


@pytest.mark.parametrize("seed", [17, 148, 162, 169, 230, 310, 362])
def test_a_target_with_weights_of_zero_is_one_of_many_equilibria(seed):
    """An only equilibrium plays every strategy that earns the value against it.

    These seeds give very thin sets of equilibria, or nothing but ties among the played strategies.
    """
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 7, 2)[0] + 3 * (seed != 17)
    z, weights = rng.normal(0, 1.3, (size, size)), np.r_[1, rng.choice([0, 1, 3, 1e-3], size - 1)]
    target = weights / weights.sum()
    balanced = eh.balance(expit(z - z.T), row_weights=weights, solver="newton")
    result = eh.nash(balanced.payoffs, ranges=True, maxent=True)
    assert (balanced.unique, result.unique) == (False, False)
    low, high = result.row_ranges.T
    assert np.maximum(low - target, target - high).max() < 1e-6


def test_an_offset_that_leaves_few_digits_is_pointed_out():
    assert "Subtract the offset" in " ".join(eh.nash(EDGE / 10 + 1e9, ranges=True).notes)
    for a in (EDGE + 1e9, EDGE / 10 + 1e3):
        assert "offset" not in " ".join(eh.nash(a, ranges=True).notes)


def test_a_small_part_of_a_dominating_mix_does_not_read_as_none():
    result = eh.nash(eh.Game([[1000, 0], [0, 1], [2, 0.997]], "abc", "xy"), ranges=True)
    assert "over 99% b and under 1% a" in str(result)


def test_from_balance_to_ranges_on_the_command_line(command):
    command("balance", "ssf2t", "--out", "b.csv")
    assert "--ranges" in command("nash", "b.csv").stdout
    found = json.loads(command("nash", "b.csv", "--ranges", "--maxent", "--json").stdout)
    assert_allclose(found["row_ranges"][0], [0, 0.1527], atol=5e-5)
    assert_allclose([found["row_strategy"], found["row_payoffs"]], [[1 / 16] * 16, [5] * 16])


def test_degenerate_games_against_exact_corners(rng):
    for _ in range(3):
        a = degenerate(rng)
        check_against_corners(a, eh.nash(a, ranges=True, maxent=True))


@pytest.mark.parametrize(
    ("factor", "offset"), [(1e-300, 0), (1e-9, 0), (0.1, 0.5), (1, 1e12), (1, -1e15), (1e307, 0)]
)
def test_any_scale_and_offset(factor, offset):
    check_against_corners(EDGE, eh.nash(factor * EDGE + offset, ranges=True, maxent=True))


def test_a_dominated_row_with_a_huge_loss(rng):
    a = degenerate(rng)
    a = np.vstack([a, a[0] - 1])
    a[-1, 0] = -1e12
    check_against_corners(a, eh.nash(a, ranges=True, maxent=True))


def test_a_tiny_share_that_holds_a_huge_gain():
    result = eh.nash([[1e12, 0], [0, 1], [0, 1]], ranges=True, maxent=True)
    assert_allclose(result.row_ranges, [[0, 0], [0, 1], [0, 1]], atol=1e-7)
    assert_allclose(result.row_strategy, [1e-12, 0.5, 0.5], rtol=1e-6)


@pytest.mark.parametrize("a", [[[5]], [[3, 1, 2, 1]], [[7], [3], [7]], [[2, 2], [2, 2]]])
def test_one_line_or_one_payoff(a):
    check_against_corners(np.array(a, float), eh.nash(a, ranges=True, maxent=True))


def test_a_chart_that_balances_to_all_even():
    strengths = np.array([0.3, -0.7, 1.1, 0.2])
    flat = eh.balance(expit(strengths[:, None] - strengths)).payoffs
    result = eh.nash(flat, ranges=True, maxent=True)
    assert_allclose(result.row_ranges, [[0, 1]] * 4)
    assert_allclose(result.row_strategy, 0.25)
    assert result.dominated_rows == {}


@pytest.mark.parametrize(
    ("solver", "modeler"),
    [
        ("highs", "cvxpy"),
        ("highs", "pyomo"),
        ("simplex", None),
        ("clarabel", None),
        ("scs", None),
        ("ipopt", "cvxpy"),
        ("ipopt", "pyomo"),
    ],
)
def test_each_named_solver(solver, modeler):
    maxent = solver not in ("highs", "simplex")
    result = eh.nash(EDGE, ranges=True, maxent=maxent, solver=solver, modeler=modeler)
    assert result.solver == solver
    check_against_corners(EDGE, result)
    raw = eh.nash(RPS, floor=-0.25, solver=solver, modeler=modeler, refine=False)
    assert_allclose(raw.row_ranges, [[1 / 12, 7 / 12]] * 3, atol=1e-5)


@pytest.mark.parametrize("solver", ["highs", "simplex"])
def test_a_solver_that_lacks_cones_is_not_swapped(solver):
    with pytest.raises(eh.SolverError, match=f"{solver} can't solve .*leave out solver="):
        eh.nash(RPS, maxent=True, solver=solver)


def test_a_wrong_range_is_never_believed(monkeypatch):
    monkeypatch.setattr(range_cvxpy.RangeLP, "solution", lambda _: (np.ones(3), np.zeros(3)))
    with pytest.raises(eh.SolverError, match="highs did not solve a range LP"):
        eh.nash(RPS, floor=-0.25, solver="highs")
    assert eh.nash(RPS, floor=-0.25, refine=False).status == "inaccurate"
    mended = eh.nash(RPS, floor=-0.25)
    assert_allclose(mended.row_ranges, [[1 / 12, 7 / 12]] * 3)
    assert "Exact arithmetic" in mended.notes[-1]


def test_a_wrong_entropy_is_never_believed(monkeypatch):
    monkeypatch.setattr(entropy_cvxpy.MaxEntropy, "mix", lambda _: np.array([0.1, 0.1, 0.8]))
    with pytest.raises(eh.SolverError, match="clarabel did not find"):
        eh.nash(EDGE, maxent=True, solver="clarabel")
    assert eh.nash(EDGE, maxent=True, refine=False).status == "inaccurate"
    mended = eh.nash(EDGE, maxent=True)
    assert_allclose(mended.row_strategy, [0.25, 0.25, 0.5], atol=1e-14)
    assert "Used newton" in mended.notes[-1]


def test_the_columns_give_up_as_much_as_the_rows(rng):
    a = 1.0 * rng.integers(-9, 10, (4, 3))
    value = polytopes.value(a)
    floor = Fraction(float(value) - 0.5)
    result = eh.nash(a, floor=float(floor))
    assert_allclose(result.row_ranges, polytopes.ranges(polytopes.vertices(a, floor)), atol=1e-9)
    corners = polytopes.vertices(-a.T, floor - 2 * value)
    assert_allclose(result.col_ranges, polytopes.ranges(corners), atol=1e-9)


def test_floors_at_and_beyond_the_ends(command):
    assert_allclose(eh.nash(RPS / 3 + 0.1, floor=0.1).row_ranges, 1 / 3)
    loose = eh.nash(RPS, floor=-1e308)
    assert (loose.row_ranges.tolist(), loose.unique) == ([[0, 1]] * 3, True)
    refused = command("nash", "ssf2t", "--ranges", "--floor", "5.5")
    assert (refused.returncode, "the game's value, 5." in refused.stderr) == (3, True)
    with pytest.raises(eh.InputError, match="The floor is nan"):
        eh.nash(RPS, floor=np.nan)


def test_weak_dominance_by_a_mix():
    result = eh.nash(eh.Game([[2, 0, 1], [0, 2, 1], [1, 1, 0]], "abc", "xyz"), ranges=True)
    (found,) = result.dominated_rows.values()
    assert (found.kind, found.by) == ("weak", pytest.approx({"a": 0.5, "b": 0.5}))
    assert result.to_pandas()["dominated"].tolist()[:3] == ["", "", "weak"]


@pytest.mark.parametrize("offset", [0, 1e6, 1e9])
def test_an_average_of_two_rows_is_not_dominated_by_rounding(offset):
    a = np.array([[1, 1, 1, 1, -2], [-2, 1, 0, 2, -2], [-2, 0, 1, -2, 2], [1, 0, -2, -1, 1]])
    a = np.vstack([a, a[1], (a[0] + a[1]) / 2])
    assert eh.nash(a * 0.1 + offset, ranges=True).dominated_rows == {}


def test_a_duplicate_changes_no_payoff(rng):
    z = rng.normal(size=(7, 7))
    a = z - z.T
    before = eh.nash(a, maxent=True)
    copied = [*range(7), before.row_strategy.argmax()]
    after = eh.nash(a[np.ix_(copied, copied)], maxent=True)
    assert_allclose(after.row_payoffs, before.row_payoffs[copied], atol=1e-12)
    assert after.row_strategy[-1] == pytest.approx(before.row_strategy.max() / 2, abs=1e-12)


def test_what_was_not_asked_for_is_none():
    found = eh.nash(RPS).to_dict()
    keys = ["row_ranges", "floor", "unique", "dominated_cols", "row_payoffs"]
    assert [found[key] for key in [*keys, "maxent"]] == [None] * 5 + [False]


def test_one_time_limit_covers_all_the_solves():
    with pytest.raises(eh.SolverError, match="time limit of 1e-09 s"):
        eh.nash(RPS, floor=-0.25, time_limit=1e-9)


def test_importing_loads_no_heavy_library():
    heavy = "{'cvxpy', 'pyomo', 'pandas', 'matplotlib', 'scipy'}"
    code = f"import sys, evenhand.cli; sys.exit(', '.join({heavy} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)
