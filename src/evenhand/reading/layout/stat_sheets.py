"""Telling a sheet of characters' stats from a game. Both are names and numbers."""

import re

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import heading_key

_STAT = re.compile(
    r"(?:\w+_)?(?:id|hp|mp|health|hit_?points|life|mana|stamina|energy|attack|atk|damage|dmg|dps"
    r"|defen[cs]e|def|armou?r|resist(?:ance)?|speed|spd|weight|height|size|range|cost|price|supply"
    r"|cooldown|regen|level|jumps|gravity|strength|str|agility|agi|dexterity|dex|intelligence|int"
    r"|power|toughness|accuracy|evasion|luck|crit|rate|winrate|time|games|rating|elo)(?:_\w+)?"
)
# Against one set of opponents, payoffs are seldom this many times all those of another column.
_OTHER_UNIT = 10


def refuse_stat_sheet(chart: Chart) -> None:
    """Raise if one side's names are those of stats. If few are, the cells must confirm it."""
    if chart.is_counts or not set(chart.rows).isdisjoint(chart.cols):
        return
    for names, cells in ((chart.cols, chart.cells), (chart.rows, chart.cells.T)):
        stats = [name for name in names if _STAT.fullmatch(heading_key(name))]
        # Light armor and Heavy armor are two strategies, and not two stats.
        kinds = {heading_key(name).rpartition("_")[2] for name in stats}
        if 2 * len(stats) >= len(names) and len(kinds) > 1:
            # Two builds may be called Damage and Speed, but then their payoffs overlap.
            is_sheet = len(kinds) > 2 or _lie_apart(cells, 1)
        else:
            is_sheet = 0 < len(kinds) == len(stats) and len(cells) > 2
            is_sheet = is_sheet and _lie_apart(cells, _OTHER_UNIT)
        if is_sheet:
            raise InputError(
                f"It looks like a sheet of stats ({listing(map(shorten, stats), 4)}), and not a "
                "chart of matchups. `evenhand tune` balances stats, with a simulator or a formula. "
                f"If these are strategies, give {option('cells', 'payoffs')}."
            )


def _lie_apart(cells: Floats, factor: float) -> bool:
    """Whether one column's lowest cell is above `factor` times another's highest."""
    lows, highs = np.fmin.reduce(cells), np.fmax.reduce(cells)
    return bool((np.fmax.reduce(lows) > factor * highs[highs > 0]).any())
