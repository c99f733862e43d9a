"""The text of Gambit's strategic-form files."""

import re

import numpy as np

from evenhand.problems.game import Game


def as_text(game: Game, outcomes: bool) -> str:
    """The zero-sum game as a file. Gambit reads decimals exactly, so they get no exponent."""
    sides = " ".join(f"{{ {' '.join(map(_quoted, side))} }}" for side in (game.rows, game.cols))
    pairs = [(_decimal(cell), _decimal(0.0 - cell)) for cell in game.payoffs.T.flat]
    if outcomes:
        body = ["{", *(f'{{ "" {won}, {lost} }}' for won, lost in pairs), "}"]
        body.append(" ".join(map(str, range(1, len(pairs) + 1))))
    else:
        body = [f"{won} {lost}" for won, lost in pairs]
    return "\n".join(['NFG 1 R "" { "Row" "Column" }', f"{{ {sides} }}", '""', "", *body, ""])


def _quoted(name: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", name))


def _decimal(number: float) -> str:
    return np.format_float_positional(number, trim="-")
