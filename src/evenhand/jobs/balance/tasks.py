"""Balancing's tasks in a study."""

from evenhand.jobs.balance.trial import PLANTING, Balancing
from evenhand.problems.balance.band import checked_play_range
from evenhand.problems.examples.made_up import KnownGame
from evenhand.trials.runs import Trial
from evenhand.trials.spec import Argument, TaskSpec
from evenhand.trials.task import Task


def _balancing(trial: Trial) -> type[Task]:
    from evenhand.jobs.balance.trial_limited import (
        BalancingWithin,
        IntegerBalancing,
        LimitedBalancing,
    )

    if "within" in trial.arguments:
        return BalancingWithin
    if trial.is_integer:
        return IntegerBalancing
    return LimitedBalancing if trial.limits else Balancing


def _banding(_: Trial) -> type[Task]:
    from evenhand.jobs.balance.trial_band import Banding

    return Banding


def _patching(_: Trial) -> type[Task]:
    from evenhand.jobs.balance.trial_patch import Patching

    return Patching


TASKS = (
    TaskSpec(
        name="balance",
        task_class=_balancing,
        choices=("handicaps", "objectives", "limits", "start"),
        arguments={"within": Argument(ranks_apart=True)},
        label="",  # The handicap function's name says enough.
        certified="balanced",
        planting=PLANTING,
    ),
    TaskSpec(
        name="band",
        task_class=_banding,
        choices=("modelers", "handicaps", "limits", "start"),
        arguments={
            "play_range": Argument(
                lambda given: list(checked_play_range(given)),
                label=lambda ends: f"{ends[0]:g} to {ends[1]:g}",
                help="The band of play rates. Default: half to twice an even rate.",
            )
        },
        certified="balanced",
    ),
    TaskSpec(name="patch", task_class=_patching, source=KnownGame, choices=(), certified="scored"),
)
