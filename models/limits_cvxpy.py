"""Linear limits and budgets as CVXPY constraints, for any model whose variables are knobs."""

import cvxpy as cp

from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import Knobs


def limit_constraints(feasible: FeasibleSet[Knobs], z: cp.Variable) -> list[cp.Constraint]:
    """Return the equalities and the inequalities on z, each as one matrix constraint."""
    polytope, constraints = feasible.polytope, []
    if not len(polytope.bound):
        return []
    point = cp.hstack([z, cp.Variable(z.size, name="size")]) if feasible.has_budget else z
    A, b = polytope.sparse, polytope.bound
    if (rows := polytope.equal).any():
        constraints.append((A[rows] @ point == b[rows]).set_label("equal_limits"))
    if (rows := polytope.open).any():
        constraints.append((A[rows] @ point <= b[rows]).set_label("limits"))
    return constraints
