"""What a handicap means to a designer, in words."""

import math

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


def _by_factor(log_factor: float) -> str:
    if abs(log_factor) > math.log(10):
        return f"by a factor of {math.exp(min(abs(log_factor), 709)):.3g}"
    percent = 100 * abs(math.expm1(log_factor))
    return f"by {percent:.0f}%" if percent >= 9.95 else f"by {percent:.2g}%"
