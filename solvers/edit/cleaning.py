"""From a solver's raw changes to ones that pass the certificate."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from evenhand.models.edit.program import EditProgram
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.edit.certificate import certify
from evenhand.solvers.edit.posing import EditJob


def try_to_solve(job: EditJob, program: EditProgram) -> Floats | None:
    """The cleaned changes, or None. Some solvers report an infeasible program by failing."""
    try:
        model, run = job.run(program)
    except SolverError:
        return None
    return cleaned(job, program, model.changes()) if run.has_point else None


def cleaned(job: EditJob, program: EditProgram, raw: Floats) -> Floats | None:
    """Take a solver's noise for no change, and let the changed cells make up for it.

    None if that gives no certified chart close to the solver's own.
    """
    for noise in (1e-6, 1e-9, 0):
        changes = np.where(np.abs(raw) <= noise, 0, raw).clip(program.low, program.high)
        is_free = (
            (changes != 0) & (program.low + noise < changes) & (changes < program.high - noise)
        )
        excess = program.lead + program.S @ changes
        value = program.value
        value = (program.side * excess)[program.is_played].mean() if value is None else value
        excess += program.margin * ~program.is_played - program.side * value
        is_tight = program.is_played | (excess > -noise)
        if np.abs(excess[is_tight]).max() > 1e-12:
            of_value = csr_array(-program.side[:, None] * (program.value is None))
            slopes = hstack([program.S[:, is_free], of_value], format="csr")[is_tight]
            changes[is_free] -= lsqr(slopes, excess[is_tight], atol=1e-14, btol=1e-14)[0][:-1]
        if np.abs(changes - raw).max() <= NEAR and certify(job.problem, job.chart(changes)).holds:
            return changes
    return None
