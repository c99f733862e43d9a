"""Gambit's strategic-form files, with payoffs listed directly or through outcomes.

In both layouts the first player's strategy changes fastest.
"""

import re
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats, first_cell, to_number
from evenhand.reading.sizes import check_size
from evenhand.reading.text.grid import shorten

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]|[^\s{},"]+', re.DOTALL)


def is_nfg(text: str) -> bool:
    return re.match(r"\s*NFG\s+1\s", text) is not None


def read(text: str) -> Game:
    match _nested(text):
        case ["NFG", "1", "R" | "D", str(), list(players), list(sides), *body]:
            if len(players) != 2 or len(sides) != 2:
                raise InputError(
                    f"The game has {counted(max(len(players), len(sides)), 'player')}. Give a "
                    "two-player game."
                )
        case _:
            raise _malformed('It does not begin NFG 1 R "title" { players } { strategies }')
    height, width = map(_size, sides)
    check_size(height * width)
    if body and isinstance(body[0], str) and body[0].startswith('"'):
        del body[0]
    pairs = _outcomes(body[0], body[1:]) if body and isinstance(body[0], list) else _numbers(body)
    if pairs.size != 2 * height * width:
        raise _malformed(f"It has {pairs.size} payoffs, where {2 * height * width} are needed")
    first, second = pairs.reshape(width, height, 2).T
    rows, cols = _names(sides[0]), _names(sides[1])
    size = f"{counted(height, 'row')} against {counted(width, 'column')}"
    summary = f"Read {size}, the first player's payoffs, Gambit's format."
    game = Game(first, rows, cols, notes=summary)
    _check_constant_sum(game, second)
    return game


def _nested(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for match in _TOKEN.finditer(text):
        if match[0] == "{":
            stack.append([])
            stack[-2].append(stack[-1])
        elif match[0] == "}":
            stack.pop()
        else:
            stack[-1].append(match[0])
        if not 1 <= len(stack) <= 3:
            break
    if len(stack) != 1:
        raise _malformed("Its braces don't match")
    return stack[0]


def _size(side: Any) -> int:
    if isinstance(side, list) and side:
        return len(side)
    if isinstance(side, str) and re.fullmatch(r"[1-9][0-9]{0,17}", side):
        return int(side)
    raise _malformed("A player has no strategies")


def _names(side: Any) -> list[str] | None:
    if not isinstance(side, list):
        return None
    if not all(isinstance(name, str) for name in side):
        raise _malformed("A strategy's name is not text")
    names = [re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name[0] == '"' else name for name in side]
    return [name if name.strip() else str(number) for number, name in enumerate(names, 1)]


def _numbers(tokens: list[Any]) -> Floats:
    return np.array([to_number(str(token), "A payoff") for token in tokens], float)


def _outcomes(outcomes: list[Any], picks: list[Any]) -> Floats:
    known = {"0": np.zeros(2)}
    for number, outcome in enumerate(outcomes, 1):
        if not isinstance(outcome, list) or len(outcome) != 3:
            raise _malformed(f"Outcome {number} is not a name and two payoffs")
        known[str(number)] = _numbers(outcome[1:])
    if unknown := [str(pick) for pick in picks if str(pick) not in known]:
        raise _malformed(f"There is no outcome {shorten(unknown[0])}")
    return np.array([known[pick] for pick in picks], float)


def _check_constant_sum(game: Game, second: Floats) -> None:
    sums = game.payoffs + second
    size = np.maximum(np.abs(game.payoffs), np.abs(second))
    if cell := first_cell(~(np.abs(sums - sums[0, 0]) <= 1e-12 * (size + size[0, 0]))):
        i, j = cell
        raise InputError(
            f"The game is not constant-sum: the payoffs sum to {sums[0, 0]:.15g} at "
            f"{game.rows[0]}–{game.cols[0]}, but to {sums[i, j]:.15g} at {game.rows[i]}–"
            f"{game.cols[j]}. Give a game in which one player's gain is the other's loss."
        )


def _malformed(fault: str) -> InputError:
    return InputError(f"{fault}. Correct the .nfg file, or save it again from Gambit.")
