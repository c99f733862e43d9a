"""Play rates as Pyomo variables, and the reading of constraints on them."""

from math import inf
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import RelationalExpression
from pyomo.repn import generate_standard_repn

from evenhand.models.nash.base import PlayRates, foreign, not_a_constraint, not_linear
from evenhand.problems.errors import InputError
from evenhand.problems.play_constraints import SIDES, Names, PlayConstraint, Side, one_sided


class Rates(PlayRates):
    def __init__(self, names: Names) -> None:
        super().__init__(names)
        model = self.model = pyo.ConcreteModel("Nash LP")
        model.x = pyo.Var(range(len(names["row"])), domain=pyo.NonNegativeReals)
        model.y = pyo.Var(range(len(names["col"])), domain=pyo.NonNegativeReals)
        self.mixes = {"row": model.x, "col": model.y}

    def _entry(self, side: Side, index: int) -> Any:
        return self.mixes[side][index]

    def read(self, constraint: Any, label: str) -> list[PlayConstraint]:
        if not isinstance(constraint, RelationalExpression):
            raise not_a_constraint(label, constraint, "Pyomo")
        try:
            declared = pyo.Constraint(expr=constraint)
            declared.construct()
        except ValueError as error:
            raise InputError(f"Pyomo can't take {constraint}. Use <=, >= or ==.") from error
        return [self.read_declared(declared, label)]

    def read_declared(self, constraint: Any, label: str) -> PlayConstraint:
        try:
            low, body, high = constraint.to_bounded_expression(evaluate_bounds=True)
            form = generate_standard_repn(body, quadratic=False)
        except ValueError as error:
            raise InputError(
                f"{label} can't be read: {str(error).splitlines()[0]} Give its bounds and "
                "parameters finite values."
            ) from error
        if not form.is_linear():
            raise not_linear(label)
        terms = [
            (*self._strategy(variable, label), factor)
            for variable, factor in zip(form.linear_vars, form.linear_coefs, strict=True)
        ]
        low, high = -inf if low is None else low, inf if high is None else high
        return one_sided(terms, low - form.constant, high - form.constant, label)

    def _strategy(self, variable: Any, label: str) -> tuple[Side, str]:
        for side in SIDES:
            if variable.parent_component() is self.mixes[side]:
                return side, self.names[side][variable.index()]
        raise foreign(label, variable.name)
