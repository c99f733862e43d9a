"""The most even of a side's optimal mixes: solve the entropy model, refine, certify."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls
from scipy.special import entr, softmax

from evenhand.models.catalog import declare_entropy
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Route
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import TOLERANCE
from evenhand.solvers.nash.equilibria.shared_solver import Inquiry
from evenhand.solvers.nash.equilibria.support import Face
from evenhand.solvers.nash.solve import NEAR

_OPTIMALITY = 1e-10
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class _Constraints:
    """E·x = 0 and G·x ≥ 0, on a mix x of the strategies that are ever played."""

    E: Floats
    G: Floats

    @classmethod
    def of(cls, face: Face) -> "_Constraints":
        safe = face.safe
        share, known = safe.mix[face.played].sum(), as_mix(safe.mix[face.played])
        others = safe.leads[np.ix_(face.played, ~face.opposed)].T
        # What the known mix has to spare against a column is what a change of it may cost.
        spare = np.maximum(safe.mix @ safe.leads[:, ~face.opposed], 0) / share
        guarantees = others + (spare - others @ known)[:, None]
        guarantees = guarantees[(guarantees < 0).any(axis=1)]
        return cls(
            null_space(np.vstack([face.directions, known])).T,
            guarantees / np.abs(guarantees).max(axis=1, keepdims=True),
        )

    def prove_optimal(self, x: Floats, prices: Floats) -> bool:
        """Feasibility and complementarity, for x = softmax(Eᵀ·μ + Gᵀ·prices) with prices ≥ 0."""
        misses = np.r_[np.abs(self.E @ x), -self.G @ x, prices @ np.abs(self.G @ x)]
        return bool(misses.max() <= _OPTIMALITY)


def most_even(face: Face, solver: str, route: Route, inquiry: Inquiry) -> Floats:
    constraints, size = _Constraints.of(face), int(face.played.sum())
    if not len(face.directions):
        return face.safe.mix
    try:
        model = declare_entropy(constraints.E, constraints.G, route.language)
        inquiry.solve(solver, route, model.native)
        shares = _finished(constraints, as_mix(model.mix()), solver, inquiry)
    except SolverError as error:
        inquiry.excuse(error, instead="newton")
        shares = _refined(constraints, np.full(size, 1 / size), inquiry)
    mix = face.safe.mix.copy()
    mix[face.played] = shares * mix[face.played].sum()
    if not face.safe.admits(mix):
        if inquiry.settings.refine:
            raise _too_fine()
        inquiry.is_certified = False
    return mix


def _finished(constraints: _Constraints, raw: Floats, solver: str, inquiry: Inquiry) -> Floats:
    if np.isfinite(raw).all():
        best = _refined(constraints, raw, inquiry)
        distance = float(np.abs(best - raw).max())
        if not inquiry.settings.refine:
            inquiry.is_certified &= distance <= TOLERANCE
            return raw
        if distance <= NEAR:
            inquiry.note_refinement(f"Newton steps refined the most even mix that {solver} found.")
            return best
    raise SolverError(
        f"{solver} did not find the maximum-entropy equilibrium. Try another solver, or --verbose "
        "(verbose=True) for its log."
    )


def _refined(constraints: _Constraints, x: Floats, inquiry: Inquiry) -> Floats:
    """Newton's method on the dual: minimize Σ exp(θ) over θ = Eᵀ·μ + Gᵀ·prices, prices ≥ 0."""
    lines = np.vstack([constraints.G, constraints.E, -constraints.E]).T
    if not lines.size:
        return np.full(len(x), 1 / len(x))
    theta = np.log(np.maximum(x, 1e-12)) + entr(x).sum()  # At the optimum Σ exp(θ) = exp(entropy).
    best: Floats | None = None
    last_length = np.inf
    for _ in range(_MOST_STEPS):
        inquiry.clock.check()
        weights = np.exp(theta / 2)
        multipliers = nnls(weights[:, None] * lines, weights * (theta - 1), maxiter=100_000)[0]
        step = lines @ multipliers - theta
        x, length = softmax(theta + step), float(np.abs(weights * step).max())
        if constraints.prove_optimal(x, multipliers[: len(constraints.G)]):
            best = x
            # A share on its way to nearly 0 shortens each step only by a factor of √e.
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
