"""The open edit model, translated to Pyomo. A user's linear constraints are translated back."""

from collections.abc import Iterator, Sequence
from typing import Any

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.core.base.component import ActiveComponent
from pyomo.core.expr import RelationalExpression
from pyomo.repn import generate_standard_repn
from scipy.sparse import csr_array

from evenhand.models.edit.open import AddedConstraints, OpenEdit
from evenhand.models.translate.cvxpy_to_pyomo import Translation
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import InputError

_READABLE = (pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix)


class PyomoOpenEdit(OpenEdit):
    def __init__(self, problem: EditProblem) -> None:
        super().__init__(problem)
        translation = Translation(self._declared.native, "Cell edits")
        model = self._model = translation.model
        self._ours = ComponentMap(  # Each Pyomo variable's twin in CVXPY, and its place in that.
            (entry, (variable, k))
            for variable in self._declared.native.variables()
            for k, entry in translation.variables[variable.id].items()
        )
        self._ranges = ComponentMap((entry, _range(entry)) for entry in self._ours)
        self._formulas = ComponentMap((one, one.expr) for one in self._active_formulas())
        self._twins = self._ours
        model.added = pyo.ConstraintList()
        entries = np.fromiter(translation.variables[self.cells.id].values(), object)
        self.cells = entries.reshape(self.cells.shape, order="F")
        self.value = translation.variables[self.value.id][0]

    @property
    def native(self) -> Any:
        return self._model

    def add(self, constraints: Sequence[Any]) -> None:
        for constraint in constraints:
            if not isinstance(constraint, RelationalExpression):
                raise InputError(
                    f"This model is declared in Pyomo, and {constraint!r} is no Pyomo constraint. "
                    "Compare its cells with <=, >= or ==."
                )
            try:
                alone = pyo.Constraint(expr=constraint)
                alone.construct()
            except ValueError as error:
                raise InputError(f"Pyomo can't take {constraint}. Use <=, >= or ==.") from error
            _linear(alone.body, str(constraint))
        for constraint in constraints:
            self._model.added.add(constraint)

    def added(self) -> AddedConstraints:
        """Return all that the user asks, through `add` or on the native model itself."""
        self._check_unchanged()
        self._twins, constraints = ComponentMap(self._ours), []
        for entry in self._ours:
            if _range(entry) != self._ranges[entry]:
                constraints += self._within_range(entry)
        for one in self._active_formulas():
            if one not in self._formulas:
                form = _linear(one.body, one.name)
                for entry in form.linear_vars:
                    if entry not in self._twins:
                        self._twins[entry] = cp.Variable(name=entry.name), 0
                        constraints += self._within_range(entry)
                body = self._in_cvxpy(form.linear_vars, form.linear_coefs) + form.constant
                constraints += _between(one.lb, body, one.ub)
        return AddedConstraints(self._declared, constraints, self._problem.unit)

    def show_answer(self) -> None:
        for entry, (variable, k) in self._twins.items():
            if variable.value is not None and not entry.fixed:
                value = np.asarray(variable.value).T.flat[k]  # Entries go column by column.
                entry.set_value(float(value), skip_validation=True)

    def _active_formulas(self) -> Iterator[Any]:
        yield from self._model.component_data_objects((pyo.Objective, pyo.Constraint), active=True)

    def _check_unchanged(self) -> None:
        for part in self._model.component_objects(active=True):
            if isinstance(part, ActiveComponent) and part.ctype not in _READABLE:
                raise InputError(f"The component {part.name} is no linear constraint. Restate it.")
        objectives = list(self._model.component_data_objects(pyo.Objective, active=True))
        active = ComponentMap((one, one.expr) for one in self._active_formulas())
        is_intact = all(active.get(one) is formula for one, formula in self._formulas.items())
        if not (is_intact and len(objectives) == 1 and objectives[0].is_minimizing()):
            raise InputError(
                "The native model's objective or one of its own constraints has been changed. Add "
                "constraints instead, or solve model.native with Pyomo itself."
            )

    def _within_range(self, entry: Any) -> list[cp.Constraint]:
        low, high, is_integer = _range(entry)
        twin = self._in_cvxpy([entry], [1.0])
        constraints = _between(low, twin, high)
        if is_integer:
            constraints.append(twin == cp.Variable(integer=True))
        return constraints

    def _in_cvxpy(self, entries: Sequence[Any], coefficients: Sequence[float]) -> Any:
        """Return the sum of these Pyomo variables' twins, each times its coefficient."""
        terms = ComponentMap()
        for entry, coefficient in zip(entries, coefficients, strict=True):
            variable, k = self._twins[entry]
            terms.setdefault(variable, {})[k] = coefficient
        total: Any = cp.Constant(0)
        for variable, own in terms.items():
            row = csr_array((list(own.values()), list(own), [0, len(own)]), (1, variable.size))
            total += cp.sum(row @ cp.vec(variable, order="F"))
        return total


def _range(entry: Any) -> tuple[float | None, float | None, bool]:
    """Return a Pyomo variable's bounds, and whether it is an integer."""
    if not entry.fixed:
        return entry.lb, entry.ub, entry.is_integer()
    if entry.value is None:
        raise InputError(f"{entry.name} is fixed to no value. Give fix() a number.")
    return entry.value, entry.value, False


def _linear(body: Any, name: str) -> Any:
    form = generate_standard_repn(body)
    if not form.is_linear():
        raise InputError(
            f"The constraint {name} is not linear, and an edit model in Pyomo takes no other. "
            "Restate it, or declare the model in CVXPY, which takes any convex one."
        )
    return form


def _between(low: float | None, body: Any, high: float | None) -> list[cp.Constraint]:
    if low is not None and low == high:
        return [body == low]
    constraints = [] if low is None else [body >= low]
    return constraints if high is None else [*constraints, body <= high]
