"""A solved duel, played out at random."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.results.base import Result
from evenhand.results.tables import Table
from evenhand.solvers.duel import simulation
from evenhand.solvers.duel.rounds import FightSolution


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulationResult(Result):
    """How random fights ended, as `DuelResult.simulate` returns it.

    Attributes:
        fights, seed: How many were played, and from which seed.
        value: The row fighter's `win + draw_value × draw`.
        win, draw, loss: The shares of the fights that ended each way for the row fighter.
        interval: Wilson's interval for the value, as `(low, high)`.
        confidence: The interval's confidence, which is 0.95.
        format, solver, notes: The JSON format's version, who solved the duel, and whether any
            fights were called off.
    """

    fights: int
    seed: int
    value: float
    win: float
    draw: float
    loss: float
    interval: tuple[float, float]
    confidence: float

    def _parts(self) -> list[str | Table]:
        return [
            f"{self.fights:,} simulated fights (seed {self.seed}) give the value {self.value:.4f}, "
            f"with a {self.confidence:.0%} interval from {self.interval[0]:.4f} to "
            f"{self.interval[1]:.4f}."
        ]

    def _records(self) -> dict[str, Any]:
        return {"outcome": ["win", "draw", "loss"], "share": [self.win, self.draw, self.loss]}


def simulated(solution: FightSolution, fights: int, seed: int, by: Result) -> SimulationResult:
    counts, called_off = simulation.play_out(solution, fights, np.random.default_rng(seed))
    win, draw, loss = (counts / fights).tolist()
    draw_value, open_share = solution.fight.draw_value, called_off / fights
    value = win + draw_value * draw
    note = (
        f"Called off {called_off:,} of the fights as draws, since they went round in circles. The "
        "interval covers any way in which they might have ended."
    )
    return SimulationResult(
        fights=fights,
        seed=seed,
        value=value,
        win=win,
        draw=draw,
        loss=loss,
        interval=(
            simulation.wilson_interval(max(value - draw_value * open_share, 0), fights)[0],
            simulation.wilson_interval(min(value + (1 - draw_value) * open_share, 1), fights)[1],
        ),
        confidence=simulation.CONFIDENCE,
        solver=by.solver,
        notes=(note,) if called_off else (),
        stages=by.stages,
    )
