"""The problems that are generated from a name and a few numbers, such as "blotto:10:4"."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from evenhand.problems.examples import made_up, real_games
from evenhand.problems.game import Game
from evenhand.problems.matches import Matches
from evenhand.problems.tune.problem import MOST_STRATEGIES
from evenhand.problems.tune.stats import StatSheet

MOST_SIZE = 5_000

Drawn: TypeAlias = Game | Matches | StatSheet | made_up.KnownGame


class Number(NamedTuple):
    """One number in a problem's name. It must be whole if its default is an `int`."""

    name: str
    default: float
    most: float


class Generator(NamedTuple):
    """How a kind of problem is made.

    Attributes:
        numbers: The first is the problem's size.
        shape: Takes the numbers, and returns the shape that a run records.
        draw: Takes the numbers, and then the seed.
    """

    numbers: tuple[Number, ...]
    shape: Callable[..., tuple[int, int]]
    draw: Callable[..., Drawn]


def _square(size: int, *_: float) -> tuple[int, int]:
    return size, size


def _log_odds(name: str, default: float) -> Number:
    return Number(name, default, most=3)  # With more, some win rates would round to 0 or 1.


_SIZE, _UNITS = Number("SIZE", 30, MOST_SIZE), Number("UNITS", 8, MOST_STRATEGIES)
_GAMES = Number("GAMES", 2_000, 10_000_000)

GENERATORS = {
    "blotto": Generator(
        (Number("COINS", 5, MOST_SIZE), Number("FIELDS", 3, 100)),
        lambda coins, fields: _square(math.comb(coins + fields - 1, coins)),
        lambda coins, fields, seed: Game(real_games.blotto(coins, fields)),
    ),
    "kuhn": Generator(
        (Number("CARDS", 3, 6),),
        lambda cards: (3**cards, 4**cards),
        lambda cards, seed: Game(real_games.kuhn(cards)),
    ),
    "goofspiel": Generator(
        (Number("CARDS", 4, 6),),
        lambda cards: _square(math.factorial(cards)),
        lambda cards, seed: Game(real_games.goofspiel(cards)),
    ),
    "elo": Generator(
        (_SIZE, _log_odds("NOISE", 0.5)),
        _square,
        lambda size, noise, seed: Game(real_games.elo(size, noise, seed), out_of=1),
    ),
    "disc": Generator((_SIZE,), _square, lambda size, seed: Game(real_games.disc(size, seed))),
    "ladder": Generator(
        (Number("GAMES", 2_000, 1_000_000), Number("STRATEGIES", 8, 200)),
        lambda games, size: (games, size),
        made_up.ladder,
    ),
    "army": Generator((_UNITS,), lambda size: (size, 3 * size), made_up.army),
    "season": Generator(
        (
            Number("STRATEGIES", 20, 200),
            _GAMES,
            _log_odds("SPREAD", 0.2),
            _log_odds("OUTLIER", 0.0),
            _log_odds("NOISE", 0.0),
        ),
        _square,
        made_up.season,
    ),
    "arena": Generator(
        (_UNITS, _GAMES._replace(default=20_000), _log_odds("SPREAD", 0.5)),
        _square,
        made_up.drawn_arena,
    ),
}


def form_of(name: str) -> str:
    """Return how the problems of one kind are written, such as "blotto:COINS:FIELDS"."""
    return ":".join([name, *(number.name for number in GENERATORS[name].numbers)])


@dataclass(frozen=True)
class Generated:
    """A kind of problem, with its numbers. A seed picks one, unless the rules leave no choice."""

    name: str
    numbers: tuple[float, ...]

    def __str__(self) -> str:
        return ":".join([self.name, *(f"{number:.10g}" for number in self.numbers)])

    @property
    def difficulty(self) -> float | None:
        """The number beside its size, if it has just one, such as Blotto's fields."""
        return self.numbers[1] if len(self.numbers) == 2 else None

    @property
    def shape(self) -> tuple[int, int]:
        return GENERATORS[self.name].shape(*self.numbers)

    def draw(self, seed: int) -> Drawn:
        return GENERATORS[self.name].draw(*self.numbers, seed)
