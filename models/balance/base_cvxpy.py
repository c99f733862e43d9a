"""What the balancing models in CVXPY share: the variables, the limits, and a user's constraints."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms import EXP_ATOMS
from cvxpy.lin_ops.lin_utils import ID_COUNTER
from scipy.sparse import csr_array

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.normalization import (
    farthest_offset,
    offset_members,
    pinned,
    pinned_means,
)
from evenhand.models.base import Kind
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.models.translate.numpy_to_cvxpy import traced_payoffs
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Floats, Mask


class CvxpyBalance(DeclaredBalance):
    language = "cvxpy"

    def __init__(self, problem: BalanceProblem) -> None:
        self.problem = problem
        self._x = cp.Variable(problem.size, name="x", value=pinned(problem, problem.start))
        self.imbalance, self._own = self.declare(self._x)
        self._objective = cp.Minimize(self.imbalance)
        means, mean = pinned_means(problem)
        self._pin = [means @ self._x == mean]
        self._z: Any = None
        self._limits: list[cp.Constraint] = []
        self._added: list[cp.Constraint] = []
        self._rebuild()

    @abstractmethod
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        """What to minimize over the levels `x`, and the model's own constraints."""

    def residuals(self, x: cp.Variable, mix: cp.Variable | None = None) -> cp.Expression:
        """Each slot's expected payoff less the value, over the payoff scale.

        `mix` has a play rate for each slot, in place of the target's.
        """
        problem = self.problem

        def means(cells: Mask, leads: Any) -> Any:
            """Of these cells' leads, for their rows and for their columns."""
            i, j = np.nonzero(cells)
            j, places, total = problem.col_slots[j], np.arange(len(i)), 0
            for own, other in [(i, j)] if problem.symmetric else [(i, j), (j, i)]:
                factors = problem.weights[other] if mix is None else np.ones(len(own))
                terms = leads if mix is None else cp.multiply(mix[other], leads)
                total += csr_array((factors, (own, places)), (problem.size, len(own))) @ terms
            return total

        total: Any = cp.Constant(np.zeros(problem.size))
        if (fixed := ~problem.movable).any():
            total += means(fixed, (problem.payoffs_before[fixed] - problem.value) / problem.scale)
        if problem.movable.any():
            i, j = np.nonzero(problem.movable)
            a, r, c = problem.game.payoffs[i, j], x[i], x[problem.col_slots[j]]
            payoffs = traced_payoffs(problem.function, a, r, c)
            total += means(problem.movable, (payoffs - problem.value) / problem.scale)
        return total

    def __getstate__(self) -> tuple[dict[str, Any], int]:
        """Without the `cp.Problem`, which holds its last solver, and so can't be pickled."""
        return {key: part for key, part in vars(self).items() if key != "native"}, ID_COUNTER.count

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        """CVXPY tells variables apart by a running number, which must not give theirs out again."""
        parts, next_id = state
        ID_COUNTER.count = max(ID_COUNTER.count, next_id)
        vars(self).update(parts)
        self._rebuild()

    def _rebuild(self) -> None:
        constraints = [*self._own, *self._pin, *self._limits, *self._added]
        self.native = cp.Problem(self._objective, constraints)

    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        knobs, members = feasible.knobs, offset_members(self.problem)
        self._knobs = knobs
        if self._z is None:
            self._z = cp.Variable(knobs.size, name="z", value=np.full(knobs.size, knobs.origin))
        levels, far = self._x, far or farthest_offset(feasible)
        if self.problem.function.one_parameter:
            levels = levels + members @ cp.Variable(
                members.shape[1], name="offset", bounds=[-far, far]
            )
        elif is_limited:
            self._pin = []
        self._limits = [knobs.slot_levels(self._z) == levels, *limit_constraints(feasible, self._z)]
        self._rebuild()

    def knob(self, index: int) -> Any:
        return self._z[index]

    def knobs(self) -> Any:
        return self._z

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
        linear, has_opaque, kept = [], False, self._z.value
        for number, added in enumerate(self._added, 1):
            if any(parameter.value is None for parameter in added.parameters()):
                raise InputError(
                    f"Added constraint {number} has a parameter with no value. Set it."
                )
            is_equality = isinstance(added, cp.constraints.Equality)
            is_plain = is_equality or isinstance(added, cp.constraints.Inequality)
            if not (
                is_plain
                and added.expr.is_affine()
                and all(variable is self._z for variable in added.variables())
            ):
                has_opaque = True
                continue
            self._z.value = np.zeros(self._z.size)
            constants = np.ravel(added.expr.value, order="F")
            slopes = added.expr.grad.get(self._z, np.zeros((self._z.size, added.size)))
            for constant, line in zip(
                constants, csr_array(_as_matrix(slopes)).T.toarray(), strict=True
            ):
                terms = {int(knob): float(line[knob]) for knob in np.flatnonzero(line)}
                low = -constant if is_equality else -np.inf
                linear.append(LinearConstraint(terms, low, -constant, f"added constraint {number}"))
        self._z.value = kept
        return linear, has_opaque

    def slot_levels(self) -> Floats:
        return np.array(self._x.value, float)

    def knob_levels(self) -> Floats:
        return np.array(self._z.value, float)

    def move_to(self, z: Floats) -> None:
        self._z.value, self._x.value = z, pinned(self.problem, self._knobs.slot_levels(z))

    def violation(self) -> float:
        return float(np.max([0.0, *(np.abs(added.residual).max() for added in self._added)]))

    @contextmanager
    def held_at(self, z: Floats) -> Iterator[Any]:
        yield cp.Problem(cp.Minimize(0), [*self._added, self._z == z])


def _as_matrix(slopes: Any) -> Any:
    return np.reshape(slopes, (1, 1)) if np.isscalar(slopes) else slopes
