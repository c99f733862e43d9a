"""The outcomes of a move table, gathered by situation and checked as a whole."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.problems.duel.outcomes import ENDINGS, ONLY_SITUATION, Outcome
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, suggestion
from evenhand.problems.numeric import Floats, Ints, read_only

MOST_MODES = 20_000
_MOST_PAIRS = 1_000_000  # Up to here, an error lists the pairs that have no row.
_MOST_CHANCES = 100_000_000
_SUM_TOLERANCE = 1e-6
_Totals = Mapping[tuple[str, str, str], float]  # By situation and pair of moves.


@dataclass(frozen=True, eq=False)
class Situation:
    """What can happen in one situation. Outcomes that do the same are one *effect*."""

    name: str
    where: str  # Its first row.
    row_moves: tuple[str, ...]
    col_moves: tuple[str, ...]
    probabilities: Floats  # [row move, column move, effect]
    damages: Ints  # [effect, side], less any healing.
    next: Ints  # [effect], as a place among the situations and then the endings.
    changes: Ints  # [effect, resource, side], with the drains.
    costs: tuple[Ints, Ints]  # By side, [move, resource]: the most that any outcome spends.

    def moves(self, side: int) -> tuple[str, ...]:
        return (self.row_moves, self.col_moves)[side]


def with_probabilities(
    outcomes: Sequence[Outcome], is_log: bool
) -> tuple[list[Outcome], list[str]]:
    """Check the table, and scale each pair's weights to sum to 1. Returns notes too."""
    if not outcomes:
        raise InputError("The table has no outcomes. Give at least one row.")
    totals: dict[tuple[str, str, str], float] = defaultdict(float)
    for row in outcomes:
        totals[row.pair] += row.weight
    _check_size(outcomes)
    _check_next(outcomes)
    _check_pairs(outcomes, totals, is_log)
    notes = _log_notes(totals) if is_log else _check_sums(outcomes, totals)
    return [row._replace(weight=row.weight / totals[row.pair]) for row in outcomes], notes


def situations_of(outcomes: Sequence[Outcome]) -> tuple[Situation, ...]:
    gathered = _by_situation(outcomes)
    places = {name: place for place, name in enumerate([*gathered, *ENDINGS])}
    return tuple(_situation(rows, places) for rows in gathered.values())


def in_situation(name: str) -> str:
    return "" if name == ONLY_SITUATION else f" in {name}"


def _effect(row: Outcome) -> tuple[int, int, str, tuple[int, ...]]:
    return row.taken - row.heals[0], row.dealt - row.heals[1], row.next, row.net_changes


def _situation(outcomes: Sequence[Outcome], places: Mapping[str, int]) -> Situation:
    def effect(row: Outcome) -> tuple[int, ...]:
        taken, dealt, following, changes = _effect(row)
        return taken, dealt, places[following], *changes

    rows = {move: i for i, move in enumerate(dict.fromkeys(row.move for row in outcomes))}
    cols = {move: j for j, move in enumerate(dict.fromkeys(row.opponent_move for row in outcomes))}
    possible = [row for row in outcomes if row.weight > 0]
    index = {one: k for k, one in enumerate(sorted(set(map(effect, possible))))}
    chances = np.zeros((len(rows), len(cols), len(index)))
    for row in possible:
        chances[rows[row.move], cols[row.opponent_move], index[effect(row)]] += row.weight
    effects = np.array(list(index), np.int64)
    effects.flags.writeable = False
    return Situation(
        outcomes[0].situation,
        outcomes[0].where,
        tuple(rows),
        tuple(cols),
        read_only(chances),
        effects[:, :2],
        effects[:, 2],
        effects[:, 3:].reshape(len(effects), -1, 2),
        (_costs(possible, rows, side=0), _costs(possible, cols, side=1)),
    )


def _costs(outcomes: Sequence[Outcome], moves: Mapping[str, int], side: int) -> Ints:
    costs = np.zeros((len(moves), len(outcomes[0].changes)), np.int64)
    for row in outcomes:
        move = moves[row.opponent_move if side else row.move]
        for resource, change in enumerate(row.changes):
            costs[move, resource] = max(costs[move, resource], -change[side])
    return costs


def _by_situation(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    gathered = defaultdict(list)
    for row in outcomes:
        gathered[row.situation].append(row)
    return gathered


def _in_words(situation: str, move: str, opponent_move: str) -> str:
    return f"{move} against {opponent_move}{in_situation(situation)}"


def _check_size(outcomes: Sequence[Outcome]) -> None:
    """Count the situations, the pairs of moves and their chances, before any are listed."""
    gathered = _by_situation(outcomes)
    if len(gathered) > MOST_MODES:
        raise InputError(
            f"The table has {len(gathered):,} situations, and the limit is {MOST_MODES:,}. Merge "
            "those that play alike."
        )
    pairs = chances = 0
    for rows in gathered.values():
        own = len({row.move for row in rows}) * len({row.opponent_move for row in rows})
        pairs += own
        chances += own * len({_effect(row) for row in rows if row.weight > 0})
    if pairs > max(_MOST_PAIRS, len(outcomes)):
        raise InputError(
            f"The moves make {pairs:,} pairs, and only {len(outcomes):,} rows give their outcomes. "
            "Check that the columns move and opponent_move name moves, or keep fewer."
        )
    if chances > _MOST_CHANCES:
        raise InputError(
            f"The pairs of moves times their different outcomes make {chances:,} chances, and the "
            f"limit is {_MOST_CHANCES:,}. Keep fewer moves, or round the damages."
        )


def _check_next(outcomes: Sequence[Outcome]) -> None:
    known = dict.fromkeys([*(row.situation for row in outcomes), *ENDINGS])
    advice = " Add its rows, leave it blank to stay, or end the round with win, loss or draw."
    for row in outcomes:
        if row.next not in known:
            hint = suggestion(row.next, known) or advice
            raise InputError(f"{row.label}: next is {row.next!r}, which is not a situation.{hint}")


def _check_pairs(outcomes: Sequence[Outcome], totals: _Totals, is_log: bool) -> None:
    for name, rows in _by_situation(outcomes).items():
        moves: dict[str, str] = {}
        replies: dict[str, str] = {}
        for row in rows:
            moves.setdefault(row.move, row.where.lower())
            replies.setdefault(row.opponent_move, row.where.lower())
        seen = {row.pair[1:] for row in rows if totals[row.pair] or not is_log}
        if missing := [(a, b) for a in moves for b in replies if (a, b) not in seen]:
            pairs = listing((f"{a} against {b}" for a, b in missing), 50) + in_situation(name)
            if is_log:
                raise InputError(
                    f"The log never shows {pairs}. Record those exchanges, or add a row with your "
                    "own estimate for each."
                )
            move, reply = missing[0]
            raise InputError(
                f"The table has no outcome for {pairs}. Add a row for each, or check the spelling "
                f"of the moves: {moves[move]} brings in {move}, and {replies[reply]} the "
                f"opponent's {reply}."
            )


def _check_sums(outcomes: Sequence[Outcome], totals: _Totals) -> list[str]:
    misses = {pair: abs(total - 1) for pair, total in totals.items()}
    if wrong := [pair for pair, miss in misses.items() if miss > _SUM_TOLERANCE * 1.001]:
        sums = (f"{_in_words(*pair)} sum to {totals[pair]:.9g}" for pair in wrong)
        first = next(row.where.lower() for row in outcomes if row.pair == wrong[0])
        raise InputError(
            f"The probabilities of {listing(sums)}. Make each pair's sum to 1, starting at "
            f"{first}; fractions such as 1/3 are allowed."
        )
    if max(misses.values()) > 1e-12:
        return ["Probabilities that missed a sum of 1 by rounding were scaled to it."]
    return []


def _log_notes(totals: _Totals) -> list[str]:
    rarest = min(totals, key=totals.__getitem__)
    return [
        f"Estimated the probabilities from a log of {sum(totals.values()):,.0f} exchanges. The "
        f"least seen pair is {_in_words(*rarest)}, with {totals[rarest]:,.0f}."
    ]
