"""Telling a sheet of characters' stats from a game. Both are names and numbers."""

import re

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import job_name, option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import MEMBER, has_word, words_of

_STAT = re.compile(
    r"(?:\w+_)?(?:id|hp|mp|health|hit_?points|life|mana|stamina|energy|attack|atk|damage|dmg|dps"
    r"|defen[cs]e|def|armou?r|resist(?:ance)?|speed|spd|weight|height|size|range|cost|price|supply"
    r"|cooldown|regen|level|jumps|gravity|strength|str|agility|agi|dexterity|dex|intelligence|int"
    r"|might|wits|wisdom|vitality|constitution|charisma|haste|initiative|shields?|magazine|ammo"
    r"|reload|recoil|radius|duration|penetration|gold|upkeep|startup|recovery"
    r"|power|toughness|accuracy|evasion|luck|crit|rate|winrate|time|games|rating|elo)(?:_\w+)?"
)
# A strategy may be called Attack or Speed, but hardly one of these.
_QUANTITY = re.compile(
    r"(?:(?:max|base)_)?(?:hp|mp|health|hit_?points|atk|damage|dmg|dps|cooldown|(?:\w+_)?cost|price)"
)
_FIELD = re.compile(r"[a-z][a-z0-9_. ]*|[A-Z]{1,3}")  # As in `ws`, `HP` and `move_speed`.
_NAME_HEADING = re.compile(r"(?:\w+_)?(?:name|id)")
_THINGS = rf"{MEMBER}|item|gun|ship|tower|spell|vehicle|creature|enemy"
_TWO_SIDES = re.compile(r"[\\/↓→]|\b(?:vs?|versus|against|attack\w*|defend\w*)\b", re.IGNORECASE)
# How many times one column's lowest cell must exceed another's highest, by what the headings say.
_IF_STATS, _IF_FIELDS, _IF_NAMES = 1, 2, 10


def is_stat(heading: str) -> bool:
    return _STAT.fullmatch(heading_key(heading)) is not None


def refuse_stat_sheet(chart: Chart, corner: str = "") -> None:
    """Raise if the columns, or the rows, are quantities and not opponents.

    Payoffs share one unit, and each stat has its own, so the ranges of stats lie apart. The less
    the headings look like stats, the further apart those must be. `corner` heads the rows' names.
    """
    if chart.is_counts or not set(chart.rows).isdisjoint(chart.cols):
        return
    for side, heading in ((chart, corner), (chart.transposed(), "")):
        names, cells = side.cols, side.cells
        stats = [name for name in names if is_stat(name)]
        # Light armor and Heavy armor are two strategies, and not two stats.
        kinds = {heading_key(name).rpartition("_")[2] for name in stats}
        is_headed = bool(heading) and not _TWO_SIDES.search(heading)
        has_stats = len(kinds) > 1 or any(_QUANTITY.fullmatch(heading_key(x)) for x in stats)
        if is_headed and has_stats and _heads_a_roster(heading) and not _may_be_shares(cells):
            is_sheet = True
        elif 2 * len(stats) >= len(names) and len(kinds) > 1:
            # Two builds may be called Damage and Speed, but then their payoffs overlap.
            is_sheet = len(kinds) > 2 or _lie_apart(cells, _IF_STATS)
        elif len(cells) < 3:  # Any two columns may lie apart in so few lines.
            is_sheet = False
        elif is_headed and _are_fields(names, side.rows, heading):
            is_sheet = _lie_apart(cells, _IF_FIELDS)
        else:
            is_sheet = (is_headed or 0 < len(kinds) == len(stats)) and _lie_apart(cells, _IF_NAMES)
        if is_sheet:
            shown = stats if len(stats) > 1 else names
            raise InputError(
                f"It looks like a sheet of stats ({listing(map(shorten, shown), 4)}), and not a "
                f"chart of matchups. {job_name('tune')} balances stats, with a simulator or a "
                "formula. "
                f"If these are strategies, give {option('cells', 'payoffs')}."
            )


def _heads_a_roster(corner: str) -> bool:
    return bool(_NAME_HEADING.fullmatch(heading_key(corner))) or has_word(words_of(corner), _THINGS)


def _may_be_shares(cells: Floats) -> bool:
    return not (np.abs(cells) > 1).any()


def _are_fields(names: list[str], rows: list[str], corner: str) -> bool:
    """Whether the header is a record's: it starts with `name`, or is not written like the rows."""
    if _NAME_HEADING.fullmatch(heading_key(corner)):
        return True
    across, down = (np.mean([bool(_FIELD.fullmatch(x)) for x in side]) for side in (names, rows))
    return bool(across > 0.5 > down)


def _lie_apart(cells: Floats, factor: float) -> bool:
    """Whether one column's lowest cell is above `factor` times another's highest."""
    lows, highs = np.fmin.reduce(cells), np.fmax.reduce(cells)
    return bool((np.fmax.reduce(lows) > factor * highs[highs > 0]).any())
