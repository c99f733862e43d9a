"""Linear limits and budgets as CVXPY constraints, for any model whose variables are knobs."""

import cvxpy as cp

from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import Knobs


def limit_constraints(feasible: FeasibleSet[Knobs], z: cp.Variable) -> list[cp.Constraint]:
    polytope = feasible.polytope
    if not len(polytope.bound):
        return []
    point = cp.hstack([z, cp.Variable(z.size, name="size")]) if feasible.has_budget else z
    matrix, bound = polytope.sparse, polytope.bound
    parts = [
        matrix[polytope.equal] @ point == bound[polytope.equal] if polytope.equal.any() else None,
        matrix[polytope.open] @ point <= bound[polytope.open] if polytope.open.any() else None,
    ]
    return [part for part in parts if part is not None]
