"""What a handicap means to a designer, in words."""

import math
from collections.abc import Sequence

from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.messages import inflected, listing
from evenhand.problems.options import job_name

NO_CHANGE = "no change"
AGAINST_THE_AVERAGE = "A strategy's handicap is what its elements do, against the average strategy."


def function_named(name: str) -> type[HandicapFunction]:
    """A result keeps only its function's name. A user's own function gets the default words."""
    return BUILT_IN.get(name, HandicapFunction)


def meaning_in_points() -> str:
    return (
        "A change is in points of win rate, in an even matchup. For a patch in stats, such as hit "
        f"points, run {job_name('tune')}."
    )


def meaning(function: str) -> list[str]:
    """What a handicap does, and what it does not."""
    known = function_named(function)
    if known.changes is None:
        return [known.meaning]
    return [
        known.meaning,
        f"A change in {known.changes} is not a change in a stat, such as hit points. For a patch "
        f"in stats, run {job_name('tune')}.",
    ]


def change(function: str, handicap: float, unchanged: float, noise: float) -> str:
    """Say "nerf by 12%". A difference within `noise` is no change."""
    if abs(handicap - unchanged) <= noise:
        return NO_CHANGE
    verb = "nerf" if handicap > unchanged else "buff"
    return verb + function_named(function).change_in_words(handicap, unchanged)


def change_in_points(log_odds: float) -> str:
    """Say "nerf by 3.1 points", for what a logistic handicap does to an even matchup."""
    points = 50 * math.tanh(abs(log_odds) / 2)
    if points < 0.05:
        return NO_CHANGE
    return f"{'nerf' if log_odds > 0 else 'buff'} by {points:.1f} points"


def hit_point_change(before: int, after: int) -> str:
    if after == before:
        return NO_CHANGE
    return f"{'nerf' if after < before else 'buff'} from {before} to {after} hit points"


def cost_change(before: float, after: int) -> str:
    if math.isclose(before, after):
        return NO_CHANGE
    return f"{'nerf' if after > before else 'buff'}: cost from {before:.10g} to {after}"


def patch_summary(changes: Sequence[tuple[str, str]]) -> list[str]:
    """A headline, and a sentence each on nerfs and buffs, from (name, change), largest first."""
    groups = {
        verb: [(name, words[4:].lstrip(": ")) for name, words in changes if words.startswith(verb)]
        for verb in ("nerf", "buff")
    }
    groups = {verb: group for verb, group in groups.items() if group}
    if not groups:
        return ["Change nothing."]
    headline = "; ".join(
        f"{verb} {_few([name for name, _ in group])}" for verb, group in groups.items()
    )
    sentences = [f"{headline[0].upper()}{headline[1:]}."]
    for verb, group in groups.items():
        noun = f"largest {verb}s" if len(group) > 3 else inflected(len(group), verb)
        sizes = listing(f"{name} ({amount})" for name, amount in group[:3])
        sentences.append(f"The {noun}: {sizes}.")
    return sentences


def are_changes(words: Sequence[str]) -> list[bool]:
    return [one != NO_CHANGE for one in words]


def confounding(elements: Sequence[str]) -> list[str]:
    """A warning, if there are elements that the strategies can't tell apart."""
    if not elements:
        return []
    names, its = listing(elements, 12), "their handicaps" if elements[1:] else "its handicap"
    return [
        f"The strategies are too few, or too alike, to tell the elements apart. They leave open "
        f"how strong {names} {'are' if elements[1:] else 'is'}, so {its} could be quite different "
        "and give the same chart. Add strategies that mix the elements in other ways, or lock "
        "those that you trust."
    ]


def _few(names: Sequence[str]) -> str:
    """List a few names, and fewer if they are long, so that a headline stays short."""
    return listing(names, 4 if sum(map(len, names[:4])) <= 100 else 2)
