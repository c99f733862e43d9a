"""How numbers are scaled and ranked, alike in figures, pages and workbooks."""

import math

import numpy as np

from evenhand.problems.numeric import Floats, Ints


def colour_range(value: float, charts: list[Floats]) -> tuple[float, float]:
    """Choose ends equally far from the value, but not below 0 for charts that never are."""
    reach = max(float(np.abs(cells - value).max()) for cells in charts)
    if reach <= 1e-12 * abs(value):  # Colour would only show rounding.
        reach = abs(value) or 1.0
    is_amount = value > 0 and all(cells.min() >= 0 for cells in charts)
    return max(value - reach, 0.0 if is_amount else -np.inf), value + reach


def largest_first(amounts: Floats, tie_breaks: Floats | None = None) -> Ints:
    """Order amounts from the largest. Those that differ only by rounding count as equal."""
    levels: Floats = (amounts / (float(np.abs(amounts).max()) or 1.0)).round(6)
    ties = levels if tie_breaks is None else tie_breaks
    return np.lexsort([-ties, -levels])


def drawing_unit(largest: float) -> float:
    """1, or a power of ten for numbers near the ends of floats, which Matplotlib can't scale."""
    if largest == 0 or 1e-100 < largest < 1e100:
        return 1.0
    return 10.0 ** max(math.floor(math.log10(largest)), -307)


def in_unit(label: str, unit: float) -> str:
    return label if unit == 1 else f"{label}, in units of {unit:g}"
