"""Lanchester's law, written as a formula in a sheet's own headings.

Two armies of equal cost meet, each of one kind of unit. A side's strength is

    hp · (damage − the other's armour) · attacks a second / cost^exponent
"""

import re
from collections.abc import Iterable

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.problems.tune.formula import Formula, quoted, stats_by_unit
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import Stat

_ATTACK = "(?:attack|atk|att|fire|firing|shot|hit|swing|weapon)"
_SECOND = "(?:s|secs?|seconds?)"
_RESOURCE = "(?:gold|mana|minerals?|credits?|coins?|elixir|money|food|wood|gas|supply|energy)"
# Each role's headings, without spaces or units. A later pattern counts only if no earlier one fits.
_ROLES = {
    "hp": ["hp|hitpoints|health|life", "(?:max|base)?(?:hp|hitpoints?|health(?:points)?|life)"],
    "damage": [
        "damage|dmg|attack|dps",
        f"(?:base|{_ATTACK})?(?:damage|dmg)(?:per(?:{_ATTACK}|{_SECOND}))?|atk|att|attackpower",
    ],
    "armour": ["armou?r|defen[cs]e", "(?:base)?(?:armou?r|defen[cs]e)|def|arm"],
    "rate": [f"{_ATTACK}?rate|rateof{_ATTACK}|{_ATTACK}s(?:per)?(?:{_SECOND}|min|minute)|aps|rpm"],
    "cooldown": [
        f"{_ATTACK}?(?:cooldown|cd|reload)(?:time)?{_SECOND}?|{_SECOND}per{_ATTACK}"
        f"|{_ATTACK}(?:time|interval|period|delay){_SECOND}?"
    ],
    "cost": [
        "cost|price|points",
        f"(?:unit|total|points?|{_RESOURCE})(?:cost|price)|cost{_RESOURCE}|pts",
        _RESOURCE,
    ],
    "exponent": ["exponent"],
}
_PER_SECOND = re.compile(rf"dps|.*per{_SECOND}")
# A word that may tell how often a unit attacks. "Attack speed" is a time in some games.
_MAY_BE_PACE = re.compile(
    f"{_ATTACK}s?(?:speed|spd)|^(?:as|aspd|rof|attacks|shots|hits|delay|interval|period)$"
    "|cooldown|reload|frequency"
)
# Headings that are no cost, and so need no question.
_NO_COST = re.compile(
    r"\b(?:id|sku|no|number|index|patch|version|year|tier|level|range|speed|spe|spd|spa|sight"
    r"|vision|aim|accuracy|luck|crit|dodge|evasion|size|radius|weight|height|regen|move|movement)\b"
)
_LEAST_SHARE_DEALT = 0.05  # However thick the armour.


def lanchester(problem: TuneProblem) -> Formula:
    """Return the law for this sheet, or ask for a formula if a column's role is unclear."""
    stats = stats_by_unit(problem)
    places = {name: _roles(own) for name, own in stats.items()}
    for role in _ROLES:
        lacking = [name for name, own in places.items() if role not in own]
        if lacking and (role in ("hp", "damage") or len(lacking) < len(places)):
            raise _question(f"needs the {role} of {listing(lacking)}", f"Call that stat {role}")
    roles = next(iter(places.values()))
    if {"rate", "cooldown"} <= roles.keys():
        both = f"{roles['rate'].stat} and {roles['cooldown'].stat}"
        raise _question(f"has both {both} for the rate of attack", "Keep one")
    used = {one.stat for own in places.values() for one in own.values()}
    _check_unused([one for one in problem.sheet.stats if one.stat not in used], roles)
    names = {role: quoted(one.stat) for role, one in roles.items()}
    text = _written(names, is_per_second=bool(_PER_SECOND.fullmatch(_key(roles["damage"].stat))))
    by_name = {unit: {names[role]: own[role] for role in own} for unit, own in places.items()}
    return Formula.checked(text, by_name, problem)


def _written(names: dict[str, str], is_per_second: bool) -> str:
    pace = f" * {names['rate']}" if "rate" in names else ""
    if "cooldown" in names:
        pace = f" / {names['cooldown']}"
    dealt = damage = names["damage"]
    if "armour" in names:
        blocked = f"foe.{names['armour']}{pace if is_per_second else ''}"  # Of each attack.
        dealt = f"max({damage} - {blocked}, {_LEAST_SHARE_DEALT} * {damage})"
    cost = f" / {names['cost']}^{names.get('exponent', 2)}" if "cost" in names else ""
    return f"{names['hp']} * {dealt}{'' if is_per_second else pace}{cost}"


def _roles(stats: list[Stat]) -> dict[str, Stat]:
    """Find the stat that plays each role for a unit. Its own stat overrides a shared one."""
    roles = {}
    for role, patterns in _ROLES.items():
        fits = ([one for one in stats if re.fullmatch(x, _key(one.stat))] for x in patterns)
        if not (found := next(filter(None, fits), None)):
            continue
        first, *others = (one for one in found if one.name == found[0].name)
        if others:
            labels = listing((one.label for one in (first, *others)), last="or")
            raise _question(f"could take {labels} as the {role}", "Rename all but one")
        least = first.range.low if first.range else first.value
        if isinstance(least, str) or (least <= 0 and role != "armour"):
            raise InputError(
                f"{first.label} can be {least!r}. Lanchester's law needs a number above 0."
            )
        roles[role] = first
    return roles


def _check_unused(stats: Iterable[Stat], roles: dict[str, Stat]) -> None:
    """Ask about a column that could play a vacant role, unless it is the same for all."""
    columns: dict[str, list[Stat]] = {}
    for one in stats:
        columns.setdefault(one.stat, []).append(one)
    has_pace = roles.keys() & {"rate", "cooldown"} or _PER_SECOND.fullmatch(
        _key(roles["damage"].stat)
    )
    for heading, column in columns.items():
        differs = len({one.value for one in column}) > 1 or any(one.range for one in column)
        if not differs or not all(one.is_number for one in column):
            continue
        if not has_pace and _MAY_BE_PACE.search(_key(heading)):
            raise _question(
                f"can't tell whether {heading} is a rate of attack or the time between attacks",
                "Call it rate or cooldown",
            )
        if "cost" not in roles and not _NO_COST.search(_words(heading)):
            raise _question(
                f"finds no cost, and can't tell what {heading} is",
                "If it is the cost, the armour, the rate or the cooldown, call it so",
            )


def _question(doubt: str, mend: str) -> InputError:
    example = option("formula", "hp * damage / cost^2")
    return InputError(
        f"Lanchester's law {doubt}. {mend}, or write a unit's strength in the sheet's own "
        f"headings, as in {example}."
    )


def _words(heading: str) -> str:
    """Return the words at the end of a heading's path, without its unit: "max hp" for "maxHp"."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", re.sub(r"\(?/\s*s(?:ec)?\b\)?", " per second", heading))
    last = bare.strip(". ").rpartition(".")[2] if " " not in bare.strip() else bare
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", last))).casefold()


def _key(heading: str) -> str:
    return _words(heading).replace(" ", "")
