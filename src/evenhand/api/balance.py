"""The public ways to balance a game: in one call, or through its declared model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenhand.models.catalog import default_objective, formulations
from evenhand.problems.balance.build import pose
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game
from evenhand.problems.handicaps.custom import OneParameter, TwoParameter
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.limits.expressions import Factor
from evenhand.problems.limits.kinds import (
    Elements,
    Limit,
    WholeCosts,
    as_list,
    base_costs,
    rules_of,
)
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.provenance import made_from
from evenhand.problems.weights import Weights
from evenhand.results.balance import BalanceResult, counters_notes, uniqueness_note
from evenhand.solvers.backends.base import Settings
from evenhand.solvers.balance.core.solution import Job
from evenhand.solvers.balance.diagnostics.hard_counters import hard_counters
from evenhand.solvers.balance.diagnostics.uniqueness import is_only_equilibrium
from evenhand.solvers.balance.solve import prepared, solve_balance


def balance(
    game: Game | ArrayLike,
    handicap: str | OneParameter | TwoParameter | Tabulated | None = None,
    *,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    limits: Iterable[Limit] | Limit | None = None,
    objective: str | None = None,
    solver: str = "auto",
    refine: bool = True,
    options: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    verbose: bool = False,
) -> BalanceResult:
    """Find one handicap for each strategy that makes the target mix a Nash equilibrium.

    Args:
        game: A `Game`, or anything that `Game` takes.
        handicap: "multiplicative", "logistic", "additive", "lanchester", "hazard" or your own
            function. The default is chosen from the chart, and named in the notes.
        value: What every strategy should earn. The default is a symmetric game's even value, and
            any other game's mean payoff under the target weights.
        row_weights, col_weights: The target mix, in order or by name, at any scale. The default
            is even. A weight of 0 puts a strategy at the edge of being played.
        exponent: The exponent of Lanchester's law. The default is 2.
        symmetric: Whether both sides share one handicap a strategy. The default is to share
            where the chart and the targets allow it.
        limits: What the handicaps may be, such as `[Bounds(-0.5, 0.5), Lock("Ryu")]`.
        objective: What to minimize where the limits forbid exact balance, and so which model to
            declare: "potential", "least-squares" or "worst-case".
        solver: Any of `list_solvers()`, or "auto". A named solver is never swapped for another.
        refine: Take the solver's answer to full precision by Newton steps. Without this it is
            returned as it is, with the status "inaccurate" if it fails the certificate.
        options: Handed to the named solver as they are.
        time_limit: The seconds that the solver may take. With integer limits the default is 5.
        verbose: Let the solver print its log.

    Raises:
        InputError: An argument or a cell is wrong.
        NoSolutionError: No handicaps can balance the game, or the limits contradict each other.
        SolverError: The solver is missing, unsuited or failed.
    """
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    listed = as_list(limits)
    rules = _rules(listed, game, handicap, value, row_weights, col_weights, exponent, symmetric)
    return made_from(solved_result(Job(rules, objective, settings), listed), game, listed)


def balance_model(
    game: Game | ArrayLike,
    handicap: str | OneParameter | TwoParameter | None = None,
    *,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    limits: Iterable[Limit] | Limit | None = None,
    objective: str | None = None,
) -> "BalanceModel":
    """Declare the model that `balance` would solve. The arguments are those of `balance`."""
    listed = as_list(limits)
    rules = _rules(listed, game, handicap, value, row_weights, col_weights, exponent, symmetric)
    return BalanceModel(rules, listed, objective)


class BalanceModel:
    """A declared model that is not yet solved. Get one from `balance_model`."""

    def __init__(self, rules: Rules, limits: list[Limit], objective: str | None) -> None:
        if isinstance(rules.knobs.problem.function, Tabulated):
            raise InputError("Tables have no continuous model. Give balance() limits of your own.")
        self._rules, self._limits, self._problem = rules, list(limits), rules.knobs.problem
        name = objective or default_objective(rules)
        self._formulation = formulations(self._problem.function, name)[0]
        with np.errstate(all="ignore"):
            self._declared = self._formulation.declare(self._problem)
        self._declared.limit(rules, is_limited=bool(rules))

    def __repr__(self) -> str:
        return (
            f"<BalanceModel: {self._problem.function.name} handicaps, {self.objective} objective, "
            f"in {self.modeler}>"
        )

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, with all that has been added."""
        return self._declared.native

    @property
    def modeler(self) -> str:
        """The model's language: "cvxpy" or "pyomo"."""
        return self._formulation.language

    @property
    def objective(self) -> str:
        return self._formulation.objective

    def handicap(self, name: str, side: str | None = None) -> Any:
        """A strategy's handicap, in its own units, for use in constraints.

        This is a native expression, unless the handicaps are ratios. Those can be multiplied,
        divided and compared, and `.log` is the native expression of their logarithm.

        Args:
            name: The strategy, or the element.
            side: "row" or "col". Needed where the sides have separate handicaps of one name.
        """
        level = self._declared.knob(self._rules.knobs.find_one(name, side))
        function = self._problem.function
        return Factor(level) if function.ratio else function.unit * level

    def add(self, *constraints: Any) -> None:
        """Add constraints in the model's own language, or limits."""
        for constraint in constraints:
            if isinstance(constraint, list | tuple):
                self.add(*constraint)
            elif isinstance(constraint, Elements):
                raise InputError("Elements change the variables. Give them to balance_model().")
            elif isinstance(constraint, Limit):
                with np.errstate(all="ignore"):
                    self._rules = rules_of(self._problem, [*self._limits, constraint])
                self._limits.append(constraint)
                self._declared.limit(self._rules, is_limited=True)
            else:
                self._declared.add(constraint)

    def solve(
        self,
        solver: str = "auto",
        *,
        refine: bool = True,
        options: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> BalanceResult:
        """Solve and certify, as `balance` does.

        The status is "closest" if the limits or added constraints forbid exact balance.
        """
        settings = Settings.checked(solver, options, time_limit, verbose, refine)
        return solved_result(
            Job(self._rules, self.objective, settings, self._declared), self._limits
        )


@np.errstate(all="ignore")
def _rules(limits: list[Limit], game: Game | ArrayLike, *targets: Any) -> Rules:
    return prepared(pose(as_game(game), *targets), limits)


@np.errstate(all="ignore")
def solved_result(job: Job, limits: list[Limit]) -> BalanceResult:
    problem, answer = job.problem, solve_balance(job)
    certificate = answer.certificate
    row_before, col_before = problem.before
    row_after, col_after = (problem.value + leads for leads in certificate.leads)
    knobs = job.rules.knobs
    turned = answer.handicaps if answer.knobs is None else answer.knobs
    advantages = problem.advantages(*certificate.leads)
    missing = np.flatnonzero(np.abs(advantages) > 100 * certificate.tolerance)
    labels = Knobs.of_strategies(problem).labels if missing.size else ()
    off = [(labels[slot], float(advantages[slot])) for slot in missing]
    bases = [base_costs(limit, knobs) for limit in limits if isinstance(limit, WholeCosts)]
    read = [note for limit in limits if isinstance(limit, Elements) for note in limit.notes]
    is_balanced = answer.status == "balanced"
    unique = is_only_equilibrium(problem, certificate) if is_balanced else None
    counters = hard_counters(problem, certificate.payoffs, is_balanced)
    findings = [uniqueness_note(unique)] * is_balanced + counters_notes(counters)
    return BalanceResult(
        status=answer.status,
        handicap=problem.function.name,
        symmetric=problem.symmetric,
        rows=problem.game.rows,
        cols=problem.game.cols,
        row_handicaps=answer.handicaps[problem.row_slots],
        col_handicaps=answer.handicaps[problem.col_slots],
        unchanged=problem.function.unchanged,
        payoffs=certificate.payoffs,
        value=problem.value,
        residual=certificate.residual,
        tolerance=certificate.tolerance,
        row_weights=problem.row_weights,
        col_weights=problem.col_weights,
        row_before=row_before,
        col_before=col_before,
        row_after=row_after,
        col_after=col_after,
        rms=float(
            np.sqrt(problem.weights @ (advantages / problem.scale) ** 2 / problem.weights.sum())
        )
        * problem.scale,
        optimal=is_balanced or answer.is_best,
        binding=answer.binding,
        too_strong={name: by for name, by in sorted(off, key=lambda one: -one[1]) if by > 0},
        too_weak={name: -by for name, by in sorted(off, key=lambda one: one[1]) if by < 0},
        elements=None
        if knobs.counts is None
        else dict(zip(knobs.labels, turned.tolist(), strict=True)),
        costs=dict(zip(knobs.labels, map(round, (bases[0] * turned).tolist()), strict=True))
        if bases
        else None,
        unique=unique,
        hard_counters=counters,
        solver=answer.solver,
        objective=answer.objective,
        refined=answer.refined,
        sinkhorn_difference=answer.sinkhorn_difference,
        notes=(*problem.notes, *read, *findings, *answer.notes),
        _game=problem.game,
        _payoffs_before=problem.game.payoffs
        if problem.function.keeps_chart
        else problem.payoffs(problem.unchanged),
        _bounds=problem.function.to_handicaps(np.array(job.rules.box)),
    )
