"""Expected values that owe nothing to the code under test."""

import itertools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

DATA = Path(__file__).parent.parent / "data"
PUBLISHED = json.loads((DATA / "published.json").read_text())
HARD_CASES = {case["name"]: case for case in json.loads((DATA / "hard_cases.json").read_text())}
HANDICAPS = ["multiplicative", "logistic", "additive", "lanchester", "hazard"]


def floats(item):
    """Numbers from nested lists of fractions in text."""
    if isinstance(item, list):
        return np.array([floats(part) for part in item])
    return np.nan if item is None else float(Fraction(item))


def payoffs(handicap, a, r, c, out_of=1, k=2):
    """The handicap functions as the paper defines them."""
    a, r, c = np.asarray(a, float), np.asarray(r)[:, None], np.asarray(c)[None, :]
    if handicap == "multiplicative":
        return a * c / r
    if handicap == "logistic":
        return out_of * expit(c - r + logit(a / out_of))
    if handicap == "additive":
        return a + c - r
    with np.errstate(all="ignore"):
        if handicap == "hazard":
            return np.where(a > 1, c - r / a, c * a - r)
        s = a * (c / r) ** k
        return np.where(s >= 1, (1 - 1 / s) ** (1 / k), -((1 - s) ** (1 / k)))


def residual(game, result, **shape):
    """The largest miss, from the handicaps alone."""
    a = getattr(game, "payoffs", game)
    f = payoffs(result.handicap, a, result.row_handicaps, result.col_handicaps, **shape)
    earned = np.concatenate([f @ result.col_weights, result.row_weights @ f])
    return np.abs(earned - result.value).max()


def random_chart(rng, handicap, shape, symmetric=False):
    z = rng.normal(size=shape)
    z = z - z.T if symmetric else z
    return {"logistic": expit(z), "additive": z}.get(handicap, np.exp(z))


def exact_bounds(a, x, y):
    """What the mix x secures and the mix y concedes, in exact arithmetic."""
    a, x, y = (np.vectorize(Fraction, otypes=[object])(part) for part in (a, x, y))
    return min(x @ a) / sum(x), max(a @ y) / sum(y)


def can_balance(low, high, wr, wc, value):
    """Try every group of rows and columns, on whole numbers."""
    height, width = low.shape
    w = np.outer(wr, wc)
    for picks in itertools.product([False, True], repeat=height + width):
        rows, cols = np.array(picks[:height])[:, None], np.array(picks[height:])
        least = (w * (low - value))[rows & ~cols].sum() + (w * (value - high))[~rows & cols].sum()
        if least > 0 or (least == 0 and (low < high)[rows != cols].any()):
            return False
    return True


def random_moves(rng, height, width, stall=0.0):
    """Rows of a move table, with trades, and a share of outcomes that hurt nobody."""
    rows = []
    for i, j in itertools.product(range(height), range(width)):
        weights = rng.integers(1, 5, rng.integers(1, 3))
        for weight in weights:
            hurt = (
                (0, 0)
                if rng.random() < stall
                else [(1, 0), (0, 1), (1, 1)][rng.choice([0, 0, 1, 1, 2])]
            )
            rows.append((f"r{i}", f"c{j}", weight / weights.sum(), *(hurt * rng.integers(1, 4, 2))))
    return rows


def best_reply_values(rows, hp, draw_value, strategy, side):
    """The value of every state if one side follows `strategy` and the other does its best."""
    moves = [list(dict.fromkeys(row[k] for row in rows)) for k in (0, 1)]
    values = np.zeros((hp[0] + 1, hp[1] + 1))
    values[:, 0], values[0, 0] = 1, draw_value
    for h1, h2 in itertools.product(range(1, hp[0] + 1), range(1, hp[1] + 1)):
        mix = dict(zip(moves[side], strategy(h1, h2)[side], strict=True))
        replies = []
        for reply in moves[1 - side]:
            ends = [
                (mix[row[side]] * row[2], values[max(h1 - row[3], 0), max(h2 - row[4], 0)])
                for row in rows
                if row[1 - side] == reply and (row[3] or row[4])
            ]
            chance = sum(p for p, _ in ends)
            replies.append(sum(p * v for p, v in ends) / chance if chance else draw_value)
        values[h1, h2] = max(replies) if side else min(replies)
    return values
