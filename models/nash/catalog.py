"""The models of equilibria, by language. Nothing is imported from a language until asked."""

from pkgutil import resolve_name
from typing import cast

from evenhand.models.base import Language
from evenhand.models.nash.base import (
    DeclaredConstrained,
    DeclaredEntropy,
    DeclaredNash,
    DeclaredRange,
    DeclaredTeam,
    OpenNash,
    PlayRates,
)
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import Names


def declare_nash(games: Floats, language: Language, with_dual: bool) -> DeclaredNash:
    model = resolve_name(f"evenhand.models.nash.lp_{language}:NashLP")
    return cast(DeclaredNash, model(games, with_dual))


def declare_range(
    cells: Floats, slack: Floats, units: Floats, language: Language, with_dual: bool
) -> DeclaredRange:
    model = resolve_name(f"evenhand.models.nash.range_{language}:RangeLP")
    return cast(DeclaredRange, model(cells, slack, units, with_dual))


def declare_entropy(ties: Floats, guarantees: Floats, language: Language) -> DeclaredEntropy:
    model = resolve_name(f"evenhand.models.nash.entropy_{language}:MaxEntropy")
    return cast(DeclaredEntropy, model(ties, guarantees))


def declare_constrained(
    cells: Floats, row_lines: Floats, col_lines: Floats, language: Language, with_dual: bool
) -> DeclaredConstrained:
    model = resolve_name(f"evenhand.models.nash.constrained_{language}:ConstrainedLP")
    return cast(DeclaredConstrained, model(cells, row_lines, col_lines, with_dual))


def declare_team(
    size: int, copies: int, costs: Floats, points: float, language: Language
) -> DeclaredTeam:
    model = resolve_name(f"evenhand.models.nash.team_{language}:BestTeam")
    return cast(DeclaredTeam, model(size, copies, costs, points))


def declare_open(cells: Floats, names: Names, language: Language) -> OpenNash:
    model = resolve_name(f"evenhand.models.nash.open_{language}:OpenLP")
    return cast(OpenNash, model(cells, names))


def declare_rates(names: Names, language: Language) -> PlayRates:
    return cast(PlayRates, resolve_name(f"evenhand.models.nash.rates_{language}:Rates")(names))
