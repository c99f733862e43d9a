"""What one run shows about another."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.solvers.balance.discrete.solver_alone import agree
from evenhand.studies.summaries import grouped, instance
from evenhand.trials.runs import Run


def cross_checked(runs: Sequence[Run]) -> tuple[Run, ...]:
    """Mark as inaccurate each run whose bound is refuted by a better answer to its problem."""
    valid = (run for run in runs if run.objective_value is not None and run.status != "inaccurate")
    answered = grouped(valid, instance)

    def checked(run: Run) -> Run:
        if run.bound is None or instance(run) not in answered:
            return run
        best = min(answered[instance(run)], key=lambda other: other.objective_value or 0.0)
        least = best.objective_value or 0.0
        if run.bound <= least or agree(run.bound, least):
            return run
        reason = f"Its bound is wrong: {best.solver} found an answer below it."
        return replace(run, status="inaccurate", reason=reason)

    return tuple(map(checked, runs))
