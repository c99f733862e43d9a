"""From a solver's raw changes to ones that pass the certificate."""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, kron, vstack
from scipy.sparse.linalg import lsqr

from evenhand.models.edit.program import EditProgram
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.edit.running import EditDeclaration, EditSolver

_NOISE_LEVELS = (1e-6, 1e-9, 0)  # Changes this small are tried as none, the boldest first.
_EXACT = 1e-12


def try_to_solve(solver: EditSolver, model: EditDeclaration) -> Floats | None:
    """Return the model's cleaned changes, or None. Some solvers report infeasibility by failing."""
    try:
        run = solver.run(model)
    except SolverError:
        return None
    return cleaned(solver, model.program, model.changes()) if run.has_point else None


def cleaned(solver: EditSolver, program: EditProgram, raw: Floats) -> Floats | None:
    """Round tiny changes to 0, and restore the active constraints by least squares on the others.

    Return None if that gives no valid chart close to the solver's own.
    """
    least, most = program.low - program.A, program.high - program.A
    for noise in _NOISE_LEVELS:
        changes = program.paired(np.where(np.abs(raw) <= noise, 0, raw).clip(least, most))
        is_inside = (changes != 0) & (least + noise < changes) & (changes < most - noise)
        edited = program.A + changes
        value = program.value_of(edited) if program.value is None else program.value
        excess = program.excess(edited, value) + program.margin * ~program.is_played
        is_active = program.is_played | (excess > -noise)
        if np.abs(excess[is_active]).max() > _EXACT:
            changes = changes - _correction(program, is_inside, is_active, excess)
        if np.abs(changes - raw).max() <= NEAR and solver.is_valid(changes):
            return changes
    return None


def _correction(program: EditProgram, is_inside: Mask, is_active: Mask, excess: Floats) -> Floats:
    """Return the least change of these cells that accounts for the active strategies' excess."""
    (n, m), x, y = program.A.shape, csr_array(program.x[None]), csr_array(program.y[None])
    spread = program.spread(np.flatnonzero(is_inside & program.is_leading))
    by_cells = vstack([kron(eye_array(n), y), -kron(x, eye_array(m))]) @ spread
    by_value = np.repeat([-1.0, 1.0], (n, m)) if program.value is None else np.zeros(n + m)
    slopes = hstack([by_cells, csr_array(by_value[:, None])], format="csr")[is_active]
    step = lsqr(slopes, excess[is_active], atol=1e-14, btol=1e-14)[0]
    return np.reshape(spread @ step[:-1], (n, m))
