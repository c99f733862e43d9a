"""What the balancing models in Pyomo share: the variables, and a user's added constraints."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import RelationalExpression, identify_variables, polynomial_degree

from evenhand.models.declared import DeclaredBalance
from evenhand.problems.balance import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats


class PyomoBalance(DeclaredBalance):
    language = "pyomo"

    def __init__(self, problem: BalanceProblem) -> None:
        self.problem = problem
        blocks = range(problem.blocks.max() + 1)
        start = problem.centred(problem.nudged_start).tolist()
        mean_level = 0 if problem.function.one_parameter else problem.function.mean_level

        def pin_mean(model: Any, block: int) -> Any:
            slots = np.flatnonzero(problem.blocks == block).tolist()
            return sum(model.x[slot] for slot in slots) / len(slots) == mean_level

        model = self.native = pyo.ConcreteModel(f"{problem.function.name} balance")
        model.x = pyo.Var(range(problem.size), initialize=dict(enumerate(start)))
        model.offset = pyo.Var(blocks, initialize=0.0)
        model.mean = pyo.Constraint(blocks, rule=pin_mean)
        self.declare(model)
        self._own = {id(own) for own in model.component_data_objects(pyo.Constraint)}
        model.added = pyo.ConstraintList()

    @abstractmethod
    def declare(self, model: Any) -> None:
        """Give the model its objective and its own constraints, over the levels `model.x`."""

    def level(self, slot: int) -> Any:
        if self.problem.function.one_parameter:
            return self.native.x[slot] + self.native.offset[int(self.problem.blocks[slot])]
        return self.native.x[slot]

    def add(self, constraint: Any) -> None:
        if not isinstance(constraint, RelationalExpression):
            raise InputError(
                f"This model is declared in Pyomo, and {constraint!r} is no Pyomo constraint. "
                "Compare its handicaps with <=, >= or ==."
            )
        try:
            pyo.Constraint(expr=constraint).construct()
        except ValueError as error:
            raise InputError(f"Pyomo can't take {constraint}. Use <=, >= or ==.") from error
        self.native.added.add(constraint)

    def is_constrained(self) -> bool:
        return any(True for _ in self._ranges())

    def solution(self) -> tuple[Floats, Floats]:
        x, offsets = (
            np.array([variable.value for variable in variables.values()], float)
            for variables in (self.native.x, self.native.offset)
        )
        return x, offsets

    def violation(self, x: Floats, offsets: Floats) -> float:
        return float(self._excess(x, offsets, list(self._ranges())).max(initial=0))

    def linear_excess(self, x: Floats, offsets: Floats) -> Floats:
        own = {id(variable) for variable in (*self.native.x.values(), *self.native.offset.values())}
        linear = [
            (low, body, high)
            for low, body, high in self._ranges()
            if polynomial_degree(body) in (0, 1) and set(map(id, identify_variables(body))) <= own
        ]
        return self._excess(x, offsets, linear)

    def _ranges(self) -> Iterator[tuple[float | None, Any, float | None]]:
        """All that the user asked, through `add` or on the model itself, as low ≤ body ≤ high."""
        for constraint in self.native.component_data_objects(pyo.Constraint, active=True):
            if id(constraint) not in self._own:
                yield constraint.lb, constraint.body, constraint.ub
        for variable in self.native.component_data_objects(pyo.Var):
            if variable.fixed:
                yield variable.value, variable, variable.value
            elif variable.has_lb() or variable.has_ub():
                yield variable.lb, variable, variable.ub

    def _excess(self, x: Floats, offsets: Floats, ranges: list[Any]) -> Floats:
        variables = [*self.native.x.values(), *self.native.offset.values()]
        kept = [variable.value for variable in variables]
        _assign(variables, [*x.tolist(), *offsets.tolist()])
        excess = []
        for low, body, high in ranges:
            at = pyo.value(body, exception=False)
            if at is not None or not body.is_variable_type():  # An unused variable has no value.
                at = np.nan if at is None else at
                excess += [] if low is None else [low - at]
                excess += [] if high is None else [at - high]
        _assign(variables, kept)
        return np.array(excess, float)


def _assign(variables: list[Any], values: list[float]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.set_value(value, skip_validation=True)
