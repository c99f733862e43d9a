"""Both players' Nash LPs as one model in Pyomo, to which a user adds constraints:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v,   Σ_i x_i = 1,   x ≥ 0,  q ≥ 0
                A·y − Gᵀ·p ≤ v,    Σ_j y_j = 1,   y ≥ 0,  p ≥ 0
                the user's constraints, which are G·x ≤ 0 and H·y ≤ 0

x secures v against every allowed y, and y concedes at most v to every allowed x. So v is the value.
`Rates` holds x and y, and reads the constraints on them as plain data.
"""

from collections.abc import Iterator
from math import inf
from typing import Any

import pyomo.environ as pyo
from pyomo.core.base.component import ActiveComponent
from pyomo.core.expr import RelationalExpression
from pyomo.repn import generate_standard_repn

from evenhand.models.nash.base import (
    OpenNash,
    PlayRates,
    PrimalDual,
    foreign,
    not_a_constraint,
    not_linear,
)
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import (
    SIDES,
    Names,
    PlayConstraint,
    Side,
    both_sides,
    one_sided,
)

_READABLE = (pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix)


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


class OpenLP(OpenNash):
    rates: Rates

    def __init__(self, A: Floats, names: Names) -> None:
        self._A, self.rates = A, Rates(names)
        model = self._model = self.rates.model
        model.v = pyo.Var()
        model.objective = pyo.Objective(expr=model.v, sense=pyo.maximize)
        model.added = pyo.ConstraintList()
        self._declared_for: list[PlayConstraint] = []
        self._declare(*(side.matrix for side in both_sides(names, [])))

    def _declare(self, G: Floats, H: Floats) -> None:
        A, x, y, v = self._A, self._model.x, self._model.y, self._model.v
        R, C = (range(size) for size in A.shape)
        self._model.del_component("game")
        lp = self._model.game = pyo.Block()
        p = lp.p = pyo.Var(range(len(G)), domain=pyo.NonNegativeReals)
        q = lp.q = pyo.Var(range(len(H)), domain=pyo.NonNegativeReals)
        lp.secures = pyo.Constraint(C, rule=lambda _, j: _dot(A[:, j], x) + _dot(H[:, j], q) >= v)
        lp.concedes = pyo.Constraint(R, rule=lambda _, i: _dot(A[i], y) - _dot(G[:, i], p) <= v)
        lp.row_mix = pyo.Constraint(expr=sum(x[i] for i in R) == 1)
        lp.col_mix = pyo.Constraint(expr=sum(y[j] for j in C) == 1)

    def add(self, constraints: list[Any]) -> None:
        for number, constraint in enumerate(constraints, len(self._model.added) + 1):
            self.rates.read(constraint, f"Added constraint {number}")
        for constraint in constraints:
            self._model.added.add(constraint)

    def constraints(self) -> list[PlayConstraint]:
        self._check_unchanged()
        stated = [
            self.rates.read_declared(constraint, f"The constraint {constraint.name}")
            for constraint in self._model.component_data_objects(pyo.Constraint, active=True)
            if constraint.parent_block() is not self._model.game
        ]
        return [*stated, *self._bounds()]

    def _bounds(self) -> Iterator[PlayConstraint]:
        """Yield the bounds that the user has put on the variables themselves."""
        for side in SIDES:
            for k, name in enumerate(self.rates.names[side]):
                rate = self.rates.mixes[side][k]
                label, term = f"The play rate of {name}", [(side, name, 1.0)]
                if not rate.is_continuous():
                    raise InputError(f"{label} is an integer, which an LP can't take. Undo that.")
                if rate.lb or rate.ub is not None:
                    high = inf if rate.ub is None else rate.ub
                    yield one_sided(term, rate.lb or -inf, high, label)
                if rate.fixed:
                    if rate.value is None:
                        raise InputError(f"{label} is fixed to no value. Give fix() a number.")
                    yield one_sided(term, rate.value, rate.value, label)

    def _check_unchanged(self) -> None:
        model, lp = self._model, self._model.game
        for part in model.component_objects(active=True):
            if isinstance(part, ActiveComponent) and part.ctype not in _READABLE:
                raise not_linear(f"The component {part.name}")
        objectives = list(model.component_data_objects(pyo.Objective, active=True))
        own = list(lp.component_data_objects(pyo.Constraint, active=True))
        multipliers = [*lp.p.values(), *lp.q.values()]
        if not (
            len(objectives) == 1
            and objectives[0].expr is model.v
            and objectives[0].sense == pyo.maximize
            and len(own) == sum(self._A.shape) + 2
            and model.v.bounds == (None, None)
            and all(one.bounds == (0, None) for one in multipliers)
            and all(one.is_continuous() and not one.fixed for one in [model.v, *multipliers])
        ):
            raise InputError(
                "The model's objective, its v or its block `game` has been changed, so it is no "
                "longer the game's LP. Constrain the play rates alone, or change a clone() of it."
            )

    def native(self) -> Any:
        if (constraints := self.constraints()) != self._declared_for:
            self._declare(*(side.matrix for side in both_sides(self.rates.names, constraints)))
            self._declared_for = constraints
        return self._model

    def move_to(self, answer: PrimalDual, value: float) -> None:
        model = self.native()
        model.v.set_value(value)
        declared = model.x, model.y, model.game.p, model.game.q
        for variables, values in zip(declared, answer, strict=True):
            for variable, number in zip(variables.values(), values.tolist(), strict=True):
                if not variable.fixed:
                    variable.set_value(number, skip_validation=True)


def _dot(coefficients: Floats, variables: Any) -> Any:
    return pyo.quicksum(factor * variables[k] for k, factor in enumerate(coefficients.tolist()))
