"""What a solver must take for each model, and the choice between two languages where there is one.

No modeling language is imported until a model is declared.
"""

from typing import TYPE_CHECKING, TypeAlias

from evenhand.models.base import LANGUAGES, Language, ModelSpec
from evenhand.models.nash.base import OpenNash, PlayRates
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import Names

if TYPE_CHECKING:
    from evenhand.models.nash import lp_cvxpy, lp_pyomo, stacked_cvxpy

AnyNashLP: TypeAlias = "lp_cvxpy.NashLP | lp_pyomo.NashLP | stacked_cvxpy.StackedNashLP"

NASH = ModelSpec("nash", "the Nash LP", written_in=LANGUAGES)
CONSTRAINED = ModelSpec("constrained-nash", "the Nash LP")
RANGE = ModelSpec("range", "the Nash LP")
ENTROPY = ModelSpec("entropy", "the entropy model", "exponential")
BEST_TEAM = ModelSpec("best-team", "the MILP for a team within a budget", is_integer=True)


def declare_nash(A: Floats, language: Language, with_dual: bool) -> AnyNashLP:
    """Declare the Nash LP of a chart, or of a stack of charts `A[game]`."""
    if language == "pyomo":
        from evenhand.models.nash import lp_pyomo

        return lp_pyomo.NashLP(A, with_dual)
    from evenhand.models.nash import lp_cvxpy, stacked_cvxpy

    if A.ndim == 2:
        return lp_cvxpy.NashLP(A, with_dual)
    return stacked_cvxpy.StackedNashLP(A, with_dual)


def declare_open(A: Floats, names: Names, language: Language) -> OpenNash:
    if language == "pyomo":
        from evenhand.models.nash import open_pyomo

        return open_pyomo.OpenLP(A, names)
    from evenhand.models.nash import open_cvxpy

    return open_cvxpy.OpenLP(A, names)


def declare_rates(names: Names, language: Language) -> PlayRates:
    if language == "pyomo":
        from evenhand.models.nash import open_pyomo

        return open_pyomo.Rates(names)
    from evenhand.models.nash import open_cvxpy

    return open_cvxpy.Rates(names)
