"""The raw chart of some matches."""

from itertools import product

import numpy as np

from evenhand.problems.matches import Matches
from evenhand.problems.messages import AboutObserved
from evenhand.problems.numeric import Floats
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options
from evenhand.reading.reconcile.counts import DEFAULT_PRIOR, from_the_other_side
from evenhand.reading.sizes import check_size, check_spread

_MATCHES_AT_ONCE = 8000  # So that their members stay in the processor's cache.


def raw_chart(matches: Matches, options: Options, notes: list[str]) -> Chart:
    """Duels give counts, as any log does. Teams and records give win rates, which count nothing."""
    names = list(matches.names)
    if matches.is_of_duels:
        check_spread(len(names) ** 2, len(matches.results))
        return _of_duels(matches, options)
    check_size(len(names) ** 2)
    reason = "It has no games between single strategies"
    options.refuse(reason, ["gaps", "min_games", "average", "symmetric"])
    prior = DEFAULT_PRIOR if options.prior is None else options.prior
    if matches.is_of_records:
        won, lost, drawn = matches.records.T
        ours, theirs = won + (drawn + prior) / 2, lost + (drawn + prior) / 2
        won, lost = np.outer(ours, theirs), np.outer(theirs, ours)
    else:
        points = (matches.results[:, k] + matches.results[:, 2] / 2 for k in (0, 1))
        by_first, by_second = (_meetings(matches, own) for own in points)
        won = by_first + by_second.T
        if unmet := int(np.triu(won + won.T == 0, 1).sum()):
            note = f"The raw chart has 50% for {unmet:,} pairs that were never opposed."
            notes.append(AboutObserved(note))
        won, lost = won + prior / 2, won.T + prior / 2
    rates = np.where(won + lost > 0, won / (won + lost), 0.5)
    top = 1.0 if matches.is_of_records else options.out_of or 1.0
    return Chart(names, names, top * rates, out_of=top, matches=matches)


def _meetings(matches: Matches, weights: Floats) -> Floats:
    """Sum the weights of the matches with each strategy on the first side and each on the other."""
    kept, size = np.flatnonzero(weights), len(matches.names) + 1
    sums = np.zeros(size * size)  # The first row and column take the empty slots.
    for start in range(0, len(kept), _MATCHES_AT_ONCE):
        some = kept[start : start + _MATCHES_AT_ONCE]
        sides = matches.members.take(some, axis=0).transpose(1, 2, 0)
        firsts, seconds = np.array(sides, np.intp, order="C")
        own = weights[some]
        for row_starts, second in product(firsts * size + (size + 1), seconds):
            np.add.at(sums, row_starts + second, own)
    return sums.reshape(size, size)[1:, 1:]


def _of_duels(matches: Matches, options: Options) -> Chart:
    names, (first, second) = list(matches.names), matches.members[:, :, 0].T
    cells = first.astype(np.intp) * len(names) + second
    sums = [np.bincount(cells, games, len(names) ** 2) for games in matches.results.T]
    counts = np.stack(sums, axis=1, dtype=float).reshape(len(names), len(names), 3)
    chart = Chart(names, names, counts, out_of=options.out_of, matches=matches)
    rows, cols = ([names[k] for k in np.unique(side)] for side in (first, second))
    sides_differ = (
        set(rows).isdisjoint(cols) if options.symmetric is None else not options.symmetric
    )
    if sides_differ and matches.is_ordered:
        return chart.arranged(rows, cols)
    both = counts + from_the_other_side(counts)
    return Chart(names, names, both, out_of=options.out_of, matches=matches)
