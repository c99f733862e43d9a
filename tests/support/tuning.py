"""Small made-up games for `tune`, whose true win rates are a formula."""

import numpy as np
import pandas as pd

POWERS = {"Ant": 10, "Bee": 16, "Cat": 24}


def table(*lines):
    """Lines of name, stat and value, each with any min, max and step."""
    full = [[*line, *[None] * (6 - len(line))] for line in lines]
    return pd.DataFrame(full, columns=["name", "stat", "value", "min", "max", "step"])


def powers(*more, step=1):
    return table(*((name, "power", value, 4, 40, step) for name, value in POWERS.items()), *more)


def chance(stats, a, b):
    """Even only where the powers are equal."""
    mine, theirs = stats[a]["power"] ** 2, stats[b]["power"] ** 2
    return mine / (mine + theirs)


def exact(stats, a, b, games, rng):
    return games * chance(stats, a, b)


def noisy(stats, a, b, games, rng):
    return rng.binomial(games, chance(stats, a, b))


def true_win_rates(result, chance=chance):
    chart = [[chance(result.stats, a, b) for b in result.rows] for a in result.rows]
    return np.array(chart) @ result.weights


def values(result, stat="power"):
    return [result.stats[name][stat] for name in result.rows]
