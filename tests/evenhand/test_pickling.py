"""Every public object can be sent to another process, and works there."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tuning import noisy, powers

import evenhand as eh

GAME = eh.Game([[4, 1], [1, 2]], ["a", "b"], ["x", "y"])
COUNTED = eh.Game([[0.5, 0.75], [0.25, 0.5]], counts=[[[0] * 3, [3, 1, 0]], [[1, 3, 0], [0] * 3]])
ROSTER = eh.Roster(
    {"A": (1, 1, 2), "B": (2, 1, 2)}, {("A", "B"): {("hit", "hit"): [(0.5, 0, 1), (0.5, 1, 0)]}}
)
HISTORY = pd.DataFrame(
    [(1, "a", 5, 50, 50), (1, "b", 5, 50, 50), (2, "a", 6, 60, 40), (2, "b", 5, 40, 60)],
    columns=["patch", "name", "hp", "wins", "losses"],
)
VALUES = [
    eh.Bounds(-1, 1, "a"),
    eh.Budget(2),
    eh.BuffsOnly(),
    eh.Difference("a", "b", 0, 1),
    eh.Elements({"a": ["e"], "b": ["f"]}),
    eh.Lock("a"),
    eh.MatchupRange(1, 3),
    eh.MaxChanges(1),
    eh.NerfsOnly(side="row"),
    eh.Order("a", "b"),
    eh.Ratio("a", "b", 1, 2),
    eh.Step(0.5),
    eh.Tie("a", "b"),
    eh.WholeCosts([1, 2]),
]
ERRORS = [
    eh.EvenhandError("why"),
    eh.InputError("why"),
    eh.MonotonicityWarning("why"),
    eh.NoSolutionError("why", ["a"], ["x"]),
    eh.SolverError("why"),
]
RESULTS = {
    eh.BalanceResult: lambda: eh.balance(GAME, eh.OneParameter(lambda a, d: a + d)),
    eh.MovesResult: lambda: eh.balance_moves(eh.example("situations"), (2, 2), 0),
    eh.DuelResult: lambda: eh.solve_duel(eh.example("street-fight"), (2, 2)),
    eh.EditResult: lambda: eh.edit(GAME),
    eh.NashResult: lambda: eh.nash(GAME, ranges=True),
    eh.ReadResult: lambda: eh.read(GAME),
    eh.ReviewResult: lambda: eh.review(COUNTED, COUNTED),
    eh.RosterResult: lambda: eh.balance_roster(ROSTER),
    eh.StudyResult: lambda: eh.compare(GAME, solvers="newton"),
    eh.TunePrediction: lambda: eh.tune(
        HISTORY[["patch", "name", "hp"]], history=HISTORY.drop(columns="hp"), vary={"hp": (1, 9)}
    ),
    eh.TuneResult: lambda: eh.tune(powers(), noisy, games=30),
    eh.UncertaintyResult: lambda: eh.uncertainty(COUNTED, samples=5),
}
HANDICAPS = [
    eh.OneParameter(lambda a, d: a + d),
    eh.TwoParameter(lambda a, r, c: a + c - r),
    eh.Tabulated({("a", "x"): [[1, 2], [0, 1]]}, [0, 1]),
]


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


def test_every_public_class_is_tried():
    tried = {*map(type, [*VALUES, *ERRORS, *HANDICAPS]), *RESULTS}
    tried |= {eh.Game, eh.Duel, eh.Roster, eh.BalanceModel, eh.NashModel, eh.EditModel, eh.Limit}
    assert tried == {item for name in eh.__all__ if inspect.isclass(item := getattr(eh, name))}


def test_limits_functions_and_classes():
    things = [*VALUES, *eh.list_solvers(), *(getattr(eh, name) for name in eh.__all__)]
    assert sent(things) == things


@pytest.mark.parametrize("error", ERRORS, ids=repr)
def test_errors(error):
    copy = sent(error)
    assert (type(copy), str(copy), vars(copy)) == (type(error), "why", vars(error))


@pytest.mark.parametrize("kind", RESULTS)
def test_results(kind):
    result = RESULTS[kind]()
    assert type(result) is kind
    assert (sent(result).to_json(), str(sent(result))) == (result.to_json(), str(result))


def test_games_duels_and_rosters():
    assert eh.nash(sent(GAME)).value == pytest.approx(7 / 4)
    assert eh.solve_duel(sent(eh.example("street-fight")), (3, 3)).value == pytest.approx(0.5)
    roster = sent(ROSTER)
    assert eh.roster_chart(roster).payoffs[0, 1] == pytest.approx(1 / 4)  # Two hits in a row.
    with pytest.raises(TypeError):
        roster.fighters["A"] = (2, 1, 2)


@pytest.mark.parametrize("function", HANDICAPS[:2])
def test_a_lambda_as_a_handicap(function):
    payoffs = eh.balance(GAME, sent(function), solver="newton").payoffs
    np.testing.assert_allclose(payoffs, [[3, 1], [1, 3]], atol=1e-8)


def test_tables():
    tables = sent(HANDICAPS[2])
    assert eh.balance(tables.game, tables, value=1.5).residual == 0.5


@pytest.mark.parametrize(("objective", "solver"), [("potential", "highs"), ("worst-case", "ipopt")])
def test_a_solved_model_goes_on_in_another_process(objective, solver):
    model = eh.balance_model(GAME, "additive", objective=objective)
    model.add(model.handicap("a") == 2)
    model.solve(solver)
    script = (
        "import pickle, sys, evenhand as eh\n"
        "model = pickle.load(sys.stdin.buffer)\n"
        "model.add(eh.Bounds(-5, 5), model.handicap('x') <= 4)\n"
        f"print(*model.solve({solver!r}).row_handicaps)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True, check=True
    )
    # The rows' means differ by 1.
    assert [float(word) for word in done.stdout.split()] == pytest.approx([2, 1])


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_a_solved_edit_model_goes_on_in_another_process(modeler):
    model = eh.edit_model([[1, 1], [1, 1]], symmetric=False, modeler=modeler)
    model.add(model.cells[0, 0] >= 2)
    model.solve()
    script = (
        "import pickle, sys\n"
        "model = pickle.load(sys.stdin.buffer)\n"
        "model.add(model.value == 2)\n"
        "print(model.solve().cost)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True, check=True
    )
    assert float(done.stdout) == pytest.approx(4)  # The mean of four cells rises by 1.


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_a_solved_nash_model_goes_on_in_another_process(modeler):
    model = eh.nash_model(GAME, modeler)
    model.add(model.row("a") >= 0.5)
    model.solve()
    script = (
        "import pickle, sys\n"
        "model = pickle.load(sys.stdin.buffer)\n"
        "model.add(model.col('x') >= 0.5, model.row('a') <= 0.75)\n"
        "print(model.solve().value)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True, check=True
    )
    assert float(done.stdout) == pytest.approx(0.75 * 2.5 + 0.25 * 1.5)
