"""A CVXPY problem as the same model in Pyomo, which has the writers of files.

CVXPY's own conic form would hide the declared functions behind a new variable for every cell. So
only piecewise linear functions get new variables, and the rest is copied expression by expression.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
from cvxpy.atoms.elementwise.power import Power
from cvxpy.reductions.canonicalization import Canonicalization
from cvxpy.reductions.eliminate_pwl.canonicalizers import CANON_METHODS as PIECEWISE_LINEAR
from scipy.sparse import coo_array

from evenhand.problems.errors import InputError

_ELEMENTWISE: dict[Any, Callable[[Any, Any], Any]] = {
    cp.exp: lambda _, x: pyo.exp(x),
    cp.log1p: lambda _, x: pyo.log(1 + x),  # It is a kind of `log`, so it comes first.
    cp.log: lambda _, x: pyo.log(x),
    cp.logistic: lambda _, x: pyo.log(1 + pyo.exp(x)),
    Power: lambda atom, x: x ** float(atom.p.value),
}
_RELATIONS = {
    cp.constraints.Equality: operator.eq,
    cp.constraints.Zero: operator.eq,
    cp.constraints.Inequality: operator.le,
    cp.constraints.NonNeg: operator.ge,
}


def translated(problem: cp.Problem) -> Any:
    """For a problem that minimizes."""
    if any(atom in PIECEWISE_LINEAR for atom in problem.atoms()):
        if not problem.is_dcp():
            raise _refusal("a piecewise linear function in a model that is not convex")
        problem = Canonicalization(canon_methods=PIECEWISE_LINEAR).apply(problem)[0]
    model = pyo.ConcreteModel("balance")
    model.objective, model.lines = pyo.Objective(expr=0), pyo.ConstraintList()
    variables = {variable.id: _declared(model, variable) for variable in problem.variables()}
    model.objective.expr = _entries(problem.objective.expr, variables)[0]
    for constraint in problem.constraints:
        if type(constraint) not in _RELATIONS:
            raise _refusal(f"a constraint of the kind {type(constraint).__name__}")
        for entry in _entries(constraint.expr, variables):
            line = _RELATIONS[type(constraint)](entry, 0)
            if line is False:
                raise InputError(f"The constraint {constraint} can never hold. Correct it.")
            if line is not True:
                model.lines.add(line)
    return model


def _declared(model: Any, variable: cp.Variable) -> list[Any]:
    kinds = {key for key, setting in variable.attributes.items() if setting not in (None, False)}
    if odd := kinds - {"bounds", "nonneg", "nonpos", "boolean", "integer"}:
        raise _refusal(f"a variable that is {min(odd)}")
    name = re.sub(r"\W", "_", variable.name(), flags=re.ASCII)
    name = name if not hasattr(model, name) else f"{name}_{variable.id}"
    model.add_component(name, pyo.Var(range(variable.size)))
    entries = list(model.component(name).values())
    low, high = (_flat(end, variable.shape) for end in variable.get_bounds())
    start = _flat(0 if variable.value is None else variable.value, variable.shape)
    for k, entry in enumerate(entries):
        entry.bounds = low[k], high[k]
        entry.set_value(start[k], skip_validation=True)
    for kind, domain in (("integer", pyo.Integers), ("boolean", pyo.Binary)):
        if kind in kinds:
            if variable.attributes[kind] is not True:
                raise _refusal(f"a variable that is only partly {kind}")
            model.component(name).domain = domain
    return entries


def _entries(expression: Any, variables: dict[int, list[Any]]) -> list[Any]:
    """The expression's entries in Pyomo, in CVXPY's order: column by column."""
    if expression.is_constant():
        return _flat(expression.value, expression.shape)
    if isinstance(expression, cp.Variable):
        return variables[expression.id]
    for kind, function in _ELEMENTWISE.items():
        if isinstance(expression, kind):
            return [function(expression, x) for x in _entries(expression.args[0], variables)]
    if isinstance(expression, cp.quad_over_lin) and expression.size == 1:
        top, (bottom,) = (_entries(argument, variables) for argument in expression.args)
        return [sum(x**2 for x in top) / bottom]
    return _affine_entries(expression, variables)


def _affine_entries(atom: Any, variables: dict[int, list[Any]]) -> list[Any]:
    """On stand-ins for its arguments, any affine atom tells its constant and its coefficients."""
    stand_ins = [
        one if one.is_constant() else cp.Variable(one.shape, value=np.zeros(one.shape))
        for one in atom.args
    ]
    alone = atom.copy(stand_ins)
    if not alone.is_affine():
        raise _refusal(f"the function {type(atom).__name__.removesuffix('Atom').lower()}")
    terms: list[list[Any]] = [[constant] for constant in _flat(alone.value, atom.shape)]
    gradients = alone.grad
    for argument, stand_in in zip(atom.args, stand_ins, strict=True):
        if stand_in is not argument:
            inner, slopes = _entries(argument, variables), gradients[stand_in]
            matrix = coo_array([[slopes]] if np.isscalar(slopes) else slopes)
            for source, target, slope in zip(*matrix.coords, matrix.data.tolist(), strict=True):
                terms[target].append(slope * inner[source])
    return [pyo.quicksum(own) for own in terms]


def _flat(numbers: Any, shape: tuple[int, ...]) -> list[float]:
    dense = numbers.toarray() if hasattr(numbers, "toarray") else numbers
    return [float(number) for number in np.broadcast_to(dense, shape).ravel(order="F")]


def _refusal(what: str) -> InputError:
    return InputError(
        f"The added constraints have {what}, which can't be written to a file. State them with "
        "linear terms, abs, max, powers, sum_squares, exp and log."
    )
