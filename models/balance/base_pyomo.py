"""What the balancing models in Pyomo share: the variables, the limits, and a user's constraints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap, ComponentSet
from pyomo.core.expr import RelationalExpression
from pyomo.core.expr.numvalue import NumericValue
from pyomo.repn import generate_standard_repn

from evenhand.models.balance.base import DeclaredBalance, farthest_offset, pinned, pinned_means
from evenhand.models.base import Kind
from evenhand.models.translate.numpy_to_pyomo import traced_payoff
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.limits.polytope import Polytope
from evenhand.problems.numeric import Floats


class PyomoBalance(DeclaredBalance):
    language = "pyomo"

    def __init__(
        self,
        problem: BalanceProblem,
        knobs: BalanceKnobs,
        declare: Callable[[DeclaredBalance], None],
    ) -> None:
        self.problem, self.knobs, self.w = problem, knobs, None
        start, (means, mean) = pinned(problem, problem.nudged_start), pinned_means(problem)
        model = self.native = pyo.ConcreteModel(f"{problem.function.name} balance")
        model.x = pyo.Var(range(problem.size), initialize=dict(enumerate(start.tolist())))
        model.mean = pyo.Constraint(
            range(len(means)), rule=lambda _, b: _dot(means[b], model.x) == mean
        )
        declare(self)
        self.imbalance = self._objective = model.objective.expr
        self._own = ComponentSet(model.component_data_objects(pyo.Constraint))
        variables = model.component_data_objects(pyo.Var)
        self._own_bounds = ComponentMap((one, one.bounds) for one in variables)
        model.added = pyo.ConstraintList()

    @property
    def x(self) -> Any:
        """Read from `native` each time, since an export puts a clone in its place."""
        return as_array(self.native.x)

    @property
    def z(self) -> Any:
        if not hasattr(self.native, "z"):
            self.native.z = pyo.Var(range(self.knobs.size), initialize=self.knobs.origin)
        return as_array(self.native.z)

    def leads(self) -> Any:
        problem, x = self.problem, self.x
        r, c = x[problem.row_slots], x[problem.col_slots]
        lead = ((problem.payoffs_before - problem.value) / problem.scale).astype(object)
        for i, j in np.argwhere(problem.movable).tolist():
            F = traced_payoff(problem.function, problem.game.payoffs[i, j], r[i], c[j])
            lead[i, j] = (F - problem.value) / problem.scale
        return lead

    def by_slot(self, of_rows: Any, of_cols: Any) -> Any:
        return self.problem.by_slot(of_rows, of_cols)

    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        model, problem, knobs, z = self.native, self.problem, self.knobs, self.z
        far = far or farthest_offset(feasible)
        model.del_component("limits")
        limits = model.limits = pyo.Block()
        limits.offset = pyo.Var(range(problem.blocks.max() + 1), initialize=0, bounds=(-far, far))
        limits.size = pyo.Var(range(feasible.polytope.width - knobs.size), initialize=0)

        def made_of_knobs(_: Any, slot: int) -> Any:
            counts, level = knobs.matrix[slot], model.x[slot]
            if problem.function.one_parameter:
                level = level + limits.offset[int(problem.blocks[slot])]
            return _dot(counts, z) + knobs.origin * float(1 - counts.sum()) == level

        limits.levels = pyo.Constraint(range(problem.size), rule=made_of_knobs)
        limits.linear = linear_constraints(feasible.polytope, [*z, *limits.size.values()])
        if is_limited and not problem.function.one_parameter:
            model.mean.deactivate()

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
        variables = self.z if self.w is None else [*self.z, *self.w]
        index = {id(variable): column for column, variable in enumerate(variables)}
        linear, has_opaque = [], False
        for name, low, body, high in self._ranges():
            form = generate_standard_repn(body)
            if body.is_variable_type() and id(body) in index:
                terms, constant = {index[id(body)]: 1.0}, 0.0  # Even if it is fixed.
            elif form.is_linear() and all(id(variable) in index for variable in form.linear_vars):
                columns = (index[id(variable)] for variable in form.linear_vars)
                terms, constant = dict(zip(columns, form.linear_coefs, strict=True)), form.constant
            else:
                has_opaque = True
                continue
            linear.append(LinearConstraint(terms, low - constant, high - constant, name))
        return linear, has_opaque

    def values(self, vector: Any) -> Floats:
        return np.array([variable.value for variable in vector], float)

    def move_to(self, z: Floats, mix: Floats | None = None) -> None:
        _assign(self.z, z)
        _assign(self.x, pinned(self.problem, self.knobs.slot_levels(z)))
        if mix is not None:
            _assign(self.w, mix)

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
        """Yield all that the user stated, by `add` or on the model itself, as low ≤ body ≤ high."""
        model = self.native
        for item in model.component_data_objects((pyo.Constraint, pyo.Var), active=True):
            if item in self._own or item.parent_block() is model.limits:
                continue
            is_fixed = getattr(item, "fixed", False)
            low, high = (item.value, item.value) if is_fixed else (item.lb, item.ub)
            if (low, high) != self._own_bounds.get(item, (None, None)):
                is_added = item.parent_component() is model.added
                yield (
                    f"added constraint {item.index()}" if is_added else item.name,
                    -np.inf if low is None else low,
                    getattr(item, "body", item),
                    np.inf if high is None else high,
                )


def as_array(variables: Any) -> Any:
    """Return an indexed variable as a NumPy array, so that formulas can use slices and `@`."""
    return np.fromiter(variables.values(), object)


def linear_constraints(polytope: Polytope, point: Any) -> Any:
    """Return the polytope's constraints on these variables, with each equality as one."""

    def constraint(_: Any, row: int) -> Any:
        body = sum(term * point[column] for column, term in polytope.terms(row).items())
        bound = float(polytope.bound[row])
        return body == bound if polytope.equal[row] else body <= bound

    return pyo.Constraint(np.flatnonzero(polytope.equal | polytope.open).tolist(), rule=constraint)


def _assign(variables: Any, values: Floats) -> None:
    for variable, value in zip(variables, values.tolist(), strict=True):
        if not variable.fixed:
            variable.set_value(value, skip_validation=True)


def _dot(coefficients: Floats, items: Any) -> Any:
    return sum(float(coefficients[k]) * items[k] for k in np.flatnonzero(coefficients).tolist())
