"""The most even of a side's optimal mixes: solve the entropy model, refine, certify."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls
from scipy.special import entr, softmax

from evenhand.models.nash.catalog import declare_entropy
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.auto import Choice
from evenhand.solvers.backends.base import Backend, try_another
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import RATE_TOLERANCE
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.equilibria.support import Support

_OPTIMALITY = 1e-10
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class _Constraints:
    """E·x = 0 and G·x ≥ 0, on a mix x of the strategies that are ever played."""

    E: Floats
    G: Floats

    @classmethod
    def of(cls, support: Support) -> "_Constraints":
        safe = support.safe
        share, known = safe.mix[support.played].sum(), as_mix(safe.mix[support.played])
        others = safe.leads[np.ix_(support.played, ~support.opposed)].T
        # A new mix may lose against a column only what the known mix has to spare there.
        spare = np.maximum(safe.mix @ safe.leads[:, ~support.opposed], 0) / share
        guarantees = others + (spare - others @ known)[:, None]
        guarantees = guarantees[(guarantees < 0).any(axis=1)]
        return cls(
            null_space(np.vstack([support.directions, known])).T,
            guarantees / np.abs(guarantees).max(axis=1, keepdims=True),
        )

    def prove_optimal(self, x: Floats, prices: Floats) -> bool:
        """Feasibility and complementarity, for x = softmax(Eᵀ·μ + Gᵀ·prices) with prices ≥ 0."""
        misses = np.r_[np.abs(self.E @ x), -self.G @ x, prices @ np.abs(self.G @ x)]
        return bool(misses.max() <= _OPTIMALITY)


def most_even(support: Support, choice: Choice, backend: Backend, shared: SharedSolver) -> Floats:
    constraints, size = _Constraints.of(support), int(support.played.sum())
    if not len(support.directions):
        return support.safe.mix
    try:
        model = declare_entropy(constraints.E, constraints.G, backend.language)
        shared.solve(choice.solver, backend, "entropy", model.native)
        shares = _finished(constraints, as_mix(model.mix()), choice.solver, shared)
        shared.credit(choice.solver)
    except SolverError as error:
        shared.fall_back(choice, error)
        with shared.settings.log.direct("newton"):
            shares = _refined(constraints, np.full(size, 1 / size), shared)
    mix = support.safe.mix.copy()
    mix[support.played] = shares * mix[support.played].sum()
    if not support.safe.admits(mix):
        if shared.settings.refine:
            raise _too_fine()
        shared.is_certified = False
    return mix


def _finished(constraints: _Constraints, raw: Floats, solver: str, shared: SharedSolver) -> Floats:
    if np.isfinite(raw).all():
        # Without refinement, Newton's answer is only the certificate, which is no stage.
        with shared.settings.log.direct("newton") if shared.settings.refine else nullcontext():
            best = _refined(constraints, raw, shared)
        distance = float(np.abs(best - raw).max())
        if not shared.settings.refine:
            shared.is_certified &= distance <= RATE_TOLERANCE
            return raw
        if distance <= NEAR:
            shared.note_refinement(f"Newton steps refined the most even mix that {solver} found.")
            return best
    raise SolverError(f"{solver} did not find the maximum-entropy equilibrium. {try_another()}")


def _refined(constraints: _Constraints, x: Floats, shared: SharedSolver) -> Floats:
    """Newton's method on the dual: minimize Σ exp(θ) over θ = Eᵀ·μ + Gᵀ·prices, prices ≥ 0."""
    lines = np.vstack([constraints.G, constraints.E, -constraints.E]).T
    if not lines.size:
        return np.full(len(x), 1 / len(x))
    theta = np.log(np.maximum(x, 1e-12)) + entr(x).sum()  # At the optimum Σ exp(θ) = exp(entropy).
    best: Floats | None = None
    last_length = np.inf
    for _ in range(_MOST_STEPS):
        shared.clock.check()
        weights = np.exp(theta / 2)
        multipliers = nnls(weights[:, None] * lines, weights * (theta - 1), maxiter=100_000)[0]
        step = lines @ multipliers - theta
        x, length = softmax(theta + step), float(np.abs(weights * step).max())
        if constraints.prove_optimal(x, multipliers[: len(constraints.G)]):
            best = x
            # Go on while steps shrink. A share that tends to 0 shrinks them by only √e.
            if length >= 0.8 * last_length:
                break
        theta, last_length = theta + step / max(step.max(), 1), length
    if best is None:
        raise _too_fine()
    return best


def _too_fine() -> SolverError:
    return SolverError(
        "The maximum-entropy equilibrium can't be certified in floating point. Bring the largest "
        "and the smallest payoffs closer together."
    )
