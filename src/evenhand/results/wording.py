"""What a handicap means to a designer, in words."""

import math
from collections.abc import Sequence

from evenhand.problems.messages import listing

_MEANINGS = {
    "multiplicative": "A nerf by 12% multiplies a row's attack, or a column's defence, by 0.88.",
    "logistic": "A nerf by 12% multiplies the odds of winning every matchup by 0.88.",
    "additive": "A nerf by 0.5 gives the opponent 0.5 more in every matchup.",
    "lanchester": "The handicap is a unit's cost, where today's cost is 1.",
    "hazard": "The handicap is a unit's cost, where today's cost is 1.",
}


def meaning(function: str) -> str:
    return _MEANINGS.get(function, "A higher handicap is a nerf.")


def change(function: str, handicap: float, unchanged: float, noise: float) -> str:
    """Say "nerf by 12%". A difference within `noise` is no change."""
    difference = handicap - unchanged
    if abs(difference) <= noise:
        return "no change"
    verb = "nerf" if difference > 0 else "buff"
    if function == "multiplicative":
        return f"{verb} {_by_factor(-math.log(handicap))}"
    if function == "logistic":
        return f"{verb} {_by_factor(-handicap)}"
    if function in ("lanchester", "hazard"):
        return (
            f"{verb}: {'raise' if difference > 0 else 'cut'} cost {_by_factor(math.log(handicap))}"
        )
    return f"{verb} by {abs(difference):.3g}"


def hit_point_change(before: int, after: int) -> str:
    if after == before:
        return "no change"
    return f"{'nerf' if after < before else 'buff'} from {before} to {after} hit points"


def cost_change(before: float, after: int) -> str:
    if math.isclose(before, after):
        return "no change"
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
    return [
        f"{headline[0].upper()}{headline[1:]}.",
        *(
            f"The {'largest ' * (len(group) > 3)}{verb}{'s' * (len(group) > 1)}: "
            f"{listing(f'{name} ({amount})' for name, amount in group[:3])}."
            for verb, group in groups.items()
        ),
    ]


def side_names(sides: Sequence[str]) -> list[str]:
    return ["column" if side == "col" else side for side in sides]


def _few(names: Sequence[str]) -> str:
    """Long names would turn a headline into a paragraph."""
    return listing(names, 4 if sum(map(len, names[:4])) <= 100 else 2)


def _by_factor(log_factor: float) -> str:
    if abs(log_factor) > math.log(10):
        return f"by a factor of {math.exp(min(abs(log_factor), 709)):.3g}"
    percent = 100 * abs(math.expm1(log_factor))
    return f"by {percent:.0f}%" if percent >= 9.95 else f"by {percent:.2g}%"
