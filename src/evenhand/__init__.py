"""Balance two-player zero-sum games with optimization models.

The names in `__all__` are the public interface. Everything in the submodules may change.

Example:
    >>> import evenhand as eh
    >>> game = eh.Game([[5, 8], [2, 5]], ["Knight", "Archer"], out_of=10)  # Wins out of 10.
    >>> eh.nash(game).row_strategy.round(3).tolist()  # Nobody should play the archer.
    [1.0, 0.0]
    >>> result = eh.balance(game)
    >>> result.row_handicaps.round(3).tolist()  # A nerf and a buff, in log odds.
    [0.693, -0.693]
    >>> result.payoffs.round(3).tolist()
    [[5.0, 5.0], [5.0, 5.0]]
"""

from evenhand.jobs.balance.function import balance
from evenhand.jobs.balance.model import BalanceModel, balance_model
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.duel.function import simple_fight, solve_duel
from evenhand.jobs.duel.moves import balance_moves
from evenhand.jobs.duel.moves_result import MovesResult
from evenhand.jobs.duel.result import DuelResult
from evenhand.jobs.edit.function import edit, edit_model
from evenhand.jobs.edit.model import EditModel
from evenhand.jobs.edit.result import EditResult
from evenhand.jobs.nash.function import nash, nash_model
from evenhand.jobs.nash.model import NashModel
from evenhand.jobs.nash.result import NashResult
from evenhand.jobs.read.function import read
from evenhand.jobs.read.result import ReadResult
from evenhand.jobs.review.function import review
from evenhand.jobs.review.result import ReviewResult
from evenhand.jobs.roster.function import balance_roster, roster_chart
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.tune.function import tune
from evenhand.jobs.tune.prediction import TunePrediction
from evenhand.jobs.tune.result import TuneResult
from evenhand.jobs.uncertainty import uncertainty
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import (
    EvenhandError,
    InputError,
    MonotonicityWarning,
    NoSolutionError,
    SolverError,
)
from evenhand.problems.examples.built_in import example
from evenhand.problems.game import Game
from evenhand.problems.handicaps.custom import OneParameter, TwoParameter
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.continuous import (
    Bounds,
    Budget,
    BuffsOnly,
    Difference,
    Lock,
    MatchupRange,
    NerfsOnly,
    Order,
    Ratio,
    Tie,
)
from evenhand.problems.limits.discrete import MaxChanges, Step, WholeCosts
from evenhand.problems.limits.elements import Elements
from evenhand.reading import read_game
from evenhand.reading.elements import read_elements
from evenhand.reading.limits import read_limits
from evenhand.reading.moves import read_duel, read_roster
from evenhand.results.uncertainty import UncertaintyResult
from evenhand.solvers.backends.overview import list_solvers
from evenhand.solvers.backends.registry import register_solver
from evenhand.studies import StudyResult, certify_answers, compare, planted_problems, write_problems
from evenhand.writing.models import write_model
from evenhand.writing.plot import plot
from evenhand.writing.results import write_game, write_result

__version__ = "0.4.0"

__all__ = [
    "BalanceModel",
    "BalanceResult",
    "Bounds",
    "Budget",
    "BuffsOnly",
    "Difference",
    "Duel",
    "DuelResult",
    "EditModel",
    "EditResult",
    "Elements",
    "EvenhandError",
    "Game",
    "InputError",
    "Limit",
    "Lock",
    "MatchupRange",
    "MaxChanges",
    "MonotonicityWarning",
    "MovesResult",
    "NashModel",
    "NashResult",
    "NerfsOnly",
    "NoSolutionError",
    "OneParameter",
    "Order",
    "Ratio",
    "ReadResult",
    "ReviewResult",
    "Roster",
    "RosterResult",
    "SolverError",
    "Step",
    "StudyResult",
    "Tabulated",
    "Tie",
    "TunePrediction",
    "TuneResult",
    "TwoParameter",
    "UncertaintyResult",
    "WholeCosts",
    "balance",
    "balance_model",
    "balance_moves",
    "balance_roster",
    "certify_answers",
    "compare",
    "edit",
    "edit_model",
    "example",
    "list_solvers",
    "nash",
    "nash_model",
    "planted_problems",
    "plot",
    "read",
    "read_duel",
    "read_elements",
    "read_game",
    "read_limits",
    "read_roster",
    "register_solver",
    "review",
    "roster_chart",
    "simple_fight",
    "solve_duel",
    "tune",
    "uncertainty",
    "write_game",
    "write_model",
    "write_problems",
    "write_result",
]
