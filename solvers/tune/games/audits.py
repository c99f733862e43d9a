"""Checks that play a few calls again: that saved games are this game's, and that `games` counts."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.tune.games.calls import SEEDS, Call

_STRIDE = 19  # One saved call in so many is played again. It is odd, so that seats alternate.
_REPEATS = 10  # Of a call that differs, to tell another game from a simulator that ignores seeds.
_SINGLE_GAMES = 100
_Z_TO_LOOK, _Z_TO_REFUSE = 4, 4.5  # In standard errors, at the largest variance of a game.
_ROUNDING = 1e-9


class Auditor:
    """Audits each batch of calls. The games that it plays count for nothing else.

    Attributes:
        is_repeatable: False once one call has given two results.
    """

    def __init__(self, play: Callable[[list[Call]], Floats]) -> None:
        self._play = play
        self._replayed: set[tuple[str, str]] = set()
        self._first_seat_share = 0.5  # The lowest that single games have borne out.
        self.is_repeatable = True

    def check_saved(self, saved: Sequence[tuple[Call, float]]) -> None:
        """Refuse saved wins that the simulator no longer gives. Every matchup is sampled."""
        sample = []
        for index, (call, wins) in enumerate(saved):
            if index % _STRIDE == 0 or (call.a, call.b) not in self._replayed:
                self._replayed.add((call.a, call.b))
                sample.append((call, wins))
        calls, then = [call for call, _ in sample], np.array([wins for _, wins in sample])
        games, now = np.array([call.games for call in calls]), self._play(calls)
        if (np.abs(now - then) <= _ROUNDING * games).all():
            return
        worst, again = int(np.abs(now - then).argmax()), self._play(calls)
        self.is_repeatable = bool(
            self.is_repeatable
            and (again == now).all()
            and (self._play([calls[worst]] * _REPEATS) == now[worst]).all()
        )
        if self.is_repeatable or _differ(calls, then, now, again):
            raise InputError(
                f"The saved games are of another game: {calls[worst].a} won {then[worst]:g} of "
                f"{games[worst]} against {calls[worst].b}, and with the same stats and seed now "
                f"wins {now[worst]:g}. Give {option('save')} a new file."
            )

    def check_games_count(self, calls: Sequence[Call], wins: Floats) -> None:
        """Refuse a simulator that plays fewer games than it is asked to, given both seats' calls.

        The games that it leaves out look like wins of the second seat. A true advantage of that
        seat shows in calls of one game too.
        """
        games = np.array([call.games for call in calls])
        share = wins.sum() / games.sum()
        if self._first_seat_share - share <= _Z_TO_LOOK * 0.5 / games.sum() ** 0.5:
            return
        rng = np.random.default_rng(calls[0].seed)
        chosen = rng.choice(len(calls), _SINGLE_GAMES, p=games / games.sum())
        singles = [calls[k]._replace(games=1, seed=int(rng.integers(SEEDS))) for k in chosen]
        alone, together = self._play(singles).mean(), (wins / games)[chosen].mean()
        if alone - together > _Z_TO_REFUSE * 0.5 / _SINGLE_GAMES**0.5:
            raise SolverError(
                f"The simulator ignores `games`: a won {alone:.0%} of single games, but "
                f"{together:.0%} of the games in calls for up to {games.max():,}. Play as many "
                "games as it is given, and return the number that a won."
            )
        self._first_seat_share = share


def _differ(calls: Sequence[Call], then: Floats, now: Floats, again: Floats) -> bool:
    """Return whether any strategy's wins have moved, by a z-test that allows for shared luck."""
    variances = np.array([call.games / 2 for call in calls])  # Of a difference, at most.
    dispersion = max(((now - again) ** 2).sum() / variances.sum(), 1)
    gains: dict[str, float] = {}
    games: Counter[str] = Counter()
    for call, gain in zip(calls, (now + again) / 2 - then, strict=True):
        for name, sign in ((call.a, 1), (call.b, -1)):
            gains[name] = gains.get(name, 0) + sign * gain
            games[name] += call.games
    return any(gains[x] ** 2 > _Z_TO_REFUSE**2 * dispersion * games[x] / 2 for x in gains)
