"""A Pyomo model as the text of an LP, MPS or NL file."""

import tempfile
from pathlib import Path
from typing import Any

import pyomo.environ as pyo
from pyomo.opt import WriterFactory

from evenhand.problems.errors import InputError


def as_text(model: Any, file_format: str) -> str:
    options = {"symbolic_solver_labels": True}
    if file_format == "nl":  # Otherwise the writer would eliminate variables, answers among them.
        options |= {"linear_presolve": False, "scale_model": False}
    else:
        _check_quadratic(model, file_format)
    if file_format == "mps":  # OBJSENSE is an extension, which some readers refuse.
        (objective,) = model.component_data_objects(pyo.Objective, active=True)
        options["skip_objective_sense"] = objective.is_minimizing()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model.{file_format}")
        writer = WriterFactory(file_format)
        writer(model, str(path), lambda _capability: True, options)
        return path.read_text(encoding="utf-8")


def _check_quadratic(model: Any, file_format: str) -> None:
    for part in model.component_data_objects((pyo.Objective, pyo.Constraint), active=True):
        if getattr(part, "body", part.expr).polynomial_degree() not in (0, 1, 2):
            raise InputError(
                f"An {file_format.upper()} file holds linear and quadratic models, and this one "
                "is neither. Write it as .nl."
            )
