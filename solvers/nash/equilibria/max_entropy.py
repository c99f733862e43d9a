"""The most even of a side's optimal mixes: solve the entropy model, refine, certify."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls
from scipy.special import entr, softmax

from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.auto import Choice
from evenhand.solvers.backends.base import try_another
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import RATE_TOLERANCE
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.equilibria.support import Support
from evenhand.solvers.solve import Route, with_fallback

_OPTIMALITY = 1e-10
_MOST_STEPS = 200
_LEAST_WIDTH = 1e-9
# Added to the Hessian. A share that tends to 0 has no curvature, and would send a step anywhere.
_DAMPING = 1e-12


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

    def widened(self) -> "_Constraints":
        """Return inequalities that let a mix miss each constraint by a tenth of the usual slack."""
        return _Constraints(self.E[:0], np.vstack([self.G, self.E, -self.E]) + _LEAST_WIDTH)

    def prove_optimal(self, x: Floats, lam: Floats) -> bool:
        """Check feasibility and complementarity, for x = softmax(Eᵀ·μ + Gᵀ·λ) with λ ≥ 0."""
        violations = np.r_[np.abs(self.E @ x), -self.G @ x, lam @ np.abs(self.G @ x)]
        return bool(violations.max() <= _OPTIMALITY)


def most_even(support: Support, choice: Choice, route: Route, shared: SharedSolver) -> Floats:
    """Return the side's optimal mix of maximum entropy."""
    from evenhand.models.nash.entropy_cvxpy import MaxEntropy

    constraints, size = _Constraints.of(support), int(support.played.sum())
    if not len(support.directions):
        return support.safe.mix

    def attempt(name: str) -> Floats:
        if name == route.solver:
            model = MaxEntropy(constraints.E, constraints.G)
            shared.solve(route, model.native)
            return _finished(constraints, as_mix(model.mix()), name, shared)
        with shared.settings.log.direct("newton"):
            return _refined(constraints, np.full(size, 1 / size), shared)

    shares, choice = with_fallback(choice, attempt)
    shared.credit(choice.solver, choice.notes)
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
    """Return the certified optimum, by Newton steps from x."""
    # Rounded cells can leave the set so thin that its multipliers are too large for floating point.
    for tried in (constraints, constraints.widened()):
        best = _by_newton(tried, x, shared)
        if best is not None:
            return best
    raise _too_fine()


def _by_newton(constraints: _Constraints, x: Floats, shared: SharedSolver) -> Floats | None:
    """Run Newton's method on the dual: minimize Σ exp(θ) over θ = Eᵀ·μ + Gᵀ·λ, λ ≥ 0."""
    normals = np.vstack([constraints.G, constraints.E, -constraints.E]).T
    if not normals.size:
        return np.full(len(x), 1 / len(x))
    theta = np.log(np.maximum(x, 1e-12)) + entr(x).sum()  # At the optimum Σ exp(θ) = exp(entropy).
    best: Floats | None = None
    last_length = np.inf
    for _ in range(_MOST_STEPS):
        shared.clock.check()
        weights = np.sqrt(np.exp(theta) + _DAMPING)
        target = weights * theta - np.exp(theta) / weights
        multipliers = nnls(weights[:, None] * normals, target, maxiter=100_000)[0]
        step = normals @ multipliers - theta
        x, length = softmax(theta + step), float(np.abs(weights * step).max())
        if constraints.prove_optimal(x, multipliers[: len(constraints.G)]):
            best = x
            # Go on while steps shrink. A share that tends to 0 shrinks them by only √e.
            if length >= 0.8 * last_length:
                break
        theta, last_length = theta + step / max(step.max(), 1), length
    return best


def _too_fine() -> SolverError:
    return SolverError(
        "The maximum-entropy equilibrium can't be certified in floating point. Bring the largest "
        "and the smallest payoffs closer together."
    )
