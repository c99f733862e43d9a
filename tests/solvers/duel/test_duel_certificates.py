"""Each check of a duel's certificate, on an answer that only that check can refuse."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.base import LANGUAGES
from evenhand.problems.duel.fight import Fight
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.duel import best_response
from evenhand.solvers.duel.backward_induction import _StageGames
from evenhand.solvers.duel.rounds import batch_solver, solve_fight
from evenhand.solvers.nash import batch_simplex


def solved(name, hp=(2, 2), refine=True):
    fight = Fight.of(eh.example(name), hp)
    settings = Settings.checked("simplex", None, None, False, refine)
    return solve_fight(fight, batch_solver(settings, LANGUAGES, fight))


def with_round(solution, **changes):
    return replace(solution, rounds={(0, 0): replace(solution.first, **changes)})


@pytest.mark.parametrize(("x", "y"), [(0.25, 0.25), (0.250001, 0.25), (0.25, 0.250001)])
def test_neither_mix_of_a_stage_game_may_be_exploitable(x, y):
    """Each side's only optimal mix plays its first move a quarter of the time."""
    wins = np.diag([0.3, 0.1])[..., None]
    mixes = np.array([[x], [1 - x]]), np.array([[y], [1 - y]])
    games = _StageGames(np.ones((2, 2)), 0.5, SimpleNamespace(solve=lambda _: mixes), repeats=False)
    found = games.solve(np.array([wins, 0 * wins, 1 - wins]), np.array([2]))
    assert found.holds.all() == (x == y)


@pytest.mark.parametrize("name", ["street-fight", "situations"])
def test_a_fight_needs_a_narrow_interval_and_every_state(name):
    solution = solved(name)
    assert solution.holds
    assert solution.holds_to(1e-9)
    wide = with_round(solution, slack=solution.first.slack + 1e-5)
    assert not wide.holds
    assert not wide.holds_to(1e-9)
    assert not with_round(solution, holds=False).holds
    assert not with_round(solution, gap=1e-8).holds_to(1e-9)


def test_the_gaps_of_the_states_reach_the_round(monkeypatch):
    def even_mixes(games):
        return np.ones(games.shape[::2]), np.ones(games.shape[1:])

    exact = solved("street-fight", (3, 2))
    monkeypatch.setattr(batch_simplex, "solve", even_mixes)
    raw = solved("street-fight", (3, 2), refine=False)
    assert not raw.first.holds
    assert abs(raw.value - exact.value) > 1e-3
    assert raw.interval[0] <= exact.value <= raw.interval[1]
    mended = solved("street-fight", (3, 2))
    assert (mended.holds, mended.value) == (True, pytest.approx(exact.value))


def test_the_values_of_a_best_response_are_checked_reply_by_reply(monkeypatch):
    real = best_response._Replies.values
    monkeypatch.setattr(best_response._Replies, "values", lambda *all_: real(*all_) + 0.01)
    assert not solved("situations", (1, 1)).holds
