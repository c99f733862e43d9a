"""A CVXPY problem as the same model in Pyomo, for Pyomo's solvers and its writers of files.

CVXPY's own conic form would hide the declared functions behind a new variable for every cell. So
only piecewise linear functions get new variables, and the rest is copied expression by expression.
Affine atoms are composed as sparse matrices, since Pyomo's expressions are slow to build.
"""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.elementwise.power import Power
from cvxpy.reductions.canonicalization import Canonicalization
from cvxpy.reductions.eliminate_pwl.canonicalizers import CANON_METHODS as PIECEWISE_LINEAR
from cvxpy.reductions.solution import Solution
from scipy.sparse import csr_array, eye_array, hstack

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats

_ELEMENTWISE: dict[Any, Callable[[Any, Any], Any]] = {
    cp.exp: lambda _, x: pyo.exp(x),
    cp.log1p: lambda _, x: pyo.log(1 + x),  # It is a kind of `log`, so it comes first.
    cp.log: lambda _, x: pyo.log(x),
    cp.logistic: lambda _, x: pyo.log(1 + pyo.exp(x)),
    cp.entr: lambda _, x: -x * pyo.log(x),
    cp.nlp.sinh: lambda _, x: pyo.sinh(x),
    cp.nlp.asinh: lambda _, x: pyo.asinh(x),
    cp.nlp.tanh: lambda _, x: pyo.tanh(x),
    Power: lambda atom, x: x ** float(atom.p.value),
}
# `multiply` is a kind of `MulExpression`, so it comes first.
_PRODUCTS = {
    cp.multiply: operator.mul,
    MulExpression: operator.matmul,
    DivExpression: operator.truediv,
}
_RELATIONS = {
    cp.constraints.Equality: operator.eq,
    cp.constraints.Zero: operator.eq,
    cp.constraints.Inequality: operator.le,
    cp.constraints.NonNeg: operator.ge,
}
_ROUNDING = 1e-12  # A constraint without variables holds if it is violated by no more.


class _Sums(NamedTuple):
    """An expression's entries, column by column as in CVXPY: `constants + slopes @ terms`."""

    constants: Floats
    slopes: csr_array
    terms: list[Any]  # Pyomo's variables, or nonlinear expressions in them.

    @classmethod
    def of(cls, terms: list[Any]) -> "_Sums":
        return cls(np.zeros(len(terms)), eye_array(len(terms), format="csr"), terms)

    def entries(self) -> list[Any]:
        """Return a Pyomo expression for each entry, or a float for one that is constant."""
        slopes, columns = self.slopes.data.tolist(), self.slopes.indices.tolist()
        products = [slope * self.terms[k] for slope, k in zip(slopes, columns, strict=True)]
        starts = self.slopes.indptr.tolist()
        return [
            pyo.quicksum(products[starts[i] : starts[i + 1]], constant)
            for i, constant in enumerate(self.constants.tolist())
        ]


class Translation:
    """The Pyomo `model` of a CVXPY problem. It minimizes, since solvers then agree on signs.

    Attributes:
        variables: The Pyomo `Var` of each CVXPY variable, by its id. Entries go column by column.
        constraints: Likewise each `Constraint`. It lacks the entries that hold for any values.
        impossible: The constraints that hold for no values, since their variables cancel.
    """

    def __init__(self, problem: cp.Problem, name: str = "balance") -> None:
        self.maximizes = isinstance(problem.objective, cp.Maximize)
        if any(atom in PIECEWISE_LINEAR for atom in problem.atoms()):
            if not problem.is_dcp():
                raise _refusal("a piecewise linear function in a model that is not convex")
            problem = Canonicalization(canon_methods=PIECEWISE_LINEAR).apply(problem)[0]
        self._objective, self._constraints = problem.objective, problem.constraints
        self._variables = problem.variables()
        self.model = pyo.ConcreteModel(name)
        self.model.objective = pyo.Objective(expr=0)
        self.variables = {variable.id: self._declare(variable) for variable in self._variables}
        self.constraints: dict[int, Any] = {}
        self.impossible: list[cp.Constraint] = []
        self._set_variables()
        self._set_objective()
        for constraint in self._constraints:
            self._set_constraint(constraint)

    def update(self) -> None:
        """Take the variables' present values, and translate again only what has parameters."""
        self._set_variables()
        if self._objective.parameters():
            self._set_objective()
        for constraint in self._constraints:
            if constraint.parameters():
                self._set_constraint(constraint)

    def ask_for_multipliers(self) -> None:
        self.model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)

    def write_back(self, problem: cp.Problem) -> None:
        """Leave the solved model's values, and any multipliers, in the CVXPY problem."""
        values, multipliers = {}, {}
        for variable in problem.variables():
            entries = [entry.value for entry in self.variables[variable.id].values()]
            values[variable.id] = np.array(entries, float).reshape(variable.shape, order="F")
        if hasattr(self.model, "dual"):
            multipliers = {one.id: self._multipliers(one) for one in problem.constraints}
        problem.unpack(Solution(cp.OPTIMAL, None, values, multipliers, {}))

    def _multipliers(self, constraint: cp.Constraint) -> Floats:
        """Pyomo's are the optimum's slopes in the right side, and CVXPY's are their negatives."""
        found = np.zeros(constraint.size)
        for k, entry in self.constraints[constraint.id].items():
            found[k] = -self.model.dual.get(entry, np.nan)
        if _RELATIONS[type(constraint)] is not operator.eq:
            found = np.abs(found)
        return found.reshape(constraint.shape, order="F")

    def _add(self, name: str, component: Any) -> Any:
        name = stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        count = 1
        while hasattr(self.model, name) or name == "dual":
            count += 1
            name = f"{stem}_{count}"
        self.model.add_component(name, component)
        return component

    def _declare(self, variable: cp.Variable) -> Any:
        kinds = {key for key, value in variable.attributes.items() if value not in (None, False)}
        if odd := kinds - {"bounds", "nonneg", "nonpos", "boolean", "integer"}:
            raise _refusal(f"a variable that is {min(odd)}")
        declared = self._add(variable.name(), pyo.Var(range(variable.size)))
        for kind, domain in (("integer", pyo.Integers), ("boolean", pyo.Binary)):
            if kind in kinds:
                for k in _marked(variable, kind):
                    declared[k].domain = domain
        return declared

    def _set_variables(self) -> None:
        for variable in self._variables:
            low, high = _bounds(variable)
            start = _flat(0 if variable.value is None else variable.value, variable.shape)
            # A variable that is in no constraint never reaches the solver, and keeps this value.
            start = np.nan_to_num(start).clip(low, high)
            numbers = zip(low.tolist(), high.tolist(), start.tolist(), strict=True)
            for k, (lowest, highest, value) in enumerate(numbers):
                entry = self.variables[variable.id][k]
                entry.bounds = lowest, highest
                entry.set_value(value, skip_validation=True)

    def _set_objective(self) -> None:
        (expression,) = self._sums(self._objective.expr).entries()
        is_negated = isinstance(self._objective, cp.Maximize)
        self.model.objective.expr = -expression if is_negated else expression

    def _set_constraint(self, constraint: cp.Constraint) -> None:
        if type(constraint) not in _RELATIONS:
            raise _refusal(f"a constraint of the kind {type(constraint).__name__}")
        relation, relations = _RELATIONS[type(constraint)], {}
        for k, entry in enumerate(self._sums(constraint.expr).entries()):
            if not isinstance(entry, float):
                relations[k] = relation(entry, 0)
            elif not (relation(entry, 0) or abs(entry) <= _ROUNDING):
                # Pyomo takes no constraint without a variable, and the solver is to find the fault.
                zero = self._add("zero", pyo.Var(bounds=(0, 0), initialize=0))
                relations[k] = relation(zero + entry, 0)
                self.impossible.append(constraint)
        if constraint.id in self.constraints:
            self.model.del_component(self.constraints[constraint.id])
        declared = pyo.Constraint(list(relations), rule=relations)
        name = getattr(constraint, "label", None) or "constraint"
        self.constraints[constraint.id] = self._add(name, declared)

    def _sums(self, expression: Any) -> _Sums:
        if expression.is_constant():
            constants = _flat(expression.value, expression.shape)
            return _Sums(constants, csr_array((expression.size, 0)), [])
        if isinstance(expression, cp.Variable):
            return _Sums.of(list(self.variables[expression.id].values()))
        for kind, function in _ELEMENTWISE.items():
            if isinstance(expression, kind):
                inner = self._sums(expression.args[0]).entries()
                return _Sums.of([function(expression, x) for x in inner])
        if isinstance(expression, cp.quad_over_lin) and expression.size == 1:
            top, (bottom,) = (self._sums(argument).entries() for argument in expression.args)
            return _Sums.of([sum(x**2 for x in top) / bottom])
        for kind, product in _PRODUCTS.items():
            if isinstance(expression, kind) and not expression.is_atom_convex():
                entries = product(*map(self._array, expression.args))
                return _Sums.of(np.ravel(entries, order="F").tolist())
        return self._affine_sums(expression)

    def _array(self, expression: Any) -> Any:
        entries = np.fromiter(self._sums(expression).entries(), object)
        return entries.reshape(expression.shape or 1, order="F")

    def _affine_sums(self, atom: Any) -> _Sums:
        """On stand-ins for its arguments, any affine atom tells its constant and its slopes."""
        stand_ins = [
            cp.Constant(one.value)
            if one.is_constant()
            else cp.Variable(one.shape, value=np.zeros(one.shape))
            for one in atom.args
        ]
        alone = atom.copy(stand_ins)
        if not alone.is_affine():
            raise _refusal(f"the function {type(atom).__name__.removesuffix('Atom').lower()}")
        constants, gradients = _flat(alone.value, atom.shape), alone.grad
        blocks, terms = [], []
        for argument, stand_in in zip(atom.args, stand_ins, strict=True):
            if not argument.is_constant():
                inner, gradient = self._sums(argument), gradients[stand_in]
                slopes = csr_array([[gradient]] if np.isscalar(gradient) else gradient).T
                constants = constants + slopes @ inner.constants
                blocks.append(csr_array(slopes @ inner.slopes))
                terms += inner.terms
        return _Sums(constants, hstack(blocks, format="csr"), terms)


def translated(problem: cp.Problem, name: str = "balance") -> Any:
    """Return the Pyomo model to write to a file. It maximizes if the problem does."""
    translation = Translation(problem, name)
    if translation.impossible:
        raise InputError(f"The constraint {translation.impossible[0]} can never hold. Correct it.")
    if translation.maximizes:
        objective = translation.model.objective
        objective.expr, objective.sense = -objective.expr, pyo.maximize
    return translation.model


def _marked(variable: cp.Variable, kind: str) -> list[int]:
    """Return the places of the variable's entries that are "integer", or "boolean"."""
    if variable.attributes[kind] is True:
        return list(range(variable.size))
    indices, shape = getattr(variable, f"{kind}_idx"), variable.shape or (1,)
    return [int(k) for k in np.ravel(np.ravel_multi_index(indices, shape, order="F"))]


def _bounds(variable: cp.Variable) -> tuple[Floats, Floats]:
    low, high = (_flat(end, variable.shape) for end in variable.get_bounds())
    stated_low, stated_high = variable.bounds or (None, None)
    if isinstance(stated_low, cp.Expression):  # `get_bounds` leaves out those with parameters.
        low = np.maximum(low, _flat(stated_low.value, variable.shape))
    if isinstance(stated_high, cp.Expression):
        high = np.minimum(high, _flat(stated_high.value, variable.shape))
    return low, high


def _flat(numbers: Any, shape: tuple[int, ...]) -> Floats:
    dense = numbers.toarray() if hasattr(numbers, "toarray") else numbers
    return np.broadcast_to(dense, shape).ravel(order="F").astype(float)


def _refusal(what: str) -> InputError:
    return InputError(
        f"The added constraints have {what}, which can't be written to a file. State them with "
        "linear terms, abs, max, powers, sum_squares, exp and log."
    )
