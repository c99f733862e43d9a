"""A search for a small change of damages after which every move is used.

Usage jumps as damages change, and is known only by solving the fight, so no model states it. The
search tries all the smallest changes, then turns one knob at a time, and then shrinks the result.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from evenhand.problems.duel.damages import DamageKnob, Steps
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.duel.usage import Usage

_REGRET_WEIGHT = 0.2  # An unused move that loses less is nearer to being used.
_LEAST_GAIN = 1e-3  # Of usage. A step of damage that gains less is not worth it.
_OVERRUN = 1.5  # Shrinking the change may take the trials to this many times their limit.
_ROUNDING = 1e-12


class OutOfTimeError(Exception):
    """Ends the search, which then gives the best change so far."""


@dataclass(frozen=True, eq=False)
class _Evaluation:
    shares: Floats  # Of every move, by side and situation.
    is_short: Mask
    shortfall: float
    regret: float  # Of the moves that are short.

    @property
    def short(self) -> int:
        return int(self.is_short.sum())


class DamageSearch:
    def __init__(
        self,
        knobs: Sequence[DamageKnob],
        share: float,
        usage_after: Callable[[Steps], Usage],
        most_trials: int,
    ) -> None:
        self._knobs, self._share, self._usage_after = knobs, share, usage_after
        self._most = most_trials
        self.trials: dict[Steps, _Evaluation] = {}
        self.is_proved = False  # That no fewer steps suffice, or that no change at all does.

    def run(self) -> Steps:
        with suppress(OutOfTimeError):
            self._enumerate_smallest()
            if not self.is_proved:
                self._descend()
                self._shrink()
        return self._best()

    @property
    def most_usage(self) -> Floats:
        """Each move's highest share in any trial."""
        return np.asarray(np.max([trial.shares for trial in self.trials.values()], axis=0))

    def _evaluate(self, steps: Steps) -> _Evaluation:
        if steps not in self.trials:
            uses = [use for side in self._usage_after(steps).moves for use in side]
            shares = np.concatenate([use.shares for use in uses])
            regrets = np.concatenate([use.regrets for use in uses])
            lacks = np.maximum(self._share - shares, 0)
            short = lacks > _ROUNDING
            self.trials[steps] = _Evaluation(shares, short, lacks.sum(), regrets[short].sum())
        return self.trials[steps]

    def _cost(self, steps: Steps) -> tuple[float, float]:
        trial = self._evaluate(steps)
        return trial.short, trial.shortfall + _LEAST_GAIN * sum(map(abs, steps))

    def _best(self) -> Steps:
        """Return the cheapest change. Among equals, that whose rarest move is used most."""
        return min(self.trials, key=lambda one: (*self._cost(one), -self.trials[one].shares.min()))

    def _enumerate_smallest(self) -> None:
        for size in count():
            room = max(self._most // 2 - len(self.trials), 1)
            changes = list(islice(_of_size(self._knobs, size), room + 1))
            if len(changes) > room:
                return
            if not changes or min([self._evaluate(one).short for one in changes]) == 0:
                self.is_proved = True
                return

    def _descend(self) -> None:
        def merit(steps: Steps) -> float:
            trial = self._evaluate(steps)
            return trial.shortfall + _REGRET_WEIGHT * trial.regret

        here, before = min(self.trials, key=merit), None
        while here != before:
            before = here
            for k, knob in enumerate(self._knobs):
                for turned in [_with(here, k, one) for one in _settings(knob, here[k])]:
                    if len(self.trials) >= self._most or self._evaluate(turned).short == 0:
                        return
                    if merit(turned) < merit(here) - _LEAST_GAIN:
                        here = turned

    def _shrink(self) -> None:
        before = None
        while (here := self._best()) != before and len(self.trials) < _OVERRUN * self._most:
            before = here
            for k in np.flatnonzero(here).tolist():
                for setting in (0, int(here[k] / 2), here[k] - int(np.sign(here[k]))):
                    if self._cost(turned := _with(here, k, setting)) < self._cost(here):
                        here = turned
                        break


def _of_size(knobs: Sequence[DamageKnob], size: int) -> Iterator[Steps]:
    """Yield every change of this many steps in all."""
    if size == 0:
        yield (0,) * len(knobs)
    elif size <= sum(max(-knob.lowest, knob.highest) for knob in knobs):
        for first in range(max(knobs[0].lowest, -size), min(knobs[0].highest, size) + 1):
            yield from ((first, *rest) for rest in _of_size(knobs[1:], size - abs(first)))


def _settings(knob: DamageKnob, now: int) -> list[int]:
    """Return the settings that are 1, 2, 4, ... steps away, and the two ends."""
    strides = (2**power for power in range((knob.highest - knob.lowest).bit_length() + 1))
    near = (now + sign * stride for stride in strides for sign in (1, -1))
    return list(dict.fromkeys(min(max(one, knob.lowest), knob.highest) for one in near))


def _with(steps: Steps, k: int, setting: int) -> Steps:
    return *steps[:k], setting, *steps[k + 1 :]
