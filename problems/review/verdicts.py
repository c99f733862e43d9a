"""One strategy's change, judged against its target."""

from collections.abc import Sequence

NEW, REMOVED = "new", "removed"
WITHIN_NOISE, UNCHANGED = "within noise", "unchanged"
WORKED, FELL_SHORT, OVERSHOT = "worked", "fell short", "overshot"
WRONG_WAY, SIDE_EFFECT = "wrong way", "side effect"

MEANINGS = {
    WORKED: "moved to its target, as near as can be told",
    FELL_SHORT: "moved towards its target, but not far enough",
    OVERSHOT: "moved past its target",
    WRONG_WAY: "moved away from its target",
    SIDE_EFFECT: "was at its target, and has left it",
    WITHIN_NOISE: "moved no more than chance explains",
    UNCHANGED: "did not move",
    NEW: "is only in the later chart",
    REMOVED: "is only in the earlier chart",
}


def verdict(
    before: float, after: float, interval: Sequence[float], target: float, close: float
) -> str:
    """Judge a strategy whose change is significant. `interval` is that of `after`.

    A target that is missed by no more than `close` counts as reached.
    """
    is_towards = (after - before) * (target - before) > 0
    if side_of(after, interval, target, close) == 0 and (
        is_towards or abs(after - target) <= close
    ):
        return WORKED
    if abs(before - target) <= close:
        return SIDE_EFFECT
    if not is_towards:
        return WRONG_WAY
    return OVERSHOT if abs(after - before) > abs(target - before) else FELL_SHORT


def side_of(rate: float, interval: Sequence[float], target: float, close: float) -> int:
    """1 if the rate is shown to be above the target, −1 if below, and otherwise 0."""
    if abs(rate - target) <= close:
        return 0
    return (interval[0] > target) - (interval[1] < target)
