"""What the balancing models in Pyomo share: the variables, the limits, and a user's constraints."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentSet
from pyomo.core.expr import RelationalExpression
from pyomo.core.expr.numvalue import NumericValue
from pyomo.repn import generate_standard_repn

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.normalization import farthest_offset, pinned, pinned_means
from evenhand.models.base import Kind
from evenhand.models.translate.numpy_to_pyomo import traced_payoff
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Floats


class PyomoBalance(DeclaredBalance):
    language = "pyomo"

    def __init__(self, problem: BalanceProblem) -> None:
        self.problem = problem
        start, (means, mean) = pinned(problem, problem.nudged_start), pinned_means(problem)
        model = self.native = pyo.ConcreteModel(f"{problem.function.name} balance")
        model.x = pyo.Var(range(problem.size), initialize=dict(enumerate(start.tolist())))
        model.mean = pyo.Constraint(
            range(len(means)), rule=lambda _, b: _dot(means[b], model.x) == mean
        )
        self.declare(model)
        self.imbalance = self._objective = model.objective.expr
        self._own = ComponentSet(model.component_data_objects(pyo.Constraint))
        model.added = pyo.ConstraintList()

    @abstractmethod
    def declare(self, model: Any) -> None:
        """Give the model its objective and its own constraints, over the levels `model.x`."""

    def declare_residuals(self, model: Any) -> list[Any]:
        """A variable for each slot's expected payoff less the value, over the payoff scale.

        p_i = Σ_j wc_j·(F_ij − v) for the rows, and q_j = Σ_i wr_i·(F_ij − v) for the columns. A
        symmetric game has q = −p, and so needs no q.
        """
        problem, leads = self.problem, self.leads(model.x)
        R, C = map(range, problem.game.payoffs.shape)
        p = model.p = pyo.Var(R, initialize=0)
        model.rows = pyo.Constraint(
            R, rule=lambda _, i: p[i] == _dot(problem.col_weights, leads[i])
        )
        if problem.symmetric:
            return list(p.values())
        q = model.q = pyo.Var(C, initialize=0)
        model.cols = pyo.Constraint(
            C, rule=lambda _, j: q[j] == _dot(problem.row_weights, [row[j] for row in leads])
        )
        return [*p.values(), *q.values()]

    def leads(self, x: Any) -> list[list[Any]]:
        """Each cell's payoff at these levels, less the value, over the payoff scale."""
        problem = self.problem
        r = [x[slot] for slot in problem.row_slots.tolist()]
        c = [x[slot] for slot in problem.col_slots.tolist()]

        def lead(i: int, j: int) -> Any:
            F = float(problem.payoffs_before[i, j])
            if problem.movable[i, j]:
                F = traced_payoff(problem.function, problem.game.payoffs[i, j], r[i], c[j])
            return (F - problem.value) / problem.scale

        return [[lead(i, j) for j in range(len(c))] for i in range(len(r))]

    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        model, problem, knobs, polytope = (
            self.native,
            self.problem,
            feasible.knobs,
            feasible.polytope,
        )
        self._knobs = knobs
        if not hasattr(model, "z"):
            model.z = pyo.Var(range(knobs.size), initialize=knobs.origin)
        model.del_component("limits")
        limits = model.limits = pyo.Block()
        far = far or farthest_offset(feasible)
        limits.offset = pyo.Var(range(problem.blocks.max() + 1), initialize=0, bounds=(-far, far))
        limits.size = pyo.Var(range(knobs.size * feasible.has_budget), initialize=0)
        limits.lines = pyo.ConstraintList()
        for slot, counts in enumerate(knobs.matrix):
            offset = (
                limits.offset[int(problem.blocks[slot])] if problem.function.one_parameter else 0
            )
            level = _dot(counts, model.z) + knobs.origin * float(1 - counts.sum())
            limits.lines.add(level == model.x[slot] + offset)
        point = [*model.z.values(), *limits.size.values()]
        for line in np.flatnonzero(polytope.equal | polytope.open).tolist():
            body = sum(term * point[column] for column, term in polytope.terms(line).items())
            bound = float(polytope.bound[line])
            limits.lines.add(body == bound if polytope.equal[line] else body <= bound)
        if is_limited and not problem.function.one_parameter:
            model.mean.deactivate()

    def knob(self, index: int) -> Any:
        return self.native.z[index]

    def knobs(self) -> Any:
        return tuple(self.native.z.values())

    def minimize(self, objective: Any) -> None:
        if not (isinstance(objective, NumericValue) and objective.is_potentially_variable()):
            raise InputError(
                f"This model is declared in Pyomo, and a {type(objective).__name__} is no "
                "Pyomo expression of one number. Make one from model.imbalance, model.levels and "
                "the handicaps. Of a handicap that is a ratio, take .log."
            )
        self.native.objective.expr = objective
        self._objective = self.native.objective.expr
        self.has_own_objective = objective is not self.imbalance

    def kind(self) -> Kind:
        constraints = self.native.component_data_objects(pyo.Constraint, active=True)
        if any(constraint.body.polynomial_degree() not in (0, 1) for constraint in constraints):
            return "nonlinear"
        degree = self._objective.polynomial_degree()
        return "linear" if degree in (0, 1) else "quadratic" if degree == 2 else "nonlinear"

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

    def added(self) -> tuple[list[LinearConstraint], bool]:
        objectives = list(self.native.component_data_objects(pyo.Objective, active=True))
        if len(objectives) != 1 or objectives[0].expr is not self._objective:
            raise InputError(
                "The native model's objective has been changed. Set yours with model.minimize(), "
                "or solve model.native with Pyomo itself."
            )
        index = {id(variable): knob for knob, variable in self.native.z.items()}
        linear, has_opaque = [], False
        for name, low, body, high in self._ranges():
            form = generate_standard_repn(body)
            if body.is_variable_type() and id(body) in index:
                terms, constant = {index[id(body)]: 1.0}, 0.0  # Even if it is fixed.
            elif form.is_linear() and all(id(variable) in index for variable in form.linear_vars):
                knobs = (index[id(variable)] for variable in form.linear_vars)
                terms, constant = dict(zip(knobs, form.linear_coefs, strict=True)), form.constant
            else:
                has_opaque = True
                continue
            linear.append(LinearConstraint(terms, low - constant, high - constant, name))
        return linear, has_opaque

    def slot_levels(self) -> Floats:
        return np.array([variable.value for variable in self.native.x.values()], float)

    def knob_levels(self) -> Floats:
        return np.array([variable.value for variable in self.native.z.values()], float)

    def move_to(self, z: Floats) -> None:
        x = pinned(self.problem, self._knobs.slot_levels(z))
        for variables, values in ((self.native.z, z), (self.native.x, x)):
            for variable, value in zip(variables.values(), values.tolist(), strict=True):
                if not variable.fixed:
                    variable.set_value(value, skip_validation=True)

    def violation(self) -> float:
        excess = [0.0]
        for _, low, body, high in self._ranges():
            at = pyo.value(body, exception=False)
            if at is not None or not body.is_variable_type():  # An unused variable has no value.
                excess += [np.nan] if at is None else [low - at, at - high]
        return float(np.max(excess))

    @contextmanager
    def held_at(self, z: Floats) -> Iterator[Any]:
        self.move_to(z)
        held = self.native.limits.held = pyo.Block()
        held.objective = pyo.Objective(expr=sum((v - v.value) ** 2 for v in self.native.z.values()))
        self.native.objective.deactivate()
        try:
            yield self.native
        finally:
            self.native.limits.del_component(held)
            self.native.objective.activate()

    @contextmanager
    def within(self, reach: float) -> Iterator[None]:
        free = [x for x in self.native.x.values() if x.bounds == (None, None)]
        for x in free:
            x.bounds = x.value - reach, x.value + reach
        try:
            yield
        finally:
            for x in free:
                x.bounds = None, None

    def _ranges(self) -> Iterator[tuple[str, float, Any, float]]:
        """All that the user asked, through `add` or on the model itself, as low ≤ body ≤ high."""
        model = self.native
        for item in model.component_data_objects((pyo.Constraint, pyo.Var), active=True):
            if item in self._own or item.parent_block() is model.limits:
                continue
            low, high = (item.value,) * 2 if getattr(item, "fixed", False) else (item.lb, item.ub)
            if low is not None or high is not None:
                is_added = item.parent_component() is model.added
                yield (
                    f"added constraint {item.index()}" if is_added else item.name,
                    -np.inf if low is None else low,
                    getattr(item, "body", item),
                    np.inf if high is None else high,
                )


def _dot(coefficients: Floats, items: Any) -> Any:
    return sum(float(coefficients[k]) * items[k] for k in np.flatnonzero(coefficients).tolist())
