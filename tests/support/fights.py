"""Fights with situations, solved slowly from the rows themselves. Nothing here uses evenhand."""

import itertools
from fractions import Fraction

import numpy as np


def row(situation, move, reply, p, taken=0, dealt=0, following="", **more):
    cells = {"situation": situation, "move": move, "opponent_move": reply, "probability": p}
    return cells | {"damage_taken": taken, "damage_dealt": dealt, "next": following} | more


def random_cycles(rng, count):
    """A game of `count` situations, in which nobody is hurt and some outcomes end the round."""
    places, rows = [f"s{k}" for k in range(count)], []
    for place in places:
        for i, j in np.ndindex(*rng.integers(1, 4, 2)):
            for p in ([1], [1], [0.5, 0.5], [0.25, 0.75])[rng.integers(4)]:
                following = rng.choice(places if rng.random() < 0.65 else ["win", "loss"])
                rows.append(row(place, f"r{i}", f"c{j}", p, following=following))
    return rows


def random_fight(rng, heals):
    """Two situations with two moves a side. The second move costs meter, and the first is free."""
    rows = []
    for place, i, j, p in itertools.product("ab", (0, 1), (0, 1), (0.25, 0.75)):
        # Every pair of moves may hurt somebody, so that value iteration converges.
        hurt = rng.permutation([rng.integers(2, 4), 0]) * (p > 0.5 or rng.random() < 0.5)
        more = {"meter": -1 if i else rng.integers(2), "opponent_meter": -1 if j else 1}
        more |= {"heal": rng.integers(4) * (heals and p < 0.5), "opponent_heal": heals * j}
        rows.append(row(place, f"r{i}", f"c{j}", p, *hurt, rng.choice(["a", "b"]), **more))
    return rows


def pig(goal):
    """The dice game. A situation is whose turn it is, and the points that the turn has so far."""
    rows = []
    for own, other in ("ab", "ba"):
        for points in [0, *range(2, goal + 1)]:
            ends = [f"{other}0", *(f"{own}{min(points + die, goal)}" for die in range(2, 7))]
            outcomes = [("roll", 1 / 6, 0, end) for end in ends]
            for move, p, score, end in outcomes + [("hold", 1, points, f"{other}0")] * (points > 0):
                moves, hurt = (move, "wait"), (0, score)
                turn = 1 if own == "a" else -1
                rows.append(row(f"{own}{points}", *moves[::turn], p, *hurt[::turn], end))
    return rows


def two_by_two(game):
    """The value of a game with at most two moves a side."""
    low, high = game.min(axis=1).max(), game.max(axis=0).min()
    if high - low < 1e-13:
        return low
    (a, b), (c, d) = game - low
    return low + (a * d - b * c) / (a + d - b - c)


def iterated_values(rows, hp, cap, rounds=1, carry=False):
    """By `(score, h1, h2, situation, meter)`, for the tables of `random_fight`."""
    amounts = list(itertools.product(range(cap + 1), repeat=2))
    scores = list(np.ndindex(rounds, rounds))[::-1]
    values = {}

    def after(score, h1, h2, meter, one):
        h1 = min(h1 - one["damage_taken"] + one["heal"], hp[0])
        h2 = min(h2 - one["damage_dealt"] + one["opponent_heal"], hp[1])
        meter = min(meter[0] + one["meter"], cap), min(meter[1] + one["opponent_meter"], cap)
        if h1 > 0 and h2 > 0:
            return values.get((score, h1, h2, one["next"], meter), 0.5)
        score = score[0] + (h2 <= 0), score[1] + (h1 <= 0)
        if max(score) == rounds:
            return (1 + np.sign(score[0] - score[1])) / 2
        return values[score, *hp, "a", meter if carry else (0, 0)]

    for score in scores:
        change = 1
        while change > 1e-11:
            change = 0
            for h1, h2, place, meter in itertools.product(
                range(1, hp[0] + 1), range(1, hp[1] + 1), "ab", amounts
            ):
                game = np.zeros((1 + (meter[0] > 0), 1 + (meter[1] > 0)))
                for one in rows:
                    i, j = int(one["move"][1]), int(one["opponent_move"][1])
                    if one["situation"] == place and i <= meter[0] and j <= meter[1]:
                        game[i, j] += one["probability"] * after(score, h1, h2, meter, one)
                state, value = (score, h1, h2, place, meter), two_by_two(game)
                change, values[state] = max(change, abs(value - values.get(state, -1))), value
    return values


def exactly_exploited(rows, mixes, side, draw_value):
    """The row's payoff in each situation of `random_cycles`, if `side` keeps to `mixes`.

    The other side tries every pure policy, and each is valued in fractions.
    """
    keys, places = ("move", "opponent_move"), list(mixes)
    replies = {place: {} for place in places}
    for one in rows:
        steps = replies[one["situation"]].setdefault(one[keys[1 - side]], {})
        chance = Fraction(mixes[one["situation"]][one[keys[side]]]) * Fraction(one["probability"])
        if chance:
            steps[one["next"]] = steps.get(one["next"], 0) + chance
    payoffs = [
        _absorbed(dict(zip(places, policy, strict=True)), Fraction(draw_value))
        for policy in itertools.product(*(replies[place].values() for place in places))
    ]
    return {place: (max if side else min)(one[place] for one in payoffs) for place in places}


def _absorbed(steps, draw_value):
    """Take the situations out of the chain one by one."""
    steps = {place: dict(own) for place, own in steps.items()}
    for place, own in steps.items():
        own.pop(place, None)
        own.update({end: p / sum(own.values()) for end, p in own.items()} or {"draw": 1})
        for other in steps.values():
            if through := other.pop(place, 0):
                other.update({end: other.get(end, 0) + through * p for end, p in own.items()})
    return {at: own.get("win", 0) + draw_value * own.get("draw", 0) for at, own in steps.items()}
