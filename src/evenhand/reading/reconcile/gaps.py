"""Matchups that the file does not give: refusing them, filling them or doing without them."""

from dataclasses import replace
from itertools import compress

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted, inflected, listing, partial_listing
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options

# A sure win would need an infinite strength.
_HIGHEST_RATE = 0.999


def without_gaps(
    chart: Chart,
    games: Floats | None,
    even: float | None,
    symmetric: bool,
    options: Options,
    notes: list[str],
) -> Chart:
    """The chart without gaps. `games` is how much each cell weighs, if it comes from counts."""
    if chart.known.all():
        return chart
    missing = ~chart.known
    gaps = _describe_gaps(chart, missing, symmetric, options.min_games)
    if options.gaps is None:
        raise InputError(
            f"{gaps}. Fill them in, or choose: {option('gaps', 'even')} treats them as even, "
            f"{option('gaps', 'estimate')} takes them from a Bradley-Terry fit, and "
            f"{option('gaps', 'drop')} keeps only strategies that have all met, in at least "
            f"{option('min_games')} games."
        )
    if options.gaps == "drop":
        return _dropped(chart, missing, games, symmetric, gaps, notes)
    if options.gaps == "even":
        if even is None:
            raise InputError(
                f"{gaps}, and it is unclear which payoff is even. Give {option('out_of')} for win "
                f"rates or {option('cells', 'multipliers')} if a blank means 1, or fill them."
            )
        notes.append(f"{gaps}. Treated them as even, at {even:g}.")
        return replace(chart, cells=np.where(missing, even, chart.cells))
    if chart.out_of is None or (chart.cells < 0).any() or (chart.cells > chart.out_of).any():
        raise InputError(
            f"{gaps}, and a Bradley-Terry fit needs win rates. Give their {option('out_of')}, or "
            f"choose {option('gaps', 'even')} or {option('gaps', 'drop')}."
        )
    notes.append(f"{gaps}. Estimated them from a Bradley-Terry fit to the others.")
    fitted = _bradley_terry(chart.cells / chart.out_of, games, symmetric, notes)
    return replace(chart, cells=np.where(missing, chart.out_of * fitted, chart.cells))


def _describe_gaps(chart: Chart, missing: Mask, symmetric: bool, min_games: float | None) -> str:
    size = len(chart.rows)
    listed = np.triu(missing) if symmetric else missing
    count, total = int(listed.sum()), size * (size - 1) // 2 if symmetric else missing.size
    first = (divmod(int(spot), len(chart.cols)) for spot in np.flatnonzero(listed)[:3])
    pairs = [f"{chart.rows[i]}–{chart.cols[j]}" for i, j in first]
    state = f"{inflected(count, 'is', 'are')} missing"
    if min_games:
        state += f" or {inflected(count, 'has', 'have')} fewer than {min_games:g} games"
    return f"{count} of {total} matchups {state} ({partial_listing(pairs, count)})"


def _dropped(
    chart: Chart, missing: Mask, games: Floats | None, symmetric: bool, gaps: str, notes: list[str]
) -> Chart:
    weights = np.where(missing, 0, 1 if games is None else games)
    height = len(chart.rows)
    if symmetric:
        rows = cols = _without_conflicts(missing, weights.sum(axis=1))
    else:
        blank = np.zeros((height, height), bool), np.zeros((len(chart.cols),) * 2, bool)
        conflicts = np.block([[blank[0], missing], [missing.T, blank[1]]])
        kept = _without_conflicts(conflicts, np.r_[weights.sum(axis=1), weights.sum(axis=0)])
        rows, cols = kept[:height], kept[height:]
    if min(rows.sum(), cols.sum()) < (2 if symmetric else 1):
        raise InputError(
            f"{gaps}, which leaves no game. Lower {option('min_games')}, or try "
            f"{option('gaps', 'even')}."
        )
    lost = list(compress(chart.rows, ~rows))
    if not symmetric:
        lost += compress(chart.cols, ~cols)
    notes.append(
        f"{gaps}. Dropped {counted(len(lost), 'strategy', 'strategies')}: {listing(lost)}."
    )
    return chart.arranged(list(compress(chart.rows, rows)), list(compress(chart.cols, cols)))


def _without_conflicts(conflicts: Mask, games: Floats) -> Mask:
    """Drop the strategy with the most gaps until none is left. The best set is NP-hard to find."""
    kept, gaps = np.ones(len(games), bool), conflicts.sum(axis=1)
    tie_break = games / (games.max() + 1)
    dropped = []
    while gaps[kept].any():
        worst = int(np.where(kept, gaps - tie_break, -np.inf).argmax())
        kept[worst] = False
        gaps -= conflicts[worst]
        dropped.append(worst)
    for strategy in reversed(dropped):  # Its gaps may all be against others that went later.
        kept[strategy] = not conflicts[strategy, kept].any()
    return kept


def _bradley_terry(
    rates: Floats, games: Floats | None, symmetric: bool, notes: list[str]
) -> Floats:
    """The rates σ(s_i − s_j), for the strengths s under which the known rates are likeliest."""
    from scipy.optimize import minimize
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.special import expit

    known = ~np.isnan(rates)
    i, j = np.nonzero(np.triu(known, 1) if symmetric else known)
    if not i.size:
        raise InputError(f"No matchup is left to estimate from. Lower {option('min_games')}.")
    won = rates[i, j]
    won = np.where(np.isin(won, (0, 1)), won.clip(1 - _HIGHEST_RATE, _HIGHEST_RATE), won)
    weights = np.ones(len(i)) if games is None else games[i, j] / games[i, j].mean()
    offset = 0 if symmetric else len(rates)
    j, size = j + offset, offset + rates.shape[1]

    def loss(strengths: Floats) -> tuple[float, Floats]:
        """The negative log likelihood, and its gradient."""
        lead = strengths[i] - strengths[j]
        excess = weights * (expit(lead) - won)
        gradient = np.bincount(i, excess, size) - np.bincount(j, excess, size)
        return float(weights @ (np.logaddexp(0, lead) - won * lead)), gradient.astype(float)

    # The gradient sums to 0 over each connected group, so every group keeps a mean of 0.
    start = np.zeros(size)
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 1e-10})
    if not np.abs(fit.jac).max() <= 1e-6 * len(i):
        raise InputError(
            f"The Bradley-Terry fit did not converge. Raise {option('prior')}, or use "
            f"{option('gaps', 'even')}."
        )
    groups, _ = connected_components(coo_array((weights, (i, j)), (size, size)), directed=False)
    if groups > 1:
        notes.append(f"No matchup links {groups} groups of strategies, which were taken as equals.")
    fitted: Floats = expit(fit.x[: len(rates), None] - fit.x[offset:])
    return fitted
