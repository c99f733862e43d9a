"""The raw chart of some matches."""

from itertools import product

import numpy as np

from evenhand.problems.matches import Matches
from evenhand.problems.messages import AboutObserved
from evenhand.problems.numeric import Floats
from evenhand.reading.layout.chart import Chart
from evenhand.reading.long import tally
from evenhand.reading.options import Options
from evenhand.reading.reconcile.counts import DEFAULT_PRIOR
from evenhand.reading.sizes import check_size

_MATCHES_AT_ONCE = 8000  # So that their members stay in the processor's cache.


def raw_chart(matches: Matches, options: Options, notes: list[str]) -> Chart:
    """Duels give counts, as any log does. Teams and records give win rates, which count nothing."""
    names = list(matches.names)
    if matches.is_of_duels:
        return tally.of_matches(matches, options, notes)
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
    top = options.out_of or 1.0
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
