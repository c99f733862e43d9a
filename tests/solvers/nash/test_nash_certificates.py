"""Each check of each certificate, on an answer that only that check can refuse.

Most use [[3, 0], [0, 1]], where both sides' only optimal mix is (¼, ¾), and the value is ¾.
"""

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.nash.base import PrimalDual
from evenhand.models.nash.entropy_cvxpy import MaxEntropy
from evenhand.models.nash.range_cvxpy import RangeLP
from evenhand.models.nash.team_cvxpy import BestTeam
from evenhand.problems.play_constraints import PlayConstraint, both_sides
from evenhand.problems.teams import Pool
from evenhand.solvers.nash.certificate import best_reply, certify, certify_within, is_equilibrium
from evenhand.solvers.nash.equilibria import max_entropy
from evenhand.solvers.nash.equilibria.optimal_set import OptimalSet
from evenhand.solvers.nash.team_certificate import certify_teams
from evenhand.solvers.nash.teams import TeamMix

A = np.diag([3.0, 1.0])
BEST, OFF = np.array([0.25, 0.75]), np.array([0.25 + 1e-7, 0.75 - 1e-7])
NAMES = {"row": "AB", "col": "AB"}
on_each_side = pytest.mark.parametrize("side", ["row", "col"])


def holds_plainly(a, x, y):
    return certify(a, x, y).holds


def holds_in_a_batch(a, x, y):
    return is_equilibrium(a[..., None], x[:, None], y[:, None], 1e-10).all()


def holds_for_teams(a, x, y):
    counts = zip(("row", "col"), a.shape, strict=True)
    pools = [Pool(side, "ABC"[:count], 1, 1, np.ones(count), 1.0) for side, count in counts]
    return certify_teams(a, pools, x, y).holds


def holds_within_no_constraints(a, x, y):
    sides = both_sides({"row": "ABC"[: len(x)], "col": "ABC"[: len(y)]}, [])
    return certify_within(a, *sides, PrimalDual(x, y, np.zeros(1), np.zeros(1))).holds


EVERY = [holds_plainly, holds_in_a_batch, holds_for_teams, holds_within_no_constraints]


@pytest.mark.parametrize("holds", EVERY)
def test_neither_mix_may_be_exploitable(holds):
    assert holds(A, BEST, BEST)
    assert not holds(A, OFF, BEST)
    assert not holds(A, BEST, OFF)


@pytest.mark.parametrize("holds", EVERY)
def test_a_huge_cell_that_nobody_plays_excuses_nothing(holds):
    a = np.vstack([A, [-1e6, -1e6]])
    assert holds(a, np.r_[BEST, 0], BEST)
    assert not holds(a, np.r_[OFF, 0], BEST)


@pytest.mark.parametrize("holds", [holds_plainly, holds_within_no_constraints])
def test_negative_shares_prove_nothing(holds):
    """With the shares 2 and −1 the rows would secure 2. The value is 1."""
    assert not holds(np.array([[1.0, 2], [0, 2]]), np.array([2.0, -1]), np.array([0.0, 1]))


def holds_within(side, terms, low, high, own, other, multiplier=0.0):
    """For the columns it is the same game with the sides swapped."""
    sides = both_sides(NAMES, [PlayConstraint(side, tuple(terms.items()), low, high)])
    own, other, p, q = np.array(own), np.array(other), np.full(1, multiplier), np.zeros(1)
    if side == "row":
        return certify_within(A, *sides, PrimalDual(own, other, p, q)).holds
    return certify_within(-A.T, *sides, PrimalDual(other, own, q, p)).holds


@on_each_side
def test_a_mix_must_meet_its_constraints(side):
    assert holds_within(side, {"A": 1}, 0.5, np.inf, [0.5, 0.5], [0.0, 1.0])
    assert not holds_within(side, {"A": 1}, 0.5, np.inf, BEST, BEST)


@on_each_side
def test_a_violation_within_the_tolerance_offsets_no_gap(side):
    """This says that A ≥ ½. The violation gains 1e-6, and the other side's error loses 1e-7."""
    constraint = {"A": 1001, "B": 1000}, 1000.5, np.inf
    own = [0.5 - 1e-6, 0.5 + 1e-6]
    assert holds_within(side, *constraint, own, [0.0, 1.0], multiplier=0.5)
    assert not holds_within(side, *constraint, own, [1e-7, 1 - 1e-7], multiplier=0.5)


@on_each_side
def test_a_negative_multiplier_proves_nothing(side):
    assert not holds_within(side, {"A": 1}, -np.inf, 0.5, [0.5, 0.5], [0.0, 1.0], multiplier=-0.5)


def test_huge_multipliers_prove_nothing_by_their_rounding():
    """Only the mix (0.1, 0.2, 0.7) is allowed, and it earns 2.6."""
    rates = {"A": 0.1, "B": 0.2, "C": 0.7}
    caps = [PlayConstraint("row", ((name, 1.0),), -np.inf, rate) for name, rate in rates.items()]
    allowed, _ = both_sides({"row": "ABC", "col": "ABC"}, caps)
    for size in np.geomspace(1e16, 1e20, 50):
        assert best_reply(np.array([1.0, 2, 3]), allowed, size * allowed.scales) >= 2.6 - 1e-12


def test_a_team_that_overspends_is_never_played(monkeypatch):
    pool = Pool("row", "AB", 1, 1, np.array([1.0, 3.0]), 2.0)
    assert TeamMix(np.eye(2, dtype=int), np.array([0.5, 0.5])).only(pool).teams.tolist() == [[1, 0]]
    monkeypatch.setattr(Pool, "contenders", lambda *_: np.array([True, True]))
    monkeypatch.setattr(BestTeam, "team", lambda _: np.array([0.0, 1.0]))
    with pytest.raises(eh.SolverError, match="returned a team that"):
        eh.nash(eh.Game(A, ["A", "B"], ["A", "B"]), team=1, costs=[1, 3], points=2)


@np.errstate(all="ignore")
def test_a_ranges_bound_takes_no_negative_multiplier():
    """The mixes that guarantee 0.6 play the first row from 0.2 to 0.4 of the time."""
    safe, c = OptimalSet(A - 0.75, BEST, BEST, concession=0.15), np.array([1.0, 0.0])
    assert safe.bound(c, np.array([0.0, 1.0])) == pytest.approx(0.4)
    assert safe.bound(c, np.array([-1 / 3, 0.0])) >= 0.4


@pytest.mark.parametrize("fault", ["below the floor", "short of its bound"])
def test_a_ranges_mix_must_be_safe_and_reach_its_bound(monkeypatch, fault):
    real = RangeLP.solution

    def wrong(model):
        c = model.c.value
        mix = BEST if fault == "short of its bound" else np.eye(2)[c.argmax()]
        return mix, real(model)[1]

    assert eh.nash(A, floor=0.6, refine=False).status == "optimal"
    monkeypatch.setattr(RangeLP, "solution", wrong)
    assert eh.nash(A, floor=0.6, refine=False).status == "inaccurate"


@pytest.mark.parametrize(
    ("x", "multiplier", "holds"),
    [
        ([0.3, 0.3, 0.4], 0, True),
        ([0.2, 0.3, 0.5], 0, False),  # The equation is violated.
        ([0.4, 0.4, 0.2], 0, False),  # The inequality is violated.
        ([0.3, 0.3, 0.4], 1, False),  # An inactive constraint has a multiplier.
    ],
)
def test_the_optimality_conditions_of_the_most_even_mix(x, multiplier, holds):
    constraints = max_entropy._Constraints(np.array([[1.0, -1, 0]]), np.array([[0.0, -1, 1]]))
    assert constraints.prove_optimal(np.array(x), np.full(1, multiplier)) == holds


def test_the_most_even_mix_must_guarantee_the_value(monkeypatch):
    """The first two rows are copies, so the third is played half the time in any equilibrium."""
    monkeypatch.setattr(MaxEntropy, "mix", lambda model: np.ones(3) / 3)
    monkeypatch.setattr(max_entropy, "_refined", lambda _, x, __: x)
    with pytest.raises(eh.SolverError, match="can't be certified"):
        eh.nash([[1, 0], [1, 0], [0, 1]], maxent=True)
