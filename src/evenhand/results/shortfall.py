"""How an answer short of balance reads. The certificate is strict, and these words are not."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evenhand.problems.balance.band import PatchSize
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.results.tables import Column, Table, number_spec
from evenhand.solvers.balance.core.solution import Binding

_MOST_BINDING = 10


def chart_precision(payoffs: Floats, value: float, scale: float, rounding: float) -> float:
    """The least miss that matters: a unit in the third digit of a typical matchup's edge."""
    edges = np.abs(payoffs - value)
    edges = edges[edges > rounding]
    typical = min(float(np.median(edges)), scale) if edges.size else scale
    return max(10.0 ** (math.floor(math.log10(typical) + 1e-9) - 2), rounding)


def that_matter(misses: Mapping[str, float], precision: float) -> dict[str, float]:
    return {name: by for name, by in misses.items() if by >= precision}


def nothing_helps(
    binding: Sequence[Binding], residual: float, precision: float, size: Callable[[float], str]
) -> str:
    """Advise no change, and name the limit without which the worst edge would fall most."""
    advice = "Change nothing: no patch within the limits was found that does better than today."
    left = {one.limit: one.residual_without for one in binding if one.residual_without is not None}
    if left and residual - min(left.values()) >= precision:
        limit = min(left, key=left.__getitem__)
        after = "nothing" if left[limit] < precision else size(left[limit])
        return (
            f"{advice} The limit to blame is '{limit}'. Without it, the worst edge would fall from "
            f"{size(residual)} to {after}."
        )
    if not binding:
        return advice
    limits = listing((f"'{one.limit}'" for one in _strongest_first(binding)), 4)
    return f"{advice} The limits to blame are {limits}."


def binding_summary(
    binding: Sequence[Binding], rounding: float, precision: float, size: Callable[[float], str]
) -> str | Table:
    """The limits that matter most, for a screen."""

    def shown(number: float | None) -> str:
        if number is None:
            return ""
        return "0" if number <= rounding else size(number) if number >= precision else below

    below, ranked = f"< {size(precision)}", _strongest_first(binding)
    first = ranked[:_MOST_BINDING]
    if first[0].rms_without is None:
        limits = listing((one.limit for one in ranked), 6)
        return f"The limits that bind: {limits}."
    if len(binding) > _MOST_BINDING:
        first = [one for one in first if one.rms_without is not None]
    columns = [
        Column("Limit", [one.limit for one in first]),
        Column("Residual", [shown(one.residual_without) for one in first], "s"),
        Column("Root mean square", [shown(one.rms_without) for one in first], "s"),
    ]
    caption = "The limits that bind, and the result without each one"
    if len(first) < len(binding):
        caption += f" ({len(first)} of {len(binding):,}; a workbook has all)"
    return Table(columns, f"{caption}:")


def binding_tables(binding: Sequence[Binding], precision: float) -> dict[str, Table]:
    """All the limits that bind, by the name of their sheet, if there are any."""
    if not binding:
        return {}
    ranked = _strongest_first(binding)
    columns = [Column("Limit", [one.limit for one in ranked])]
    for heading, cells, noise in (
        ("Residual without it", [one.residual_without for one in ranked], precision),
        ("Root mean square without it", [one.rms_without for one in ranked], precision),
        ("Multiplier", [one.multiplier for one in ranked], 0),
    ):
        if known := [cell for cell in cells if cell is not None]:
            columns.append(Column(heading, cells, number_spec(known, noise=noise)))
    caption = (
        "These limits hold the answer back, and the first do so most. Residuals are in the "
        "chart's units."
    )
    if columns[-1].heading == "Multiplier":
        caption += " A multiplier is how fast the objective falls as its limit is loosened."
    return {"Binding limits": Table(columns, caption, leading=0)}


def band_tables(sizes: Sequence[PatchSize]) -> dict[str, Table]:
    """What a narrower band of play rates would cost, by the name of its sheet."""
    if len(sizes) < 2:
        return {}
    columns = [
        Column("Share of the band", [one.share for one in sizes], ".0%"),
        Column("Play rates from", [one.low for one in sizes], ".1%"),
        Column("to", [one.high for one in sizes], ".1%"),
        Column("Size of the patch", [one.size for one in sizes], ".5g"),
    ]
    caption = "A patch's size is the root mean square change of a handicap, or of a ratio's log."
    if any(one.size is None for one in sizes):
        caption += " Where it is blank, no balance was found."
    return {"Narrower bands": Table(columns, caption)}


def _strongest_first(binding: Sequence[Binding]) -> list[Binding]:
    """Order the limits by their effect. Those that were tried without come first, as given."""
    untried = [one for one in binding if one.rms_without is None]
    untried.sort(key=lambda one: -abs(one.multiplier or 0))
    return [*(one for one in binding if one.rms_without is not None), *untried]
