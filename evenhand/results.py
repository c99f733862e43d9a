"""Frozen results, whose attributes are the keys of their JSON."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from evenhand import wording
from evenhand.problems.numeric import Floats, read_only
from evenhand.tables import Column, Page, Table, data_frame, number_spec, play_rates

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """What all results have: the format's version, the solver that really ran, and notes."""

    format: int = FORMAT
    solver: str
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        for attribute in vars(self).values():
            if isinstance(attribute, np.ndarray):
                read_only(attribute)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain lists, numbers and strings."""
        keys = [field.name for field in fields(self) if not field.name.startswith("_")]
        return {key: _plain(getattr(self, key)) for key in keys}

    def to_json(self) -> str:
        """The document that `--json` prints."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_pandas(self) -> "pd.DataFrame":
        """One line for each row and then each column of the game."""
        return data_frame(self._records())

    def __str__(self) -> str:
        return self._page(with_notes=True).as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return self._page(with_notes=True).as_html()

    def _page(self, with_notes: bool) -> Page:
        notes = ["\n".join(f"Note: {note}" for note in self.notes)]
        return Page([*self._parts(), *(notes if with_notes and self.notes else [])])

    @abstractmethod
    def _parts(self) -> list[str | Table]: ...

    @abstractmethod
    def _records(self) -> dict[str, Any]: ...

    def _sheet(self) -> list[list[Any]]:
        """The lines of the CSV file that `--out` writes."""
        records = self._records()
        return [list(records), *map(list, zip(*records.values(), strict=True))]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Extended(Result):
    """A result together with the extra keys and tables that flags have asked for."""

    result: Result
    keys: dict[str, Any]
    parts: list[str | Table]

    @classmethod
    def of(cls, result: Result, keys: dict[str, Any], parts: list[str | Table]) -> "Extended":
        return cls(solver=result.solver, notes=result.notes, result=result, keys=keys, parts=parts)

    def to_dict(self) -> dict[str, Any]:
        return {**self.result.to_dict(), **_plain(self.keys)}

    def _parts(self) -> list[str | Table]:
        return self.result._parts() + self.parts

    def _records(self) -> dict[str, Any]:
        return self.result._records()

    def _sheet(self) -> list[list[Any]]:
        return self.result._sheet()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NashResult(Result):
    """An equilibrium of a game.

    Attributes:
        status: "optimal", or "inaccurate" for an unrefined answer that fails the certificate.
        rows, cols: The strategies' names.
        value: What the row player earns under optimal play.
        row_strategy, col_strategy: An optimal mix for each side. There may be others.
        gap: The duality gap on the original matrix, in its units.
        modeler: The language in which the LP was declared.
        refined: Whether the solver's answer had to be mended.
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

    def _parts(self) -> list[str | Table]:
        return [
            f"Value {self.value:z.10g} for the row player ({self.status}; solver {self.solver}, "
            f"gap {self.gap:.2g}).",
            play_rates("Row", self.rows, self.row_strategy),
            play_rates("Column", self.cols, self.col_strategy),
        ]

    def _records(self) -> dict[str, Any]:
        return {
            **_strategies(self.rows, self.cols),
            "play_rate": [*self.row_strategy.tolist(), *self.col_strategy.tolist()],
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BalanceResult(Result):
    """Handicaps, and the game that they give. Payoffs are in the input's units.

    Attributes:
        status: "balanced" if the certificate holds; "closest" if added constraints forbid that;
            "inaccurate" for an unrefined answer that fails the certificate.
        handicap: The name of the handicap function.
        symmetric: Whether the two sides share their handicaps.
        rows, cols: The strategies' names.
        row_handicaps, col_handicaps: A higher handicap weakens its strategy.
        unchanged: The handicap that changes nothing.
        payoffs: The chart after the handicaps.
        value: What every strategy should earn.
        residual: The largest distance of any strategy's expected payoff from the value.
        tolerance: The largest residual that the certificate accepts.
        row_weights, col_weights: The target mixes.
        row_before, col_before, row_after, col_after: The row player's expected payoff when that
            strategy meets the other side's target mix.
        objective: The declared model that was solved, or None for a direct method.
        refined: Whether Newton steps followed the solver.
        sinkhorn_difference: The largest relative distance from the reference's handicaps. None if
            the handicaps are not multiplicative, or Sinkhorn did not converge.
    """

    status: Literal["balanced", "closest", "inaccurate"]
    handicap: str
    symmetric: bool
    rows: tuple[str, ...]
    cols: tuple[str, ...]
    row_handicaps: Floats
    col_handicaps: Floats
    unchanged: float
    payoffs: Floats
    value: float
    residual: float
    tolerance: float
    row_weights: Floats
    col_weights: Floats
    row_before: Floats
    col_before: Floats
    row_after: Floats
    col_after: Floats
    objective: str | None
    refined: bool
    sinkhorn_difference: float | None

    def _parts(self) -> list[str | Table]:
        records = self._records()
        payoff_spec = number_spec(_denoised(records["before"] + records["after"], self.tolerance))
        handicap_spec = number_spec(_denoised(records["handicap"], self._handicap_noise()))
        if self.unchanged == 1:  # A small ratio needs its digits as much as a large one.
            handicap_spec = ".4f" if min(records["handicap"]) >= 0.01 else ".3e"

        def side(heading: str, lines: slice, caption: str) -> Table:
            columns = [
                Column(heading, records["strategy"][lines]),
                Column("Before", records["before"][lines], payoff_spec),
                Column("After", records["after"][lines], payoff_spec),
                Column("Handicap", records["handicap"][lines], handicap_spec),
                Column("Change", records["change"][lines]),
            ]
            if len(set(records["weight"][lines])) > 1:
                columns.insert(1, Column("Target", records["weight"][lines], ".1%"))
            return Table(columns, caption)

        rows, cols = slice(len(self.rows)), slice(len(self.rows), None)
        tables = [side("Strategy", rows, "")]
        if not self.symmetric:
            tables = [
                side("Row", rows, "Rows: a higher payoff is stronger."),
                side("Column", cols, "Columns: a lower payoff is stronger."),
            ]
        verdict = {
            "balanced": f"Balanced with {self.handicap} handicaps: every strategy earns",
            "closest": f"Not balanced: the closest {self.handicap} handicaps to the value",
            "inaccurate": f"Inaccurate: unrefined {self.handicap} handicaps for the value",
        }[self.status]
        return [
            f"{verdict} {self.value:z.6g}.",
            *tables,
            "Before and After are mean payoffs against the target mix.\n"
            f"{wording.meaning(self.handicap)}\n"
            f"Solver {self.solver}; largest residual {self.residual:.2g}.",
        ]

    def _records(self) -> dict[str, Any]:
        def both(of_rows: Floats, of_cols: Floats) -> list[float]:
            return [*of_rows.tolist(), *of_cols.tolist()]

        handicaps, noise = both(self.row_handicaps, self.col_handicaps), self._handicap_noise()
        return {
            **_strategies(self.rows, self.cols),
            "weight": both(self.row_weights, self.col_weights),
            "before": both(self.row_before, self.col_before),
            "after": both(self.row_after, self.col_after),
            "handicap": handicaps,
            "change": [wording.change(self.handicap, h, self.unchanged, noise) for h in handicaps],
        }

    def _sheet(self) -> list[list[Any]]:
        lines = zip(self.rows, self.payoffs.tolist(), strict=True)
        return [["", *self.cols], *([name, *cells] for name, cells in lines)]

    def _handicap_noise(self) -> float:
        return self.tolerance if self.handicap == "additive" else 1e-9


def _strategies(rows: tuple[str, ...], cols: tuple[str, ...]) -> dict[str, list[str]]:
    return {"side": ["row"] * len(rows) + ["col"] * len(cols), "strategy": [*rows, *cols]}


def _denoised(numbers: list[float], noise: float) -> list[float]:
    return [number if abs(number) > noise else 0.0 for number in numbers]


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, np.ndarray | np.generic):
        return attribute.tolist()
    if isinstance(attribute, dict):
        return {key: _plain(item) for key, item in attribute.items()}
    return list(attribute) if isinstance(attribute, tuple) else attribute
