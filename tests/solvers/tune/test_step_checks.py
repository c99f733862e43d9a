"""What a solver answers for a tuning step is checked before any game is played with it."""

import numpy as np
import pytest
from tuning import exact, powers, values

import evenhand as eh
from evenhand.models.tune import StepModel
from evenhand.solvers.backends.settings import Ending, SolverRun
from evenhand.solvers.solve import Route
from evenhand.solvers.tune.games.simulators import Simulator
from evenhand.solvers.tune.polishing import Polisher
from evenhand.solvers.tune.surrogate import Surrogate


def answer_always(monkeypatch, changes):
    monkeypatch.setattr(StepModel, "changes", lambda _: np.array(changes, float))


@pytest.mark.parametrize("limit", [eh.Budget(3), eh.MaxChanges(1), eh.Tie("Ant", "Bee")], ids=str)
def test_a_patch_that_violates_a_limit_is_refused(monkeypatch, limit):
    answer_always(monkeypatch, [2, -2, -2])
    with pytest.raises(eh.SolverError, match="highs gave a patch that breaks the limits"):
        eh.tune(powers(), exact, limits=[limit])


def test_a_patch_is_brought_into_the_ranges_and_onto_the_steps(monkeypatch):
    answer_always(monkeypatch, [1.4, 0, -1000])
    monkeypatch.setattr(Simulator, "most_enumerated", 0)  # These would improve on the step.
    monkeypatch.setattr(Polisher, "descended", lambda _, patch: patch)
    result = eh.tune(powers(), exact, limits=[eh.Bounds(low=20, names="Cat")])
    assert values(result) == [11, 16, 20]


def test_a_solver_that_stops_without_a_point_proves_nothing(monkeypatch):
    monkeypatch.setattr(Route, "solve", lambda *_: SolverRun("node_limit", Ending.LIMIT))
    with pytest.raises(eh.SolverError, match="the status node_limit and no patch"):
        eh.tune(powers(), exact)


def test_the_local_search_keeps_to_the_limits(monkeypatch):
    """With the budget spent, any further move towards the mean would be better."""
    monkeypatch.setattr(Surrogate, "is_rough", True)
    result = eh.tune(powers(), exact, limits=[eh.Budget(3)])
    assert values(result) == [13, 16, 24]
    assert "search" in [stage.solver for stage in result.stages]
