"""Each check of the balancing certificates, shown an answer that only it can refuse.

With additive handicaps h, a strategy of LEADS earns its mean lead, 3, −1 or −2, less h − mean(h).
"""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.integer.program import Domain, IntegerProgram
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.limits.constraints import CellConstraint
from evenhand.problems.numeric import Affine
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.band import solve as band_solve
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.certificate import certificate_of
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.core.stationarity import is_stationary, is_stationary_for_light
from evenhand.solvers.balance.diagnostics import existence
from evenhand.solvers.balance.direct import sinkhorn
from evenhand.solvers.balance.discrete.milp import _checked_point
from evenhand.solvers.balance.posing import pose
from evenhand.solvers.limits import conflicts
from evenhand.solvers.solve import Route

NAMES = list("ABC")
LEADS = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], NAMES)
BALANCED = np.array([3.0, -1, -2])
RATES = eh.Game([[0.5, 0.7, 0.8], [0.3, 0.5, 0.6], [0.2, 0.4, 0.5]], NAMES)
CYCLE = eh.Game([[0, 2, -1], [-2, 0, 1], [1, -1, 0]], NAMES)  # Its equilibrium is 1:1:2.
EVEN, CYCLE_BALANCED = np.full(3, 1 / 3), np.array([1, -1, 0]) / 3
BOUNDS = eh.Bounds(-2, 2)


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def posed(*limits, game=LEADS, handicap="additive", objective=None, refine=True, **targets):
    feasible = balance_limits(build_problem(game, handicap, **targets), limits)
    return pose(
        feasible, objective, Settings.checked("auto", None, None, False, refine), None, None
    )


def levels(problem, handicaps):
    return problem.feasible.knobs.units.to_levels(np.array(handicaps, float))


def certified(problem, handicaps):
    knobs, objective = problem.feasible.knobs, problem.objective_name
    return certify(problem, Solution(knobs, levels(problem, handicaps), "someone", objective))


class TestBalance:
    def test_the_residual_counts_where_the_newton_step_is_short(self):
        certificate = certificate_of(posed().problem, BALANCED + np.array([1e-7, 0, 0]))
        assert certificate.step < 1e-6
        assert not certificate.holds

    def test_the_columns_count_too(self):
        problem = build_problem(eh.Game([[1, -1], [1, -1]]), "additive", symmetric=False)
        assert certificate_of(problem, np.zeros(4)).residual == 1

    def test_negative_costs_solve_the_equations_and_are_refused(self):
        problem = build_problem(eh.Game([[1, 2], [0.5, 1]]), "hazard")
        costs = np.array([4, 2]) / 3
        assert certificate_of(problem, costs).holds
        negative = certificate_of(problem, -costs)
        assert negative.residual < 1e-15
        assert not negative.holds
        assert not replace(negative, step=0).holds

    def test_a_payoff_that_overflows_is_not_admissible(self):
        problem = build_problem(eh.Game([[1, 1], [1, 1]]), "multiplicative", row_weights=[1, 0])
        assert not certificate_of(problem, np.array([1, 1e-320, 1, 1])).admissible

    @pytest.mark.parametrize(
        ("handicaps", "may_trail", "residual"),
        [([2, -2, -2], True, 0), ([2, -2, -2], False, 1), ([2, -2, -4], True, 1)],
    )
    def test_only_in_a_band_may_an_unplayed_strategy_trail(self, handicaps, may_trail, residual):
        problem = posed(row_weights=[1, 1, 0]).problem  # C breaks even at -3.
        problem = replace(problem, unplayed_may_trail=may_trail)
        assert certificate_of(problem, np.array(handicaps, float)).residual == residual

    def test_a_played_strategy_may_never_trail(self):
        problem = replace(posed().problem, unplayed_may_trail=True)
        misses = certificate_of(problem, BALANCED + np.array([3, 0, 0])).misses
        assert misses[0] == pytest.approx(2)

    @pytest.mark.parametrize(("strength", "tolerance"), [(1, 1e-6), (2, 1e-9)])
    def test_only_a_near_tie_loosens_lanchesters_tolerance(self, strength, tolerance):
        problem = build_problem(eh.Game([[1, strength], [1 / strength, 1]]), "lanchester")
        assert certificate_of(problem, np.ones(2)).tolerance == tolerance


class TestStatus:
    def test_without_limits_only_balance_will_do(self):
        assert certified(posed(), BALANCED).status == "balanced"
        assert certified(posed(refine=False), [3, -1, -2.1]).status == "inaccurate"
        with pytest.raises(eh.SolverError, match="C misses the value"):
            certified(posed(), [3, -1, -2.1])

    @pytest.mark.parametrize("limits", [[], [BOUNDS]])
    def test_even_a_raw_answer_must_be_finite(self, limits):
        with pytest.raises(eh.SolverError, match="not all finite"):
            certified(posed(*limits, refine=False), [np.nan, 0, 0])

    @pytest.mark.parametrize(
        "limit", [BOUNDS, eh.Budget(5), eh.Step(2), eh.MaxChanges(2)], ids=repr
    )
    def test_balance_that_violates_a_limit_is_refused(self, limit):
        with pytest.raises(eh.SolverError, match="breaks a limit by"):
            certified(posed(limit), BALANCED)

    def test_a_raw_answer_that_violates_a_limit_is_inaccurate(self):
        solution = certified(posed(BOUNDS, refine=False), BALANCED)
        assert solution.status == "inaccurate"
        assert "breaks a limit by" in solution.notes[-1]

    def test_a_tables_cell_outside_its_range_violates_it(self):
        feasible = posed().feasible
        cell = CellConstraint(lambda a, r, c: a + c - r, 1, 4, 0, 1, -1, 1, "A against B")
        assert feasible.plus([cell]).violation(np.zeros(3)) == 3

    def test_a_convex_objective_needs_its_optimum(self):
        best = certified(posed(BOUNDS), [2, -1.5, -2])
        assert (best.status, best.is_proved_best) == ("closest", True)
        with pytest.raises(eh.SolverError, match="did not balance"):
            certified(posed(BOUNDS), [2, -1, -2])

    def test_a_raw_answer_needs_an_optimum_of_any_objective(self):
        case = {"game": RATES, "handicap": "logistic", "objective": "least-squares"}
        raw = certified(posed(eh.Bounds(-0.1, 0.1), **case, refine=False), [0.1, 0.1, 0.1])
        assert raw.status == "inaccurate"

    def test_a_local_optimum_is_not_proved_best(self):
        case = {"game": RATES, "handicap": "logistic", "objective": "least-squares"}
        best = certified(posed(eh.Bounds(-0.1, 0.1), **case), [0.1, -0.1, -0.1])
        assert (best.status, best.is_proved_best) == ("closest", False)
        assert "a local optimum" in best.notes[-1]

    def test_something_must_forbid_balance(self):
        case = {"game": RATES, "handicap": "logistic", "objective": "least-squares"}
        with pytest.raises(eh.SolverError, match="did not balance"):
            certified(posed(eh.Bounds(-9, 9), **case), [0, 0, 0])

    @pytest.mark.parametrize(("refine", "status"), [(True, "closest"), (False, "inaccurate")])
    def test_a_raw_near_miss_is_not_blamed_on_the_limits(self, refine, status):
        end = 2.5 - 1e-6
        problem = posed(eh.Bounds(-end, end), refine=refine)
        assert certified(problem, [end, -1.5, -end]).status == status

    def test_an_optimum_at_a_held_mean_is_not_proved_best(self):
        units = eh.example("hazard-units")
        result = eh.balance(units, "hazard", limits=eh.Tie(*units.rows[:2]), solver="newton")
        assert (result.status, result.optimal) == ("closest", False)

    @pytest.mark.parametrize(("unplayed", "is_best"), [(-1, True), (0, False)])
    def test_an_unplayed_strategy_must_be_placed_best_too(self, unplayed, is_best):
        solution = certified(posed(eh.Bounds(-1, 1), row_weights=[1, 1, 0]), [1, -1, unplayed])
        assert (solution.status, solution.is_proved_best) == ("closest", is_best)

    def test_an_unplayed_strategy_between_two_blocks_may_have_several_optima(self):
        game = eh.Game([[0.5, 1, 0.5], [0, 0.5, 0.5], [0.5, 0.5, 0.5]], NAMES)
        problem = posed(BOUNDS, game=game, handicap="logistic", row_weights=[1, 1, 0])
        solution = certified(problem, [2, -2, 0])
        assert (solution.status, solution.is_proved_best) == ("closest", False)


class TestStationarity:
    @pytest.mark.parametrize("limits", [[BOUNDS], [BOUNDS, eh.Budget(9)]], ids=["box", "polytope"])
    @pytest.mark.parametrize(
        ("handicaps", "expected"),
        [([2, -1.5, -2], True), ([0, 0, 0], False), ([-2, 2, 2], False)],
        ids=["optimum", "no bound is active", "the wrong bounds are active"],
    )
    def test_of_the_potential(self, limits, handicaps, expected):
        problem = posed(*limits)
        z = levels(problem, handicaps)
        assert is_stationary(problem.objective, problem.feasible, z) == expected

    @pytest.mark.parametrize(("handicaps", "expected"), [([2, -1.5, -2], True), ([0, 0, 0], False)])
    def test_of_the_worst_case(self, handicaps, expected):
        problem = posed(BOUNDS, objective="worst-case")
        z = levels(problem, handicaps)
        assert is_stationary(problem.objective, problem.feasible, z) == expected

    def test_a_gradient_that_is_not_finite(self):
        problem = posed(BOUNDS, eh.Budget(9))
        z = levels(problem, [2, np.nan, -2])
        assert not is_stationary(problem.objective, problem.feasible, z)

    def test_a_saturated_strategy_has_a_tiny_gradient_and_is_not_at_its_best(self):
        win = 1 - 1e-11
        game = eh.Game([[0.5, 0.5, 1 - win], [0.5, 0.5, 1 - win], [win, win, 0.5]], NAMES)
        problem = posed(eh.Lock("A"), game=game, handicap="logistic", row_weights=[1, 1, 0])
        assert not is_stationary_for_light(problem.objective, problem.feasible, np.zeros(3))


class TestProofs:
    @pytest.mark.parametrize(
        "multipliers",
        [[0, 1], [1, 0], [0.5, 0.5]],  # Only the last pair cancels.
    )
    def test_false_farkas_multipliers_prove_no_conflict(self, multipliers, monkeypatch):
        feasible = posed(eh.Bounds(1, 2, "A")).feasible  # A ≤ 2, and −A ≤ −1.
        monkeypatch.setattr(conflicts, "_multipliers", lambda *_: np.array(multipliers, float))
        assert conflicts._proof(feasible, StageLog()) is None

    def test_a_group_that_the_flow_proposes_is_checked_on_the_chart(self):
        problem = build_problem(eh.Game([[0.5, 0.9], [0.1, 0.5]]), "logistic")
        low, high = np.full((2, 2), -0.5), np.full((2, 2), 0.5)
        group = existence._StuckGroup(np.array([True, False]), too_strong=True)
        assert existence._proof(problem, group, low, high) is None

    @pytest.mark.parametrize(
        ("z", "p", "is_point"),
        [
            ([0.25, 0, 0], [0.25, 0, 0], True),
            ([0, 0, 0], [0.25, 0, 0], False),
            ([0.2, 0, 0], [0.2, 0, 0], False),
            ([0.5, 0.5, 0], [0.5, 0.5, 0], False),
        ],
        ids=["a point", "not its residuals", "off the grid", "over the budget"],
    )
    def test_a_milps_point(self, z, p, is_point):
        feasible = posed(eh.Step(1), eh.Budget(3)).feasible  # A level is a handicap over 4.
        domain = Domain(*feasible.box)
        program = IntegerProgram(feasible, domain, Affine(np.zeros(3), np.eye(3)))
        assert (_checked_point(program, np.array(z), np.array(p)) is not None) == is_point

    def test_a_milps_point_with_a_missing_value(self):
        feasible = posed(eh.Step(1)).feasible
        ignoring_z = SimpleNamespace(at=lambda _: np.zeros(3))
        program = IntegerProgram(feasible, Domain(*feasible.box), ignoring_z)
        assert _checked_point(program, np.array([np.nan, 0, 0]), np.zeros(3)) is None


class TestSinkhorn:
    CHART = eh.Game([[4, 1, 2], [1, 1, 3], [2, 5, 1]])

    def test_a_reference_that_has_not_converged_is_no_reference(self, monkeypatch):
        monkeypatch.setattr(sinkhorn, "budget", lambda _: 3)
        problem = build_problem(self.CHART, "multiplicative")
        assert sinkhorn.difference(problem, np.zeros(6)) is None

    def test_a_reference_that_stalls_across_a_weak_link_is_no_reference(self):
        problem = build_problem(eh.Game([[1, 1e-18], [1e-20, 1]]), "multiplicative", value=0.5)
        assert sinkhorn.difference(problem, np.log([10, 1, 10, 1])) is None

    @pytest.mark.parametrize(
        "case",
        [
            {"objective": "least-squares", "limits": eh.Bounds(0.9, 1.1)},
            {"limits": eh.Budget(1.1)},
            {"limits": [eh.Bounds(0.9, 1.1), eh.Elements({"R3": {"R1": 1, "R2": 1}})]},
        ],
        ids=["another objective", "other limits", "elements"],
    )
    def test_it_is_no_reference_for_another_problem(self, case):
        game = eh.Game(self.CHART.payoffs, ["R1", "R2", "R3"], ["C1", "C2", "C3"])
        result = eh.balance(game, "multiplicative", **case, solver="newton")
        assert (result.status, result.sinkhorn_difference) == ("closest", None)

    def test_it_is_no_reference_for_blocks_whose_sides_weigh_differently(self):
        result = eh.balance([[1, 2, 0], [0, 0, 1]], "multiplicative", limits=eh.Bounds(0.5, 2))
        assert (result.status, result.sinkhorn_difference) == ("closest", None)

    def test_it_is_no_reference_for_an_objective_of_your_own(self):
        model = eh.balance_model(self.CHART, "multiplicative", limits=eh.Bounds(0.9, 1.1))
        model.minimize(model.levels[0])
        result = model.solve()
        assert (result.status, result.sinkhorn_difference) == ("closest", None)

    def test_it_is_no_reference_for_an_answer_that_time_cut_short(self):
        problem = posed(eh.Bounds(0.9, 1.1), game=self.CHART, handicap="multiplicative")
        problem = replace(problem, settings=replace(problem.settings, time_limit=1))
        start = Solution(problem.feasible.knobs, np.zeros(6), "someone", None, is_cut_short=True)
        assert certify(problem, start).status == "closest"


def answer_with(monkeypatch, model, handicaps, mix=None):
    """Make every solver claim that this point is the model's optimum."""

    def solve(*_):
        unit = model._problem.function.unit
        model._declared.move_to(np.array(handicaps) / unit, mix)
        return SolverRun("optimal", Ending.OPTIMAL, has_point=True)

    monkeypatch.setattr(Route, "solve", solve)


class TestAddedConstraints:
    @pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
    @pytest.mark.parametrize("handicaps", [[2, 0, 0], [0, 3, 0]], ids=["added", "limit"])
    def test_a_solvers_claim_is_checked(self, modeler, handicaps, monkeypatch):
        model = eh.balance_model(LEADS, "additive", limits=BOUNDS, modeler=modeler)
        model.add(model.handicap("A") ** 2 <= 1)
        answer_with(monkeypatch, model, handicaps)
        with pytest.raises(eh.SolverError, match="breaks the added constraints or the limits"):
            model.solve("ipopt")

    @pytest.mark.parametrize(
        ("constraint", "shift", "message"),
        [
            (lambda model: model.row("A") ** 2 <= 0.1, 0, "breaks the added"),
            (lambda _: eh.Bounds(-1, 1), 1, "breaks the added"),
        ],
    )
    def test_a_solvers_claim_is_checked_in_a_band(self, constraint, shift, message, monkeypatch):
        model = eh.balance_model(CYCLE, "additive", play_range=(0.3, 0.4))
        model.add(constraint(model))
        model.minimize(2 * model.imbalance)
        answer_with(monkeypatch, model, CYCLE_BALANCED + shift, EVEN)
        with pytest.raises(eh.SolverError, match=message):
            model.solve()

    def test_the_mix_that_a_solver_chose_must_be_balanced(self, monkeypatch):
        model = eh.balance_model(RATES, "logistic", play_range=(0.3, 0.4))
        model.minimize(2 * model.imbalance)
        answer_with(monkeypatch, model, [0, 0, 0], EVEN)
        assert model.solve(refine=False).status == "inaccurate"
        with pytest.raises(eh.SolverError, match="did not balance the mix"):
            model.solve()


class TestBand:
    @pytest.fixture
    def search_ends_at(self, monkeypatch):
        """Make each solve of the band end at these handicaps of CYCLE, and the even mix."""

        def patch(handicaps):
            def solve(_, start, nearest):
                return replace(start, z=handicaps / start.band.problem.function.unit, mix=EVEN)

            monkeypatch.setattr(band_solve._BandSearch, "_solve", solve)

        return patch

    def solved(self, **more):
        return eh.balance(CYCLE, "additive", **{"play_range": (0.3, 0.4), "solver": "scipy"} | more)

    def test_a_patch_that_is_not_the_least_is_not_optimal(self, search_ends_at):
        assert self.solved().optimal
        search_ends_at(CYCLE_BALANCED)
        result = self.solved()
        assert (result.status, result.optimal) == ("balanced", False)

    def test_refinement_does_not_do_a_solvers_work(self, search_ends_at):
        search_ends_at(CYCLE_BALANCED)
        with pytest.raises(eh.SolverError, match="stopped far from the least patch"):
            self.solved(solver="clarabel")

    def test_a_raw_point_near_balance_is_inaccurate(self, search_ends_at):
        search_ends_at(CYCLE_BALANCED + np.array([1e-5, 0, 0]))
        assert self.solved(refine=False).status == "inaccurate"

    def test_a_point_just_outside_a_limit_is_not_returned(self, search_ends_at):
        search_ends_at(CYCLE_BALANCED)
        assert self.solved(limits=eh.Bounds(-1, 0.3333)).row_handicaps.max() <= 0.3333

    def test_a_mix_just_outside_an_added_constraint_is_not_returned(self, search_ends_at):
        search_ends_at(CYCLE_BALANCED)
        model = eh.balance_model(CYCLE, "additive", play_range=(0.3, 0.4))
        model.add(model.row("A") <= 0.3333)
        assert model.solve("scipy").row_weights[0] <= 0.3333 + 1e-12

    def test_only_a_convex_model_with_everyone_played_is_proved(self):
        assert not eh.balance(RATES, "logistic", play_range=(0.3, 0.4), solver="scipy").optimal
        assert not self.solved(play_range=(0, 0.4)).optimal

    def test_todays_game_must_be_balanced_and_within_the_limits(self):
        assert not self.solved(play_range=(0, 1)).row_handicaps.any()
        assert self.solved(play_range=(0, 0.4)).residual < 1e-9
        assert self.solved(play_range=(0, 1), limits=eh.Lock("A", 1)).row_handicaps[0] == 1
