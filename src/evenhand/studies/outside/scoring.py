"""An outside answer against the certificate that a study's own solvers face."""

from itertools import product

import numpy as np

from evenhand.jobs.balance.trial import score_balance
from evenhand.jobs.nash.trial import score_nash
from evenhand.problems.examples.planted import planted_balance
from evenhand.problems.numeric import Floats
from evenhand.solvers.nash.certificate import as_mix
from evenhand.studies.outside.problems import PlantedProblem
from evenhand.trials.task import Score


def score(problem: PlantedProblem, rows: Floats, cols: Floats, accuracy: float) -> Score:
    planted = [problem.planted_rows, problem.planted_cols]
    if problem.task == "nash":
        return score_nash(problem.chart, planted, (rows, cols), accuracy)
    if problem.task == "duel":
        values, gap = _played_out(problem, rows, cols)
        distance = float(np.abs(values - _played_out(problem, *planted)[0]).max())
        return Score(gap <= accuracy, gap, distance, "planted")
    balance = planted_balance(
        problem.chart,
        str(problem.handicap),
        problem.value,
        problem.row_weights,
        problem.col_weights,
    )
    levels = balance.function.to_levels(np.concatenate([rows, cols]))
    return score_balance(balance, np.concatenate(planted), levels, accuracy)


def _played_out(problem: PlantedProblem, rows: Floats, cols: Floats) -> tuple[Floats, float]:
    """The row fighter's chances under these mixes, by hit points, and any state's largest gap."""
    assert problem.hp
    hp, hits = problem.hp, problem.chart
    rows, cols = (np.broadcast_to(mixes, (*hp, mixes.shape[-1])) for mixes in (rows, cols))
    values, gaps = np.zeros((hp[0] + 1, hp[1] + 1)), np.zeros(hp)
    values[1:, 0] = 1
    for i, j in product(*map(range, hp)):
        x, y = as_mix(rows[i, j]), as_mix(cols[i, j])
        stage = hits * values[i + 1, j] + (1 - hits) * values[i, j + 1]
        values[i + 1, j + 1], gaps[i, j] = x @ stage @ y, (stage @ y).max() - (x @ stage).min()
    return values, float(gaps.max(initial=0))
