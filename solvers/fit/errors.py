"""How uncertain a fit is, by Laplace's approximation.

The whole Hessian is too large to invert. The players' variables are eliminated from it by conjugate
gradients, with the pairs held fixed. A duel's matchups are then eliminated in closed form. The
pairs of a team game are centred, and so hardly covary with the strengths.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from evenhand.problems.fit.regression import Regression
from evenhand.problems.fitted import Estimate, root_of
from evenhand.problems.numeric import Floats
from evenhand.solvers.fit.newton import Newton

_CELLS_AT_ONCE = 4_000_000
_ROWS_AT_ONCE = 4096
_MOST_ITERATIONS = 200
_PROBED_ENTRIES = 50_000  # A small log gets several random probes, and a large one needs only one.
_MOST_PROBES = 8
_NO_INFORMATION = 1e-4  # One even game has 0.25.
_ALLOWANCE = 1.25  # On the variance, since the players' spreads are only estimates.


class Curvature:
    """The objective's Hessian at Newton's present iterate."""

    def __init__(self, newton: Newton) -> None:
        self._problem, self._blocks = newton.problem, newton.problem.blocks
        self._weights, self._information = newton.weights, newton.information
        self._precisions = self._problem.spreads**-2
        self._has_players = self._blocks.skills.stop > self._blocks.skills.start

    def determined(self) -> Floats:
        """Estimate how far the games decide each player's variable, by Hutchinson's random probes.

        Only sums over many variables are accurate.
        """
        roots = np.sqrt(self._precisions[self._blocks.of_players])[:, None]
        count = int(np.clip(_PROBED_ENTRIES // len(self._weights), 1, _MOST_PROBES))
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(roots), count))
        solved = roots * self._solve_for_players(roots * probes, 0.02)
        return np.asarray(1 - (probes * solved).mean(axis=1), float)

    @cached_property
    def effective_weights(self) -> Floats:
        """The entries' weights. A game tells less of its strategies if its skills are uncertain."""
        if not self._has_players:
            return self._weights
        blocks = self._blocks
        variances = 1 / (self._information + self._precisions)
        variances[blocks.sets] = self._problem.spreads[blocks.sets] ** 2
        doubts = self._of_players.power(2) @ variances[blocks.of_players]
        return np.asarray(self._weights / (1 + self._weights * doubts), float)

    @cached_property
    def pair_information(self) -> Floats:
        """The Fisher information about each counter, and then about each synergy."""
        information = self._information
        if self._has_players:
            information = self._problem.information(self.effective_weights)
        pairs = slice(self._blocks.counters.start, None)
        if self._problem.kind != "teams":
            return information[pairs]
        # The strengths explain as much of a pair's column as its two strategies are picked.
        explained = abs(self._problem.means[self._blocks.strengths, pairs]).sum(axis=0)
        return np.asarray(information[pairs] * (1 - explained.clip(0, 1.8) / 2) ** 2, float)

    def of_matchups(self, problem: Regression, theta: Floats, errors: Floats) -> Estimate:
        """Return the posterior of a log of duels, given the errors that skill adds."""
        information = problem.by_pair(self.pair_information)
        variances = problem.by_pair(problem.spreads[self._blocks.counters] ** 2)
        prior = self._prior_of_strengths(problem)
        return Estimate.of_duels(problem.log_odds(theta), information, variances, prior, errors)

    def estimate(self, problem: Regression, theta: Floats) -> Estimate:
        """Return the posterior around `theta`. `problem` may have other priors of the strengths."""
        blocks, size = self._blocks, self._blocks.strengths.stop
        precision = self._if_skill_were_known + self._prior_of_strengths(problem)
        known = np.asarray(np.linalg.inv(precision), float)
        covariance, folded = self.covariance(problem), self._folded(problem)
        centring = np.eye(size) - 1 / size
        whole = folded @ covariance @ folded.T * (_ALLOWANCE if self._has_players else 1)
        errors = root_of(centring @ (whole - known) @ centring)
        if blocks.slopes.stop > blocks.slopes.start and not self._has_players:
            errors = np.c_[errors, self._doubt_of_ratings(covariance, theta, folded)]
        if problem.kind == "duels":
            return self.of_matchups(problem, theta, errors)
        counters = slice(blocks.counters.stop - blocks.counters.start)
        own = 1 / (self.pair_information[counters] + problem.spreads[blocks.counters] ** -2)
        own = problem.by_pair(own)
        return Estimate(problem.log_odds(theta), own, np.ones(own.shape), root_of(known), errors)

    def covariance(self, problem: Regression) -> Floats:
        """Return the covariance of the variables that come before the players'."""
        prior = np.diag(problem.spreads[: len(self._core)] ** -2)
        return np.asarray(np.linalg.inv(self._core + prior), float)

    def lasting_errors(self, problem: Regression) -> Floats:
        """Return a root of the strengths' covariance that no number of such games would remove.

        It lies in the Hessian's null space: between groups that never meet, or along a hero that
        both sides always pick.
        """
        information, axes = np.linalg.eigh(self._core)
        unseen = axes[:, information < max(_NO_INFORMATION, 1e-12 * information.max())]
        prior = unseen.T @ (unseen * problem.spreads[: len(unseen), None] ** -2)
        return np.asarray(self._folded(problem) @ unseen @ root_of(np.linalg.inv(prior)), float)

    def _folded(self, problem: Regression) -> Floats:
        """The strengths from the first variables. Where the sides differ, rows add the edge."""
        folded = np.eye(self._blocks.strengths.stop, len(self._core))
        folded[: problem.height or 0, self._blocks.edge] = 1
        return folded

    def _doubt_of_ratings(self, covariance: Floats, theta: Floats, folded: Floats) -> Floats:
        """Return an error that puts the raw strengths two standard errors from the fitted ones.

        Ratings are noisy, and hold some of a character's strength. So the correction that they make
        may be wrong by as much as its own size.
        """
        slopes = self._blocks.slopes
        undone = covariance[:, slopes] @ np.linalg.solve(covariance[slopes, slopes], theta[slopes])
        return np.asarray(folded @ undone / 2, float)

    def _prior_of_strengths(self, problem: Regression) -> Floats:
        """Return the prior's precision. Where the sides differ, the rows share the edge."""
        covariance, rows = (
            np.diag(problem.spreads[self._blocks.strengths] ** 2),
            problem.height or 0,
        )
        covariance[:rows, :rows] += (problem.spreads[self._blocks.edge] ** 2).sum()
        return np.asarray(np.linalg.inv(covariance), float)

    @cached_property
    def _of_players(self) -> csr_array:
        return self._problem.terms[:, self._blocks.of_players]

    @cached_property
    def _of_core(self) -> csr_array:
        """The design's columns before the players'. A duel's strengths act through its matchups."""
        design, count = self._problem.terms, self._blocks.skills.start
        if self._problem.kind != "duels":
            return design[:, :count]
        is_matchup = np.arange(design.shape[1]) >= self._blocks.counters.start
        through = diags_array(1.0 * is_matchup) @ self._problem.means[:, :count]
        return csr_array(design @ (eye_array(design.shape[1], count) + through))

    @cached_property
    def _if_skill_were_known(self) -> Floats:
        strengths = self._blocks.strengths
        if not self._has_players:
            return self._core[strengths, strengths]
        columns = self._of_core[:, strengths]
        return np.asarray((columns.T @ diags_array(self.effective_weights) @ columns).toarray())

    @cached_property
    def _core(self) -> Floats:
        """What the games tell of the variables before the players': a Schur complement."""
        if self._problem.pair_terms and not self._has_players:
            return self._core_by_terms()
        weighted = diags_array(self._weights) @ self._of_core
        core: Floats = (self._of_core.T @ weighted).toarray()
        if not self._has_players:
            return core
        players = self._blocks.of_players
        means = self._problem.means[players, : len(core)]
        pulls = diags_array(self._precisions[players]) @ means
        core += (means.T @ pulls).toarray()
        cross = (self._of_players.T @ weighted - pulls).tocsc()
        width = _CELLS_AT_ONCE // max(self._of_players.shape) + 1
        for first in range(0, len(core), width):
            some = slice(first, first + width)
            core[:, some] -= cross.T @ self._solve_for_players(cross[:, some].toarray("C"), 1e-4)
        root = root_of((core + core.T) / 2)
        return root @ root

    def _core_by_terms(self) -> Floats:
        """Add up the products of each row's terms, which is faster than a sparse product.

        The rows of a log that has its pairs apart all have the same number of terms.
        """
        terms, size = self._problem.terms, self._blocks.skills.start
        half = np.zeros(size * size)
        rows = [part.reshape(len(self._weights), -1) for part in (terms.indices, terms.data)]
        for first in range(0, len(self._weights), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            variables, coefficients = (np.array(part[some].T, order="C") for part in rows)
            variables = variables.astype(np.intp)
            for k, weighted in enumerate(coefficients * self._weights[some]):
                products = weighted * coefficients[k:]
                products[0] /= 2  # The transpose adds the other half of a square.
                np.add.at(half, (variables[k] * size + variables[k:]).ravel(), products.ravel())
        return half.reshape(size, size) + half.reshape(size, size).T

    def _solve_for_players(self, right: Floats, tolerance: float) -> Floats:
        """Solve with the players' part of the Hessian, by conjugate gradients on every column."""
        design, players = self._of_players, self._blocks.of_players
        precisions = self._precisions[players, None]
        inverse = 1 / (self._information[players, None] + precisions)
        solution, residual = np.zeros(right.shape), right.copy()
        direction = inverse * residual
        sizes = np.einsum("ij,ij->j", residual, direction)
        enough = tolerance**2 * sizes
        for _ in range(_MOST_ITERATIONS):
            if (sizes <= enough).all():
                break
            product = design @ direction
            product *= self._weights[:, None]
            product = design.T @ product + precisions * direction
            steps = sizes / np.einsum("ij,ij->j", direction, product).clip(1e-300)
            solution += steps * direction
            residual -= steps * product
            scaled = inverse * residual
            sizes, last = np.einsum("ij,ij->j", residual, scaled), sizes
            direction = scaled + sizes / last.clip(1e-300) * direction
        return solution
