"""Balance two-player zero-sum games with optimization models.

The names in `__all__` are the public interface. Everything in the submodules may change.
"""

from pathlib import Path as _Path

# Python started in a clone imports this folder, whose subpackages stand beside it.
_CLONE = _Path(__file__).parent.parent
if (_CLONE / "pyproject.toml").is_file() and (_CLONE / "problems" / "game.py").is_file():
    __path__.append(str(_CLONE))

from evenhand.balance_results import BalanceResult
from evenhand.balancing import BalanceModel, balance, balance_model
from evenhand.duel_results import DuelResult
from evenhand.duels import simple_fight, solve_duel
from evenhand.element_tables import read_elements
from evenhand.equilibrium import nash
from evenhand.exporting import write_model
from evenhand.limit_files import read_limits
from evenhand.move_tables import read_duel, read_roster
from evenhand.nash_results import NashResult
from evenhand.plotting import plot
from evenhand.problems.custom import OneParameter, TwoParameter
from evenhand.problems.duel import Duel
from evenhand.problems.errors import (
    EvenhandError,
    InputError,
    MonotonicityWarning,
    NoSolutionError,
    SolverError,
)
from evenhand.problems.examples import example
from evenhand.problems.game import Game
from evenhand.problems.limits import (
    Bounds,
    Budget,
    BuffsOnly,
    Difference,
    Elements,
    Limit,
    Lock,
    MatchupRange,
    MaxChanges,
    NerfsOnly,
    Order,
    Ratio,
    Step,
    Tie,
    WholeCosts,
)
from evenhand.problems.roster import Roster
from evenhand.problems.tabulated import Tabulated
from evenhand.reading import read_game
from evenhand.roster_results import RosterResult
from evenhand.rosters import balance_roster, roster_chart
from evenhand.sampling import uncertainty
from evenhand.solvers.overview import list_solvers
from evenhand.solvers.registry import register_solver
from evenhand.studies import StudyResult, compare
from evenhand.uncertainty_results import UncertaintyResult
from evenhand.writing import write_game, write_result

__version__ = "0.1.0"

__all__ = [
    "BalanceModel",
    "BalanceResult",
    "Bounds",
    "Budget",
    "BuffsOnly",
    "Difference",
    "Duel",
    "DuelResult",
    "Elements",
    "EvenhandError",
    "Game",
    "InputError",
    "Limit",
    "Lock",
    "MatchupRange",
    "MaxChanges",
    "MonotonicityWarning",
    "NashResult",
    "NerfsOnly",
    "NoSolutionError",
    "OneParameter",
    "Order",
    "Ratio",
    "Roster",
    "RosterResult",
    "SolverError",
    "Step",
    "StudyResult",
    "Tabulated",
    "Tie",
    "TwoParameter",
    "UncertaintyResult",
    "WholeCosts",
    "balance",
    "balance_model",
    "balance_roster",
    "compare",
    "example",
    "list_solvers",
    "nash",
    "plot",
    "read_duel",
    "read_elements",
    "read_game",
    "read_limits",
    "read_roster",
    "register_solver",
    "roster_chart",
    "simple_fight",
    "solve_duel",
    "uncertainty",
    "write_game",
    "write_model",
    "write_result",
]
