"""A unit's strength as an expression of the sheet's columns, as a simulator that needs no code."""

import ast
import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import SHARED, Stat, Stats

Places: TypeAlias = dict[str, dict[str, Stat]]  # By unit, and by a column's name in the formula.

_FUNCTIONS: dict[str, Any] = {"min": min, "max": max, "abs": abs} | {
    name: getattr(math, name) for name in ("sqrt", "log", "exp", "floor", "ceil")
}
_WORD = r"[^\W\d]\w*(?:\.\w+)*"
# A word that is not a function, a part of a number such as 1e3, or one of a condition.
_COLUMN = re.compile(
    rf"(?<![\w.])(?!(?:if|else|and|or|not)\b)(foe\.)?(`[^`]+`|(?>{_WORD})(?!\s*\())"
)


@dataclass(frozen=True)
class Formula:
    """A side wins in proportion to its strength, which simpleeval computes without running code.

    Attributes:
        text: The strength, in the sheet's headings. `foe.armour` is the other side's.
    """

    text: str
    places: Places
    notes: tuple[str, ...] = ()

    @classmethod
    def written(cls, text: str, problem: TuneProblem) -> Self:
        """Return a user's formula. A heading may be in any case, with _ for a space."""
        stats, places = stats_by_unit(problem), Places()
        headings = dict.fromkeys(one.stat for one in problem.sheet.stats)
        for name, own in stats.items():
            places[name] = {}
            for _, column in _COLUMN.findall(text):
                heading = column.strip("`")
                found = [one for one in own if one.stat == heading] or [
                    one for one in own if _key(one.stat) == _key(heading)
                ]
                if not found:
                    known = [*(one.stat for one in own), "lanchester"]
                    hint = suggestion(heading, known) or f" The stats are {listing(headings)}."
                    raise InputError(f"The formula uses {heading}, which {name} lacks.{hint}")
                places[name][column] = found[0]
        return cls.checked(text, places, problem)

    @classmethod
    def checked(cls, text: str, places: Places, problem: TuneProblem) -> Self:
        """Return the formula, once it has given every strength at today's stats."""
        used = {one.label: one for own in places.values() for one in own.values()}
        for one in used.values():
            if isinstance(one.value, str):
                raise InputError(f"{one.label} is {one.value!r}. The formula needs a number.")
        numbers = [one for one in problem.sheet.stats if one.is_number]
        unused = dict.fromkeys(one.stat for one in numbers if one.label not in used)
        notes = (f"The formula does not use {listing(unused)}.",) if unused else ()
        formula, todays = cls(text, places, notes), problem.sheet.todays
        for first, second in problem.pairs:
            formula(todays, problem.strategies[first], problem.strategies[second], 1, None)
        return formula

    def __call__(self, stats: Stats, a: str, b: str, games: int, rng: Any) -> float:
        mine, theirs = self._strength(stats, a, b), self._strength(stats, b, a)
        return games * (mine / (mine + theirs) if mine or theirs else 0.5)

    def _strength(self, stats: Stats, unit: str, foe: str) -> float:
        from simpleeval import InvalidExpression, SimpleEval

        try:
            tree, columns = _parsed(self.text)
            names = {}
            for variable, (is_foes, column) in columns.items():
                one = self.places[foe if is_foes else unit][column]
                names[variable] = float(stats[one.name][one.stat])
            evaluator = SimpleEval(functions=_FUNCTIONS, names=names)
            strength = evaluator.eval(self.text, previously_parsed=tree)
            if isinstance(strength, int | float) and 0 <= float(strength) < math.inf:
                return float(strength)
            fault = f"it is {strength!r:.40}, and must be a number of 0 or more"
        except SyntaxError:
            fault = "it is no expression. Put backticks around a heading with spaces or signs"
        except (InvalidExpression, ArithmeticError, RecursionError, TypeError, ValueError) as error:
            fault = str(error).rstrip(".")
        raise InputError(f"The formula gives no strength for {unit} against {foe}: {fault}.")


def stats_by_unit(problem: TuneProblem) -> dict[str, list[Stat]]:
    """Return each unit's own stats, followed by the shared ones."""
    if set(problem.strategies) != set(problem.sheet.names):
        raise InputError("A formula takes single units. Leave the elements out.")
    stats = problem.sheet.stats
    shared = [one for one in stats if one.name == SHARED]
    return {
        name: [*(one for one in stats if one.name == name), *shared] for name in problem.strategies
    }


def quoted(heading: str) -> str:
    """Return a heading as a formula names it."""
    is_plain = re.fullmatch(_WORD, heading) and _COLUMN.findall(heading) == [("", heading)]
    return heading if is_plain else f"`{heading.replace('`', '')}`"


@cache
def _parsed(text: str) -> tuple[ast.expr, dict[str, tuple[bool, str]]]:
    """Return the syntax tree, and for each variable whether it is the foe's and its column."""
    columns: dict[str, tuple[bool, str]] = {}

    def variable(match: re.Match[str]) -> str:
        columns[name := f"column{len(columns)}"] = bool(match[1]), match[2]
        return name

    source = _COLUMN.sub(variable, text).replace("^", "**").strip()
    return ast.parse(source, mode="eval").body, columns


def _key(heading: str) -> str:
    return name_key(re.sub(r"[\W_]+", "", heading))
