"""The text of Gambit's strategic-form files."""

import re
import warnings

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.messages import listing


def as_text(game: Game, outcomes: bool) -> str:
    """The zero-sum game as a file. Gambit reads decimals exactly, so they get no exponent."""
    if foreign := [name for name in dict.fromkeys((*game.rows, *game.cols)) if not name.isascii()]:
        warnings.warn(
            f"Gambit refuses names that are not ASCII: {listing(foreign)}. evenhand reads this "
            "file back whole, but for Gambit, rename them.",
            stacklevel=4,
        )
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
