"""A Pyomo model as the text of an LP, MPS or NL file."""

import re
import tempfile
import warnings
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
        if not objective.is_minimizing():
            warnings.warn(
                "This MPS file maximizes, which CBC overlooks and GLPK refuses. Run "
                "`cbc FILE -max -solve`, or write it as .lp, which both read.",
                stacklevel=3,
            )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model.{file_format}")
        writer = WriterFactory(file_format)
        writer(model, str(path), lambda _capability: True, options)
        text = path.read_text(encoding="utf-8")
    if file_format == "lp":  # SCIP refuses a square that is written `x ^ 2`.
        return re.sub(r" (\S+) \^ 2$", r" \1 * \1", text, flags=re.MULTILINE)
    if file_format == "mps":  # GLPK misreads Pyomo's bounds of ±10E20 on a free integer.
        return re.sub(r"^( [LU]I \S+ \S+ -?)10E20$", r"\g<1>1000000000", text, flags=re.MULTILINE)
    return text


def _check_quadratic(model: Any, file_format: str) -> None:
    for part in model.component_data_objects((pyo.Objective, pyo.Constraint), active=True):
        if getattr(part, "body", part.expr).polynomial_degree() not in (0, 1, 2):
            raise InputError(
                f"An {file_format.upper()} file holds linear and quadratic models, and this one "
                "is neither. Write it as .nl."
            )
