"""A balancing problem that is ready for a solver."""

from dataclasses import dataclass, replace
from functools import cached_property

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.catalog import Formulation, formulations
from evenhand.models.base import LANGUAGES, Language
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE
from evenhand.solvers.balance.core.objectives import BY_NAME, Objective

OWN_OBJECTIVE = "custom"  # What results call a user's own.
RESTART = 0.5  # A restart's `head_start`. At 0 it could lie on a kink, as Lanchester's ties do.


@dataclass(frozen=True, eq=False)
class PosedProblem:
    """A balancing problem with all its constraints. `pose` returns it for the later stages.

    Attributes:
        feasible: Every constraint that the certificate checks.
        objective_name: None only without limits, where all objectives have one optimum.
        model: One that the user has declared already, with this objective.
        languages: Those in which a model may be declared. There is one if the user named it.
        names_objective: Whether the user chose the objective.
        added: Those constraints of `feasible` that the user added to that model.
        has_opaque_constraints: Whether the user added others, which only the model can read.
        is_restart: Whether our first guess left the solver nothing to do, so that it now starts
            from further away.
        accuracy: What the certificate asks of an answer within limits. Only studies change it.
    """

    feasible: BalanceLimits
    objective_name: str | None
    settings: Settings
    model: DeclaredBalance | None = None
    languages: tuple[Language, ...] = LANGUAGES
    names_objective: bool = False
    is_limited: bool = False
    added: tuple[LinearConstraint, ...] = ()
    has_opaque_constraints: bool = False
    notes: tuple[str, ...] = ()
    is_restart: bool = False
    accuracy: float = RESIDUAL_TOLERANCE

    @property
    def problem(self) -> BalanceProblem:
        return self.feasible.knobs.problem

    @cached_property
    def solved_problem(self) -> BalanceProblem:
        """What a solver is given. Without limits, strategies of weight 0 are placed afterwards."""
        problem = self.problem if self.is_limited else self.problem.played
        return replace(problem, head_start=RESTART) if self.is_restart else problem

    @property
    def asks_for_model(self) -> bool:
        """Whether the user named a modeler, or an objective that can only mean its model.

        Without limits all objectives have one optimum.
        """
        return len(self.languages) == 1 or (self.names_objective and not self.is_limited)

    @property
    def has_own_objective(self) -> bool:
        return self.model is not None and self.model.has_own_objective

    @property
    def needs_model(self) -> bool:
        """Whether the user has stated something that only their model can read."""
        return self.has_opaque_constraints or self.has_own_objective

    @cached_property
    def formulations(self) -> list[Formulation]:
        """The models that may be declared, best first. The user's own is the first of these."""
        function, model = self.problem.function, self.model
        if model and self.needs_model:
            (own,) = formulations(function, self.objective_name, [model.language])
            name = OWN_OBJECTIVE if self.has_own_objective else own.objective
            return [replace(own, name=name, kind=model.kind())]
        return formulations(function, self.objective_name, self.languages)

    @cached_property
    def objective(self) -> Objective:
        assert self.objective_name
        return BY_NAME[self.objective_name](self.feasible.knobs)
