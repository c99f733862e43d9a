"""A Pyomo model as the text of an LP, MPS or NL file."""

import re
import tempfile
import warnings
from io import StringIO
from pathlib import Path
from typing import Any

import pyomo.environ as pyo
from pyomo.opt import WriterFactory

from evenhand.models.translate.names import EntryNames, Namer
from evenhand.problems.errors import InputError

# Pyomo wraps a constraint's label in its sense, and writes a range as two constraints.
_PLACEHOLDER = re.compile(r"(?:c_[elu]_|r_([lu])_)?@(\d+)@_?")
_HALVES = {None: "", "l": "_low", "u": "_high"}


def as_files(model: Any, suffix: str, entries: EntryNames) -> dict[str, str]:
    """Return the model's text by its file's suffix. An NL file has its names in two more."""
    if suffix == ".nl":
        return _as_nl(model, Namer(entries))
    _check_quadratic(model, suffix)
    text = _as_lp_or_mps(model, suffix, Namer(entries))
    if suffix == ".lp":  # SCIP refuses a square that is written `x ^ 2`.
        text = re.sub(r" (\S+) \^ 2$", r" \1 * \1", text, flags=re.MULTILINE)
    else:  # GLPK misreads Pyomo's bounds of ±10E20 on a free integer.
        text = re.sub(r"^( [LU]I \S+ \S+ -?)10E20$", r"\g<1>1000000000", text, flags=re.MULTILINE)
    return {suffix: text}


def _as_nl(model: Any, namer: Namer) -> dict[str, str]:
    stream = StringIO()
    # Presolve would eliminate variables, answers among them.
    written = WriterFactory("nl").write(
        model, stream, linear_presolve=False, scale_model=False, skip_trivial_constraints=False
    )
    cols = [namer.name(variable) for variable in written.variables]
    rows = [namer.name(row) for row in [*written.constraints, *written.objectives]]
    lengths = f" {max(map(len, rows))} {max(map(len, cols))}"
    text = re.sub(r" 0 0(?=\s*# max name lengths)", lengths, stream.getvalue(), count=1)
    return {".nl": text, ".col": "\n".join(cols) + "\n", ".row": "\n".join(rows) + "\n"}


def _as_lp_or_mps(model: Any, suffix: str, namer: Namer) -> str:
    """Let Pyomo write the file with numbered placeholders, and then put the names in."""
    items: list[Any] = []
    names: dict[tuple[str | None, str], str] = {}

    def placeholder(item: Any) -> str:
        items.append(item)
        return f"@{len(items) - 1}@"

    def name(match: re.Match[str]) -> str:
        half, number = match[1], match[2]
        if (half, number) not in names:
            names[half, number] = namer.name(items[int(number)], _HALVES[half])
        return names[half, number]

    options: dict[str, Any] = {"labeler": placeholder}
    if suffix == ".mps":  # OBJSENSE is an extension, which some readers refuse.
        (objective,) = model.component_data_objects(pyo.Objective, active=True)
        options["skip_objective_sense"] = objective.is_minimizing()
        if not objective.is_minimizing():
            warnings.warn(
                "This MPS file maximizes, which CBC overlooks and GLPK refuses. Run "
                "`cbc FILE -max -solve`, or write it as .lp, which both read.",
                stacklevel=4,
            )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model{suffix}")
        WriterFactory(suffix[1:])(model, str(path), lambda _capability: True, options)
        return _PLACEHOLDER.sub(name, path.read_text(encoding="utf-8"))


def _check_quadratic(model: Any, suffix: str) -> None:
    for part in model.component_data_objects((pyo.Objective, pyo.Constraint), active=True):
        if getattr(part, "body", part.expr).polynomial_degree() not in (0, 1, 2):
            raise InputError(
                f"An {suffix[1:].upper()} file holds linear and quadratic models, and this one "
                "is neither. Write it as .nl."
            )
