"""The result of solving a game, and how it reads."""

from dataclasses import dataclass
from typing import Any, Literal

from evenhand.jobs.nash.teams import Team, team_table
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.results.base import Result, strategy_columns
from evenhand.results.skill import SkillReport, skill_parts
from evenhand.results.tables import Column, Table, number_spec, play_rates
from evenhand.results.uncertainty import UncertaintyResult
from evenhand.solvers.nash.binding import PlayBinding

_MOST_TEAMS_PRINTED = 10


@dataclass(frozen=True)
class Dominance:
    """Why a strategy is never needed.

    Attributes:
        kind: "strict" if the mix does better against every opponent. "weak" if no mix does, but
            this one is never worse and sometimes better.
        by: The share of each strategy in that mix.
    """

    kind: Literal["strict", "weak"]
    by: dict[str, float]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NashResult(Result):
    """An equilibrium of a game. What was not asked for is None.

    Attributes:
        status: "optimal", or "inaccurate" for an unrefined answer that fails a certificate, and
            for teams within a budget whose gap is still open.
        rows, cols: The strategies' names.
        value: What the row player earns under optimal play.
        row_strategy, col_strategy: An optimal mix for each side. There may be others.
        gap: The duality gap on the original matrix, in its units.
        modeler: The language in which the LP was declared.
        refined: Whether a solver's answer had to be mended.
        row_ranges, col_ranges: Each strategy's lowest and highest play rate over all equilibria,
            or over all mixes that guarantee the floor.
        floor: What the rows' mixes guarantee. The columns' concede at most 2·value − floor.
        unique: Whether the game has no other equilibrium, whatever the floor.
        dominated_rows, dominated_cols: A `Dominance` for each dominated strategy, by name.
        maxent: Whether the mixes are the equilibrium of maximum entropy.
        row_payoffs, col_payoffs: The row player's expected payoff when that strategy meets the
            other side's mix of maximum entropy.
        constraints: Those on the mixes, as text. With any, the value, the mixes and the gap are
            those of the game in which both sides must keep to them.
        binding: A `PlayBinding` for each constraint that holds its side back, with its multiplier.
        team, copies, points: A team's size, its most copies of one strategy, and its budget. With
            teams, the value and the gap are those of their game, and the mixes are shares of slots.
        row_teams, col_teams: Each `Team` to play, the most played first.
        row_inclusion, col_inclusion: How often each strategy is in the team that is played.
        skill: A `SkillReport` if the chart was fitted at equal skill, or else None.
        uncertainty: An `UncertaintyResult` if the chart has counts of games, or else None.
        format, solver, notes: The JSON format's version, who solved, and the choices made.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[3, 0], [0, 1], [2, -1]], ["A", "B", "C"], ["X", "Y"])
        >>> result = eh.nash(game, ranges=True)
        >>> result.status, round(result.value, 3), result.unique
        ('optimal', 0.75, True)
        >>> result.row_strategy.round(3).tolist(), result.col_strategy.round(3).tolist()
        ([0.25, 0.75, 0.0], [0.25, 0.75])
        >>> {name: why.kind for name, why in result.dominated_rows.items()}  # A earns 1 more.
        {'C': 'strict'}
    """

    status: Literal["optimal", "inaccurate"]
    rows: tuple[str, ...]
    cols: tuple[str, ...]
    value: float
    row_strategy: Floats
    col_strategy: Floats
    gap: float
    modeler: str | None
    refined: bool
    row_ranges: Floats | None = None
    col_ranges: Floats | None = None
    floor: float | None = None
    unique: bool | None = None
    dominated_rows: dict[str, Dominance] | None = None
    dominated_cols: dict[str, Dominance] | None = None
    maxent: bool = False
    row_payoffs: Floats | None = None
    col_payoffs: Floats | None = None
    constraints: tuple[str, ...] = ()
    binding: tuple[PlayBinding, ...] = ()
    team: int | None = None
    copies: int | None = None
    points: float | None = None
    row_teams: tuple[Team, ...] | None = None
    col_teams: tuple[Team, ...] | None = None
    row_inclusion: Floats | None = None
    col_inclusion: Floats | None = None
    skill: SkillReport | None = None
    uncertainty: UncertaintyResult | None = None
    _game: Game

    _optional_keys = ("uncertainty",)

    @property
    def _within(self) -> str:
        """How play is restricted, as the end of a phrase. It is empty for the plain game."""
        teams = f" in teams of {self.team}" if self.team else ""
        return f"{teams} within the constraints" if self.constraints else teams

    def _parts(self) -> list[str | Table]:
        rows = self.rows, self.row_strategy, self.row_ranges, self.row_payoffs, self.row_inclusion
        cols = self.cols, self.col_strategy, self.col_ranges, self.col_payoffs, self.col_inclusion
        return [
            f"Value {self.value:z.10g} for the row player{self._within} ({self.status}; solver "
            f"{self.solver}, gap {self.gap:.2g}).",
            self._side("Row", *rows),
            self._side("Column", *cols),
            *self._team_tables(_MOST_TEAMS_PRINTED).values(),
            *self._binding_tables().values(),
            *_dominance_table("Dominated row", self.dominated_rows),
            *_dominance_table("Dominated column", self.dominated_cols),
            "\n".join(self._remarks()),
            *skill_parts(self.skill),
            *(self.uncertainty._parts() if self.uncertainty else []),
        ]

    def _side(
        self,
        heading: str,
        names: tuple[str, ...],
        mix: Floats,
        ranges: Floats | None,
        payoffs: Floats | None,
        inclusion: Floats | None,
    ) -> Table:
        columns = list(play_rates(heading, names, mix).columns)
        if inclusion is not None:
            columns.append(Column("Inclusion", inclusion.tolist(), ".2%"))
        if ranges is not None:
            low, high = ranges.T.tolist()
            columns += [Column("Lowest", low, ".2%"), Column("Highest", high, ".2%")]
        if payoffs is not None:
            shown = [self.value if abs(p - self.value) <= self._noise() else p for p in payoffs]
            shown = [0.0 if abs(payoff) <= self._noise() else payoff for payoff in shown]
            columns.append(Column("Payoff", shown, number_spec(shown)))
        return Table(columns)

    def _team_tables(self, most: int | None = None) -> dict[str, Table]:
        sides = {"Row team": self.row_teams, "Column team": self.col_teams}
        return {f"{name}s": team_table(name, teams, most) for name, teams in sides.items() if teams}

    def _binding_tables(self) -> dict[str, Table]:
        if not self.binding:
            return {}
        columns = [
            Column("Binding constraint", [one.limit for one in self.binding]),
            Column("Bound", [one.bound for one in self.binding]),
            Column("Multiplier", [one.multiplier for one in self.binding], ".6g"),
        ]
        caption = "Loosening a bound by 0.01 gains its side about 0.01 times the multiplier."
        return {"Binding constraints": Table(columns, caption)}

    def _noise(self) -> float:
        stakes = self.row_strategy @ abs(self._game.payoffs - self.value) @ self.col_strategy
        return 1e-9 * float(stakes)

    def _remarks(self) -> list[str]:
        stated = [f"Constraints: {listing(self.constraints, 20)}."] if self.constraints else []
        if self.team:
            budget = "" if self.points is None else f", and {self.points:.12g} points to spend"
            return [
                f"A team has {self.team} slots, at most {self.copies} for each strategy{budget}.",
                *stated,
                "Play rate is a strategy's share of the slots, and Inclusion how often the team "
                "holds it.",
                "Teams are assumed to earn the mean of their members' matchups. Other teams may do "
                "as well.",
            ]
        if self.constraints:
            return [
                *stated,
                "Neither side can do better within them, though it may by breaking them. Other "
                "mixes may do as well.",
            ]
        ranges = option("ranges", True)
        remarks = [
            {
                None: f"Other equilibria may exist, with other play rates. {ranges} shows them.",
                True: "This is the only equilibrium.",
                False: "This is one of many equilibria.",
            }[self.unique]
        ]
        if self.floor is not None:
            remarks.append(
                f"Lowest and Highest span the rows' mixes that guarantee {self.floor:z.10g}, and "
                f"the columns' that concede at most {2 * self.value - self.floor:z.10g}."
            )
        elif self.unique is False:
            remarks.append("Lowest and Highest span them all.")
        if self.dominated_rows == self.dominated_cols == {}:
            remarks.append("No strategy is dominated.")
        if self.maxent:
            remarks.append(
                "The play rates are the equilibrium of maximum entropy. Payoff is what the row "
                "player earns\nwhen the strategy meets it, so a column wants it low."
            )
        return remarks

    def _records(self) -> dict[str, Any]:
        records: dict[str, Any] = {
            **strategy_columns(self.rows, self.cols),
            "play_rate": [*self.row_strategy.tolist(), *self.col_strategy.tolist()],
        }
        if self.row_inclusion is not None and self.col_inclusion is not None:
            records["inclusion"] = [*self.row_inclusion.tolist(), *self.col_inclusion.tolist()]
        if self.row_ranges is not None and self.col_ranges is not None:
            ranges = [*self.row_ranges.tolist(), *self.col_ranges.tolist()]
            records["lowest"], records["highest"] = map(list, zip(*ranges, strict=True))
        if self.dominated_rows is not None and self.dominated_cols is not None:
            found = [
                *map(self.dominated_rows.get, self.rows),
                *map(self.dominated_cols.get, self.cols),
            ]
            records["dominated"] = [one.kind if one else "" for one in found]
        if self.row_payoffs is not None and self.col_payoffs is not None:
            records["payoff"] = [*self.row_payoffs.tolist(), *self.col_payoffs.tolist()]
        return records


def _dominance_table(heading: str, dominated: dict[str, Dominance] | None) -> list[Table]:
    if not dominated:
        return []
    mixes = [
        listing(
            (
                name if len(one.by) == 1 else f"{_percent(share)} {name}"
                for name, share in one.by.items()
            ),
            most=4,
        )
        for one in dominated.values()
    ]
    kinds = [f"{one.kind}ly" for one in dominated.values()]
    return [Table([Column(heading, list(dominated)), Column("How", kinds), Column("By", mixes)])]


def _percent(share: float) -> str:
    """A share as a percentage, which is never rounded to 0% or 100%."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
