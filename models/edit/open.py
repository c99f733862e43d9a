"""The edit model in a user's hands: declared in the chart's own units, and open to constraints.

The solvers work on scaled variants of the model. `AddedConstraints` restates the user's constraints
on each of them, and checks them on the answer.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.lin_ops.lin_utils import ID_COUNTER

from evenhand.models.edit.least_edit import LeastEdit
from evenhand.models.edit.program import EditProgram
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats

ADDED_TOLERANCE = 1e-7  # Of what moving the cells by a usual distance does to the constraint.


class AddedConstraints:
    """CVXPY constraints on the variables of `declared`, and on any of the user's own."""

    def __init__(self, declared: LeastEdit, constraints: Sequence[Any], unit: float) -> None:
        self._declared, self._constraints = declared, list(constraints)
        self._ours = declared.native.var_dict
        together = cp.Problem(cp.Minimize(0), self._constraints)
        if any(parameter.value is None for parameter in together.parameters()):
            raise InputError("An added constraint has a parameter with no value. Set it.")
        ours = {variable.id for variable in self._ours.values()}
        self._theirs = [variable for variable in together.variables() if variable.id not in ours]
        self.is_linear, self.is_integer = together.is_lp(), self._has_integers()
        self._scales = [self._scale(constraint, unit) for constraint in self._constraints]
        self._witnesses: dict[bytes, list[Floats]] = {}

    def __len__(self) -> int:
        return len(self._constraints)

    def _has_integers(self) -> bool:
        return any(one.attributes["boolean"] or one.attributes["integer"] for one in self._theirs)

    def _scale(self, constraint: Any, unit: float) -> float:
        """Estimate how far a usual change of the cells moves the constraint's sides."""
        A, rng = self._declared.program.A, np.random.default_rng(0)
        zeros = {id(variable): cp.Constant(np.zeros(variable.shape)) for variable in self._theirs}

        def sides(cells: Floats) -> Floats:
            values = self._values(cells).items()
            constants = zeros | {id(self._ours[name]): cp.Constant(value) for name, value in values}
            return np.concatenate(
                [np.ravel(side.tree_copy(constants).value) for side in constraint.args]
            )

        with np.errstate(all="ignore"):
            moved = [sides(A + unit * rng.normal(size=A.shape)) - sides(A) for _ in range(3)]
        scale = float(np.nan_to_num(np.abs(moved), posinf=0).max())
        # Sides that hardly move in the chart's units, such as counts, are of order 1.
        return scale if scale > 1e-12 * unit else 1.0

    def _values(self, cells: Floats) -> dict[str, Any]:
        """Return the value of each of the model's variables at this chart."""
        program = self._declared.program
        values = {"edited": cells, "value": program.value_of(cells)}
        if "pick" in self._ours:
            assert program.levels is not None
            nearest = np.abs(cells[program.is_free, None] - program.levels).argmin(axis=1)
            return values | {"pick": np.eye(len(program.levels))[nearest]}
        change = cells - program.A
        return values | {"raised": change.clip(min=0), "lowered": (-change).clip(min=0)}

    def restated_on(self, model: LeastEdit) -> list[cp.Constraint]:
        """Return the constraints in the variables of a scaled variant, each scaled to order 1."""
        origin, unit, scaled = model.program.origin, model.program.unit, model.native.var_dict
        in_payoffs = {"edited": origin + unit * model.edited, "value": origin + unit * model.value}
        if "pick" in self._ours:
            in_payoffs["pick"] = scaled["pick"]
        else:
            in_payoffs |= {name: unit * scaled[name] for name in ("raised", "lowered")}
        replacements = {id(self._ours[name]): one for name, one in in_payoffs.items()}
        # CVXPY would hand a quotient to Ipopt as a nonlinear constraint, even by a constant.
        factors = [1 / scale for scale in self._scales]
        return [
            constraint.copy([factor * side.tree_copy(replacements) for side in constraint.args])
            for constraint, factor in zip(self._constraints, factors, strict=True)
        ]

    def hold_at(self, cells: Floats) -> bool:
        """Put this chart in the model's variables, and return whether every constraint holds.

        The user's own variables take the values with which this chart passed before, or else those
        of the last solve.
        """
        for name, value in self._values(cells).items():
            self._ours[name].value = value
        witness = self._witnesses.get(cells.tobytes()) or [one.value for one in self._theirs]
        if any(value is None for value in witness):
            return False
        for variable, value in zip(self._theirs, witness, strict=True):
            variable.value = variable.project(value)
        for constraint, scale in zip(self._constraints, self._scales, strict=True):
            rounding = 1e-14 * max(np.abs(side.value).max() for side in constraint.args)
            if not np.max(constraint.violation()) <= ADDED_TOLERANCE * scale + rounding:
                return False
        self._witnesses[cells.tobytes()] = witness
        return True


class OpenEdit:
    """The model in CVXPY, with the constraints that a user has added."""

    def __init__(self, problem: EditProblem) -> None:
        self._problem, self._added = problem, list[Any]()
        self._declared = LeastEdit(EditProgram.of(problem))
        self.cells: Any = self._declared.edited
        self.value: Any = self._declared.value
        self._native: cp.Problem | None = None

    def __getstate__(self) -> tuple[dict[str, Any], int]:
        """Leave out the `cp.Problem`, whose last solver can't be pickled."""
        return vars(self) | {"_native": None}, ID_COUNTER.count

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        vars(self).update(state[0])
        ID_COUNTER.count = max(ID_COUNTER.count, state[1])  # New variables need unused numbers.

    @property
    def native(self) -> Any:
        if self._native is None:
            own = self._declared.native
            self._native = cp.Problem(own.objective, [*own.constraints, *self._added])
        return self._native

    def add(self, constraints: Sequence[Any]) -> None:
        for constraint in constraints:
            if not isinstance(constraint, cp.Constraint):
                raise InputError(
                    f"This model is declared in CVXPY, and {constraint!r} is no CVXPY constraint. "
                    "Compare its cells with <=, >= or ==."
                )
            if not constraint.is_dcp():
                raise InputError(
                    f"The constraint {constraint} is not convex by CVXPY's rules. Restate it, with "
                    "boolean variables if it is a choice."
                )
        self._added += constraints
        self._native = None

    def added(self) -> AddedConstraints:
        """Return all that the user asks of the model now."""
        return AddedConstraints(self._declared, self._added, self._problem.unit)

    def show_answer(self) -> None:
        """Leave the answer in the native variables. In CVXPY, checking it has done so."""

    def entry_names(self) -> dict[str, list[tuple[str, ...]]]:
        """Return the strategies that each entry of each variable and constraint is about."""
        program, game = self._declared.program, self._problem.game
        cells = np.fromiter(product(game.rows, game.cols), object).reshape(program.A.shape)
        rows, cols = cells[:, 0], cells[0]
        free, by_column = program.is_free, list(cells.ravel(order="F"))
        names = dict.fromkeys(("edited", "raised", "lowered", "change"), by_column) | {
            "played_row": [cell[:1] for cell in rows[program.x > 0]],
            "played_col": [cell[1:] for cell in cols[program.y > 0]],
            "unplayed_row": [cell[:1] for cell in rows[program.x == 0]],
            "unplayed_col": [cell[1:] for cell in cols[program.y == 0]],
            "lower_bound": list(cells[free & np.isfinite(program.low)]),
            "upper_bound": list(cells[free & np.isfinite(program.high)]),
            "kept": list(cells[program.is_kept]),
            "symmetry": list(cells[~program.is_leading]),
        }
        if program.levels is not None and program.is_allowed is not None:
            levels, free_cells = [f"{level:g}" for level in program.levels], list(cells[free])
            barred = np.argwhere(~program.is_allowed[free])
            names |= {
                "on_level": free_cells,
                "one_level": free_cells,
                "pick": [(*cell, level) for level in levels for cell in free_cells],
                "barred_level": [(*free_cells[k], levels[level]) for k, level in barred],
            }
        return names
