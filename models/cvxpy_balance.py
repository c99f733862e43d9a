"""What the balancing models in CVXPY share: the variables, and a user's added constraints."""

from abc import abstractmethod
from typing import Any

import cvxpy as cp
import numpy as np

from evenhand.models.declared import DeclaredBalance
from evenhand.problems.balance import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats


class CvxpyBalance(DeclaredBalance):
    language = "cvxpy"

    def __init__(self, problem: BalanceProblem) -> None:
        self.problem = problem
        members = problem.blocks == np.arange(problem.blocks.max() + 1)[:, None]
        self._x = cp.Variable(problem.size, name="x", value=problem.centred(problem.start))
        self._offsets = cp.Variable(len(members), name="offset", value=np.zeros(len(members)))
        self._added: list[cp.Constraint] = []
        objective, constraints = self.declare(self._x)
        means = members / members.sum(axis=1, keepdims=True)
        mean_level = 0 if problem.function.one_parameter else problem.function.mean_level
        self.native = cp.Problem(
            cp.Minimize(objective), [*constraints, means @ self._x == mean_level]
        )

    @abstractmethod
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        """What to minimize over the levels `x`, and the model's own constraints."""

    def level(self, slot: int) -> Any:
        if self.problem.function.one_parameter:
            return self._x[slot] + self._offsets[self.problem.blocks[slot]]
        return self._x[slot]

    def add(self, constraint: Any) -> None:
        if not isinstance(constraint, cp.Constraint):
            raise InputError(
                f"This model is declared in CVXPY, and {constraint!r} is no CVXPY constraint. "
                "Compare its handicaps with <=, >= or ==."
            )
        self._added.append(constraint)
        self.native = cp.Problem(self.native.objective, [*self.native.constraints, constraint])

    def is_constrained(self) -> bool:
        return bool(self._added)

    def solution(self) -> tuple[Floats, Floats]:
        return np.array(self._x.value, float), np.array(self._offsets.value, float)

    def violation(self, x: Floats, offsets: Floats) -> float:
        self._x.value, self._offsets.value = x, offsets
        return float(np.max([0.0, *(np.max(added.violation()) for added in self._added)]))

    def linear_excess(self, x: Floats, offsets: Floats) -> Floats:
        self._x.value, self._offsets.value = x, offsets
        signs = {cp.constraints.Inequality: (1,), cp.constraints.Equality: (1, -1)}
        own = {self._x.id, self._offsets.id}
        excess = [
            sign * np.ravel(added.expr.value)
            for added in self._added
            for sign in signs.get(type(added), ())
            if added.expr.is_affine() and {variable.id for variable in added.variables()} <= own
        ]
        return np.concatenate([np.empty(0), *excess])
