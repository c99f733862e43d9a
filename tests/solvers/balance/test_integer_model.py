"""The integer model in the hands of real solvers, and who gets the credit for an answer."""

import itertools
from dataclasses import replace

import highspy
import numpy as np
import pytest
from oracles import random_chart, random_moves
from scipy.special import expit, logit

import evenhand as eh
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.settings import Ending, SolverRun
from evenhand.solvers.balance.discrete import search

AMPLE = {"time_limit": 120}
WORST = {"objective": "worst-case", **AMPLE}
GRID = [eh.Bounds(-0.8, 0.8), eh.Step(0.4)]
POINTS = np.array(list(itertools.product([-0.8, -0.4, 0, 0.4, 0.8], repeat=4)))
every_solver = pytest.mark.parametrize(
    ("solver", "modeler"),
    [
        ("highs", "cvxpy"),
        ("highs", "pyomo"),
        ("scip", "cvxpy"),
        ("scip", "pyomo"),
        ("glpk_mi", "cvxpy"),
        ("glpk", "pyomo"),
        ("cbc", "pyomo"),
    ],
)


def chart(seed, handicap="logistic"):
    a = random_chart(np.random.default_rng(seed), "logistic", (4, 4), True)
    return a if handicap == "logistic" else logit(a)


def misses(a, h, handicap="logistic"):
    """Each strategy's lead over the field, for a batch of handicaps."""
    gap = h[:, None, :] - h[:, :, None]
    return (expit(logit(a) + gap) - 0.5 if handicap == "logistic" else a + gap).mean(axis=2)


def least_worst(a, h=POINTS, handicap="logistic"):
    return np.abs(misses(a, h, handicap)).max(axis=1).min()


def ran(result):
    return [stage.solver for stage in result.stages]


@every_solver
@pytest.mark.parametrize(("seed", "handicap"), [(0, "logistic"), (1, "logistic"), (2, "additive")])
def test_unrefined_answers_equal_exhaustive_search(solver, modeler, seed, handicap, monkeypatch):
    monkeypatch.delattr(search, "OwnSearch")
    a, limits, h = chart(seed, handicap), GRID, POINTS
    if seed:
        limits = [*GRID, eh.MaxChanges(2), eh.Order("S1", "S2"), eh.Budget(1.3)]
        h = h[(np.count_nonzero(h, axis=1) <= 2) & (h[:, 0] <= h[:, 1]) & (abs(h).sum(1) <= 1.3)]
    result = eh.balance(
        a, handicap, limits=limits, solver=solver, modeler=modeler, refine=False, **WORST
    )
    assert result.row_handicaps.tolist() in h.tolist()
    assert result.residual == pytest.approx(least_worst(a, h, handicap), abs=1e-9)
    assert (result.solver, result.refined, ran(result)) == (solver, False, [solver])


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_tangents_reach_least_squares_and_the_proof_is_the_solvers_word(modeler):
    a = chart(3)
    result = eh.balance(a, limits=GRID, solver="highs", modeler=modeler, refine=False, **AMPLE)
    best = np.sqrt((misses(a, POINTS) ** 2).mean(axis=1).min())
    assert (result.rms, result.bound) == (pytest.approx(best), pytest.approx(best, rel=3e-4))
    assert result.optimal
    assert "the word of highs" in result.notes[-1]


def test_linear_handicaps_are_exact_on_an_open_grid():
    a = chart(4, "additive")
    h = np.array([(0, *rest) for rest in itertools.product(np.arange(-12, 13) * 0.4, repeat=3)])
    result = eh.balance(a, "additive", limits=[eh.Step(0.4)], solver="highs", refine=False, **WORST)
    best = least_worst(a, h, "additive")
    assert (result.residual, result.bound) == pytest.approx((best, best), rel=3e-4)


@pytest.mark.parametrize(
    ("limits", "objective"),
    [([eh.Step(0.4)], "worst-case"), ([eh.MaxChanges(2)], "least-squares"), (GRID, "potential")],
)
def test_an_approximation_says_so_and_is_still_good(limits, objective):
    case = {"limits": limits, "objective": objective, **AMPLE}
    alone = eh.balance(chart(5), solver="highs", refine=False, **case)
    assert (alone.bound, alone.optimal, ran(alone)) == (None, False, ["highs"])
    assert "solved approximations" in alone.notes[-1]
    searched = eh.balance(chart(5), solver="search", **case)
    size = "residual" if objective == "worst-case" else "rms"
    assert getattr(alone, size) <= 1.02 * getattr(searched, size)


@pytest.fixture(scope="module")
def small_roster():
    """A roster, and the least worst edge among all of its 27 patches."""
    rng, names, points = np.random.default_rng(0), ["A", "B", "C"], [4, 5, 6]
    duels = {pair: random_moves(rng, 2, 2, 0) for pair in itertools.combinations(names, 2)}
    roster = eh.Roster(dict.fromkeys(names, (5, 4, 6)), duels)
    hp, edges = np.array(list(itertools.product(points, repeat=3))), np.zeros((27, 3))
    for i, j in itertools.combinations(range(3), 2):
        duel = roster.duel(names[i], names[j])
        for pair in itertools.product(points, repeat=2):
            edge = (eh.solve_duel(duel, pair, solver="simplex").value - 0.5) / 3
            edges[np.ix_((hp[:, [i, j]] == pair).all(axis=1), [i, j])] += edge, -edge
    return roster, np.abs(edges).max(axis=1).min()


@every_solver
def test_a_small_roster(small_roster, solver, modeler):
    roster, best = small_roster
    case = {"solver": solver, "modeler": modeler, "refine": False, **WORST}
    result = eh.balance_roster(roster, limits=[eh.MatchupRange(0, 1)], **case)
    assert result.residual == pytest.approx(best, abs=1e-9)
    assert (result.solver, ran(result)) == (solver, ["simplex", solver])


def test_a_rosters_stages_come_back_from_its_workers(small_roster):
    roster, best = small_roster
    result = eh.balance_roster(roster, duel_solver="highs", jobs=2, **WORST)
    assert (result.solver, ran(result)[0], ran(result)[-1]) == ("search", "highs", "search")
    assert result.bound == pytest.approx(best)


def test_the_roster_command_takes_a_modeler_and_no_refinement(command):
    flags = "--step 10 --objective worst-case --solver highs --modeler pyomo --no-refine"
    assert "the word of highs" in command("roster", "made-up-roster", *flags.split()).stderr


def test_a_named_solver_runs_even_where_the_search_would_balance():
    limits = [eh.WholeCosts([20, 20, 20])]
    with pytest.raises(eh.SolverError, match="nonsense"):
        eh.balance(
            eh.example("hazard-units"),
            "hazard",
            limits=limits,
            solver="highs",
            options={"nonsense": 1},
        )


def test_a_solver_that_finds_the_best_keeps_the_credit():
    result = eh.balance(chart(0), limits=GRID, solver="highs", **WORST)
    assert (result.solver, ran(result), result.optimal) == ("highs", ["highs", "search"], True)
    assert result.notes[-1].startswith("Branch and bound proved")


def test_a_poor_answer_loses_the_credit_and_its_false_bound(monkeypatch):
    def run(backend, native, *arguments, real=CvxpyBackend.run):
        (z,) = (variable for variable in native.variables() if variable.name() == "z")
        held = type(native)(native.objective, [*native.constraints, z == 0])
        return real(backend, held, *arguments)

    monkeypatch.setattr(CvxpyBackend, "run", run)
    result = eh.balance(chart(0), limits=GRID, solver="highs", **WORST)
    assert (result.solver, result.refined) == ("search", False)
    assert result.bound == pytest.approx(least_worst(chart(0)))
    assert "The search found a better answer than highs did." in result.notes


def test_zeros_after_a_time_out_are_no_point(monkeypatch):
    def run(_backend, native, *_):
        for variable in native.variables():
            variable.value = np.zeros(variable.shape)
        return SolverRun("user_limit", Ending.LIMIT, has_point=True)

    monkeypatch.setattr(CvxpyBackend, "run", run)
    with pytest.raises(eh.SolverError, match="user_limit and no handicaps"):
        eh.balance(chart(0), limits=GRID, solver="highs", refine=False, **WORST)
    result = eh.balance(chart(0), limits=GRID, solver="highs", **WORST)
    assert result.solver == "search"
    assert any(note.startswith("highs gave no answer") for note in result.notes)


def test_a_status_without_a_bound_proves_nothing(monkeypatch):
    def run(*arguments, real=CvxpyBackend.run):
        return replace(real(*arguments), bound=None)

    monkeypatch.setattr(CvxpyBackend, "run", run)
    result = eh.balance(chart(0), limits=GRID, solver="highs", refine=False, **WORST)
    assert (result.optimal, result.bound) == (False, None)


def test_open_boxes_bound_the_answer_when_the_time_runs_out():
    a, limits = chart(0), [eh.Bounds(-0.1, 0.1), eh.Step(0.1)]
    result = eh.balance(a, limits=limits, objective="worst-case", time_limit=1e-9)
    assert not result.optimal
    assert 0 < result.bound <= least_worst(a, np.clip(POINTS, -0.1, 0.1)) + 1e-12


def test_auto_skips_the_milp_where_the_search_has_a_proof():
    assert ran(eh.balance(chart(0), limits=GRID, **WORST)) == ["search"]


def test_auto_needs_the_milp_where_no_rounding_keeps_the_limits():
    """Within the bounds, only 6 and 5 steps keep the added constraint."""
    model = eh.balance_model(chart(0), limits=[eh.Bounds(-2, 2), eh.Step(0.1)])
    model.add(31 * model.handicap("S1") - 37 * model.handicap("S2") == 0.1)
    with pytest.raises(eh.SolverError, match="The search found no handicaps"):
        model.solve("search", time_limit=1)
    result = model.solve(time_limit=1)
    assert result.row_handicaps[:2].tolist() == [0.6, 0.5]
    assert "highs" in ran(result)


def test_auto_needs_the_milp_on_tables_that_are_not_monotone():
    rng, pairs = np.random.default_rng(5), list(itertools.combinations(range(4), 2))
    wins = {pair: rng.uniform(0.1, 0.9, (4, 4)) for pair in pairs}
    places, edges = np.array(list(itertools.product(range(4), repeat=4))), np.zeros((256, 4))
    for i, j in pairs:
        edges[:, [i, j]] += np.outer(wins[i, j][places[:, i], places[:, j]] - 0.5, [1, -1]) / 4
    named = {("ABCD"[i], "ABCD"[j]): table for (i, j), table in wins.items()}
    tables = eh.Tabulated(named, [-1, 0, 1, 2], total=1)
    result = eh.balance(tables.game, tables, **WORST)
    assert (result.solver, ran(result)) == ("highs", ["search", "highs"])
    assert result.residual == pytest.approx(np.abs(edges).max(axis=1).min())
    assert (
        eh.balance(tables.game, tables, solver="search", **WORST).residual > 1.5 * result.residual
    )


def test_the_search_takes_no_options():
    with pytest.raises(eh.InputError, match="search takes no options"):
        eh.balance(chart(0), limits=GRID, solver="search", options={"depth": 1})


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("handicap", ["logistic", "additive"])
def test_an_export_solves_to_the_best_residual(command, suffix, handicap):
    a = chart(6, handicap)
    np.savetxt("chart.csv", a, delimiter=",")
    flags = "--bounds -0.8 0.8 --step 0.4 --max-changes 3 --objective worst-case --modeler pyomo"
    done = command(
        "export", "chart.csv", "--handicap", handicap, *flags.split(), f"--out=m.{suffix}"
    )
    assert done.returncode == 0
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(f"m.{suffix}")
    highs.run()
    best = least_worst(a, POINTS[np.count_nonzero(POINTS, axis=1) <= 3], handicap)
    assert highs.getObjectiveValue() == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize(
    ("handicap", "limits", "objective", "mend"),
    [
        ("logistic", GRID, "least-squares", 'Give objective="worst-case"'),
        ("logistic", [eh.Step(0.4)], "worst-case", "at most 200 steps"),
        ("logistic", [eh.MaxChanges(2)], "worst-case", "Give them a step and bounds"),
        ("additive", [eh.MaxChanges(2)], "worst-case", "Give each a lowest and a highest"),
    ],
)
def test_an_approximation_is_not_exported(tmp_path, handicap, limits, objective, mend):
    model = eh.balance_model(chart(0, handicap), handicap, limits=limits, objective=objective)
    with pytest.raises(eh.InputError, match=mend):
        eh.write_model(model, tmp_path / "m.lp")
