import itertools

import numpy as np
import pytest
from oracles import random_chart
from scipy.optimize import least_squares
from scipy.special import expit, logit

import evenhand as eh

SSF2T = eh.example("ssf2t")
AMPLE = {"time_limit": 120}  # The proof ends the search, and never the clock.


def scores(objective, a, h):
    """The objective of a symmetric logistic chart, for a batch of handicaps."""
    gap = h[:, None, :] - h[:, :, None]
    if objective == "potential":
        return np.logaddexp(0, logit(a) + gap).mean(axis=(1, 2))
    misses = expit(logit(a) + gap).mean(axis=2) - 0.5
    return np.abs(misses).max(axis=1) if objective == "worst-case" else np.mean(misses**2, axis=1)


def every(values, count):
    return np.array(list(itertools.product(values, repeat=count)))


@pytest.mark.parametrize("objective", ["least-squares", "worst-case", "potential"])
def test_steps_equal_exhaustive_search(rng, objective):
    size = rng.integers(4, 7)
    a, h = random_chart(rng, "logistic", (size, size), True), every([-0.8, -0.4, 0, 0.4, 0.8], size)
    limits = [eh.Bounds(-0.9, 0.9), eh.Step(0.4)]
    extras = [
        (eh.MaxChanges(2), np.count_nonzero(h, axis=1) <= 2),
        (eh.Tie("S1", "S2"), h[:, 0] == h[:, 1]),
        (eh.Budget(1.7), np.abs(h).sum(axis=1) <= 1.7),
        (eh.Lock("S3"), h[:, 2] == 0),
    ]
    chosen = [extra for extra in extras if rng.random() < 0.35]
    allowed = h[np.all([np.ones(len(h), bool), *(keeps for _, keeps in chosen)], axis=0)]
    result = eh.balance(
        a, limits=limits + [limit for limit, _ in chosen], objective=objective, **AMPLE
    )
    assert result.optimal
    assert result.row_handicaps.tolist() in allowed.tolist()
    found = scores(objective, a, result.row_handicaps[None])[0]
    assert found == pytest.approx(scores(objective, a, allowed).min(), abs=1e-12)


def test_rectangular_ratios_equal_exhaustive_search(rng):
    a, h = random_chart(rng, "multiplicative", (2, 3)), every([0.5, 0.75, 1, 1.25, 1.5], 5)
    f = a * h[:, None, 2:] / h[:, :2, None] - 1
    best = np.abs(np.hstack([f.mean(axis=2), f.mean(axis=1)])).max(axis=1).min()
    limits = [eh.Bounds(0.5, 1.5), eh.Step(0.25)]
    result = eh.balance(a, value=1, limits=limits, objective="worst-case", **AMPLE)
    assert result.residual == pytest.approx(best)


def test_few_changes_equal_exhaustive_search(rng):
    a = random_chart(rng, "logistic", (5, 5), True)

    def best_with(pair):
        def misses(two):
            h = np.zeros(5)
            h[list(pair)] = two
            return expit(logit(a) + h - h[:, None]).mean(axis=1) - 0.5

        return np.sqrt(2 * least_squares(misses, [0, 0], gtol=1e-14, ftol=1e-14).cost / 5)

    result = eh.balance(a, limits=[eh.MaxChanges(2)], **AMPLE)
    assert np.count_nonzero(result.row_handicaps) == 2
    assert result.rms == pytest.approx(min(map(best_with, itertools.combinations(range(5), 2))))


def test_street_fighter_in_quarter_steps():
    limits = [eh.Bounds(-0.75, 0.75), eh.Step(0.25)]
    result = eh.balance(SSF2T, limits=limits, objective="worst-case", **AMPLE)
    assert (result.solver, result.optimal) == ("search", True)
    assert result.residual <= 0.2342


def test_street_fighter_in_three_changes():
    result = eh.balance(SSF2T, limits=[eh.MaxChanges(3)], objective="worst-case", **AMPLE)
    assert np.count_nonzero(result.row_handicaps) == 3
    assert (result.residual <= 1.1233, result.optimal) == (True, False)


def test_with_no_time_it_is_no_worse_than_rounding():
    result = eh.balance(SSF2T, limits=[eh.Step(0.25)], time_limit=1e-9)
    rounded = np.round(eh.balance(SSF2T).row_handicaps * 4) / 4
    both = scores("least-squares", SSF2T.payoffs / 10, np.array([result.row_handicaps, rounded]))
    assert both[0] <= both[1]
    assert not result.optimal
    assert "time limit" in result.notes[-1]


def test_whole_costs():
    limits = [eh.WholeCosts({"Hammer": 20, "Spear": 20, "Curse": 20}), eh.Bounds(0.5, 1.5)]
    result = eh.balance(eh.example("hazard-units"), "hazard", limits=limits, **AMPLE)
    assert (result.status, result.costs) == ("balanced", {"Hammer": 14, "Spear": 30, "Curse": 11})


def test_among_equal_answers_the_smallest_change():
    strength = np.array([0, 0, 0, 1.0])
    for limit in (eh.Step(0.5), eh.MaxChanges(3)):
        result = eh.balance(strength[:, None] - strength, limits=[limit], **AMPLE)
        assert result.row_handicaps == pytest.approx([0, 0, 0, 1])


def test_a_fine_grid_follows_the_few_changes():
    units, one = eh.example("hazard-units"), eh.MaxChanges(1)
    smooth = eh.balance(units, "lanchester", limits=[one], **AMPLE)
    whole = eh.balance(units, "lanchester", limits=[one, eh.WholeCosts([1000, 1200, 800])], **AMPLE)
    assert whole.costs["Spear"] == round(1200 * smooth.row_handicaps[1])
    limits = [one, eh.Difference("Ryu", "Ken", low=3), eh.Step(0.01)]
    h = eh.balance(SSF2T, limits=limits, time_limit=1).row_handicaps
    assert (np.count_nonzero(h), h[0] - h[1]) == (1, 3)


def test_an_open_grid_is_searched_widely_and_proves_nothing():
    limits = [eh.Ratio("row:Hammer", "row:Spear", 1.1, 1.1), eh.Step(0.25)]
    r = eh.balance(eh.example("hazard-units"), limits=limits, time_limit=1).row_handicaps
    assert r[0] / r[1] == pytest.approx(1.1)
    limits = [eh.Ratio("row:S1", "row:S2", 2**0.5, 2**0.5), eh.Step(0.25)]
    with pytest.raises(eh.SolverError, match="within 100 steps"):
        eh.balance([[1, 2], [3, 1]], limits=limits)


def test_only_a_proof_says_that_balance_is_forbidden():
    assert "\nNo exact" in str(eh.balance(SSF2T, limits=[eh.Step(0.25)], time_limit=1e-9))
    balanced = eh.balance([[0, 1], [-1, 0]], limits=[eh.Step(0.5)], **AMPLE)
    assert "prove" not in " ".join(balanced.notes)
