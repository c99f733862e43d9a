"""What the balancing models in CVXPY share: the variables, the limits, and a user's constraints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms import EXP_ATOMS
from cvxpy.lin_ops.lin_utils import ID_COUNTER
from scipy.sparse import csr_array

from evenhand.models.balance.base import (
    CvxpyParts,
    DeclaredBalance,
    farthest_offset,
    pinned,
    pinned_means,
)
from evenhand.models.base import Kind
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.models.translate.numpy_to_cvxpy import traced_payoffs
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint, nonzero_terms
from evenhand.problems.numeric import Floats


class CvxpyBalance(DeclaredBalance):
    language = "cvxpy"

    def __init__(
        self,
        problem: BalanceProblem,
        knobs: BalanceKnobs,
        declare: Callable[[DeclaredBalance], CvxpyParts],
    ) -> None:
        self.problem, self.knobs, self.w = problem, knobs, None
        self._x = cp.Variable(problem.size, name="x", value=pinned(problem, problem.start))
        self._z = cp.Variable(knobs.size, name="z", value=knobs.unchanged)
        self.imbalance, named = declare(self)
        self._objective = cp.Minimize(self.imbalance)
        self._own = [constraint.set_label(name) for name, constraint in named.items()]
        means, mean = pinned_means(problem)
        self._pin = [(means @ self.x == mean).set_label("mean")]
        self._limits: list[cp.Constraint] = []
        self._added: list[cp.Constraint] = []
        self._rebuild()

    @property
    def x(self) -> cp.Variable:
        return self._x

    @property
    def z(self) -> cp.Variable:
        return self._z

    def leads(self) -> cp.Expression:
        problem, shape = self.problem, self.problem.game.payoffs.shape
        fixed = np.where(problem.movable, 0, problem.payoffs_before - problem.value) / problem.scale
        i, j = np.nonzero(problem.movable)
        if not i.size:
            return cp.Constant(fixed)
        a, r, c = problem.game.payoffs[i, j], self.x[i], self.x[problem.col_slots[j]]
        moved = (traced_payoffs(problem.function, a, r, c) - problem.value) / problem.scale
        places = np.flatnonzero(problem.movable), np.arange(i.size)
        into_chart = csr_array((np.ones(i.size), places), (fixed.size, i.size))
        return cp.reshape(into_chart @ moved, shape, order="C") + fixed

    def by_slot(self, of_rows: Any, of_cols: Any) -> Any:
        return of_rows if self.problem.symmetric else cp.hstack([of_rows, of_cols])

    def __getstate__(self) -> tuple[dict[str, Any], int]:
        """Leave out the `cp.Problem`, which holds its last solver, and so can't be pickled."""
        return {key: part for key, part in vars(self).items() if key != "native"}, ID_COUNTER.count

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        """Restore it, and advance CVXPY's counter of ids so that no new variable reuses one."""
        parts, next_id = state
        ID_COUNTER.count = max(ID_COUNTER.count, next_id)
        vars(self).update(parts)
        self._rebuild()

    def _rebuild(self) -> None:
        constraints = [*self._own, *self._pin, *self._limits, *self._added]
        self.native = cp.Problem(self._objective, constraints)

    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        levels, far = self.x, far or farthest_offset(feasible)
        if self.problem.function.one_parameter:
            members = self.problem.block_members
            offsets = cp.Variable(members.shape[1], name="offset", bounds=[-far, far])
            levels = levels + members @ offsets
        elif is_limited:
            self._pin = []
        made_of_knobs = (self.knobs.slot_levels(self.z) == levels).set_label("levels")
        self._limits = [made_of_knobs, *limit_constraints(feasible, self.z)]
        self._rebuild()

    def minimize(self, objective: Any) -> None:
        if not (isinstance(objective, cp.Expression) and objective.is_scalar()):
            raise InputError(
                f"This model is declared in CVXPY, and a {type(objective).__name__} is no "
                "CVXPY expression of one number. Make one from model.imbalance, model.levels and "
                "the handicaps. Of a handicap that is a ratio, take .log."
            )
        self._objective = cp.Minimize(objective)
        self.has_own_objective = objective is not self.imbalance
        self._rebuild()

    def kind(self) -> Kind:
        if not self.native.is_dcp():
            return "nonlinear"
        if self.native.is_lp():
            return "linear"
        return "exponential" if set(self.native.atoms()) & set(EXP_ATOMS) else "quadratic"

    def add(self, constraint: Any) -> None:
        if not isinstance(constraint, cp.Constraint):
            raise InputError(
                f"This model is declared in CVXPY, and {constraint!r} is no CVXPY constraint. "
                "Compare its handicaps with <=, >= or ==."
            )
        self._added.append(constraint)
        self._rebuild()

    def added(self) -> tuple[list[LinearConstraint], bool]:
        variables = [self.z] if self.w is None else [self.z, self.w]
        linear, has_opaque = [], False
        for number, added in enumerate(self._added, 1):
            if any(parameter.value is None for parameter in added.parameters()):
                raise InputError(
                    f"Added constraint {number} has a parameter with no value. Set it."
                )
            if not _is_linear_in(added, variables):
                has_opaque = True
                continue
            for row, constant in zip(*_affine_form(added.expr, variables), strict=True):
                terms = nonzero_terms(row)
                low = -constant if isinstance(added, cp.constraints.Equality) else -np.inf
                linear.append(LinearConstraint(terms, low, -constant, f"added constraint {number}"))
        return linear, has_opaque

    def values(self, vector: cp.Variable) -> Floats:
        return np.full(vector.size, vector.value, float)

    def move_to(self, z: Floats, mix: Floats | None = None) -> None:
        self.z.value, self.x.value = z, pinned(self.problem, self.knobs.slot_levels(z))
        if mix is not None:
            self.w.value = mix

    def violation(self) -> float:
        residuals = [np.array(added.residual, float) for added in self._added]  # None becomes NaN.
        return float(np.max([0.0, *(np.abs(residual).max() for residual in residuals)]))

    @contextmanager
    def held_at(self, z: Floats) -> Iterator[Any]:
        yield cp.Problem(cp.Minimize(0), [*self._added, self.z == z])


def _is_linear_in(constraint: cp.Constraint, variables: list[cp.Variable]) -> bool:
    if not isinstance(constraint, cp.constraints.Equality | cp.constraints.Inequality):
        return False
    used, allowed = ({one.id for one in some} for some in (constraint.variables(), variables))
    return constraint.expr.is_affine() and used <= allowed


def _affine_form(expression: Any, variables: list[cp.Variable]) -> tuple[Floats, Floats]:
    """Return the matrix and the constants of an expression that is affine in these variables."""
    kept = [variable.value for variable in variables]
    for variable in variables:
        variable.value = np.zeros(variable.size)
    constants, gradients, blocks = np.ravel(expression.value, order="F"), expression.grad, []
    for variable, value in zip(variables, kept, strict=True):
        slopes = gradients.get(variable, np.zeros((variable.size, expression.size)))
        blocks.append(csr_array([[slopes]] if np.isscalar(slopes) else slopes).T.toarray())
        variable.value = value
    return np.hstack(blocks), constants
