"""Frozen results, whose attributes are the keys of their JSON."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from evenhand.problems.messages import without_details
from evenhand.problems.numeric import read_only
from evenhand.problems.provenance import made_from
from evenhand.problems.tune.document import Language
from evenhand.results.tables import Page, Table, data_frame
from evenhand.solvers.backends.stages import Stage

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """What all results have: the format's version, who found the answer, notes and stages."""

    format: int = FORMAT
    solver: str
    notes: tuple[str, ...]
    stages: tuple[Stage, ...] = ()
    _computed_keys: ClassVar[tuple[str, ...]] = ()  # Properties, which cost nothing until read.
    _optional_keys: ClassVar[tuple[str, ...]] = ()  # The JSON has these only if they are set.
    _has_document: ClassVar[bool] = False  # Whether it can patch a JSON or YAML input.
    _is_chart: ClassVar[bool] = False  # Whether its `payoffs` are its answer.

    def __post_init__(self) -> None:
        for attribute in vars(self).values():
            if isinstance(attribute, np.ndarray):
                read_only(attribute)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain lists, numbers and strings.

        Returns:
            A `dict` with the keys of the JSON document.
        """
        return {key: _plain(getattr(self, key)) for key in self._keys()}

    def to_json(self) -> str:
        """The document that `--json` prints.

        Returns:
            A `str` of JSON, on one line.
        """
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_pandas(self) -> "pd.DataFrame":
        """The result's main table.

        Returns:
            A `pandas.DataFrame` with a line for each strategy, the rows first. For a duel the lines
            are moves, for a roster fighters, and for a simulation the three outcomes.

        Raises:
            ImportError: pandas is not installed.
        """
        return data_frame(self._records())

    def __str__(self) -> str:
        return self._page(with_notes=True).as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return self._page(with_notes=True).as_html()

    @property
    def _exit_code(self) -> int:
        """What the command exits with, once the result is printed and written."""
        return 0

    def _keys(self) -> list[str]:
        names = [field.name for field in fields(self) if not field.name.startswith("_")]
        usual = [name for name in names if name not in self._optional_keys]
        extra = [name for name in self._optional_keys if getattr(self, name) is not None]
        return [*usual, *self._computed_keys, *extra]

    def _with_notes(self, notes: Iterable[str], **changes: Any) -> Self:
        """A copy that has these notes, once each."""
        return made_from(replace(self, notes=tuple(dict.fromkeys(notes)), **changes), self)

    def _page(self, with_notes: bool) -> Page:
        notes = "\n".join(f"Note: {note}" for note in without_details(self.notes))
        return Page([*self._parts(), *([notes] if with_notes and notes else [])])

    @abstractmethod
    def _parts(self) -> list[str | Table]: ...

    @abstractmethod
    def _records(self) -> dict[str, Any]: ...

    def _sheet(self) -> list[list[Any]]:
        """The lines of the CSV file that `--out` writes."""
        records = self._records()
        return [list(records), *map(list, zip(*records.values(), strict=True))]

    def _document(self, language: Language) -> bytes | None:
        """The input file with the answer written into it, if that is in this language."""
        return None

    def _separator(self) -> str:
        """What stands between the cells of the CSV file."""
        return ","


def strategy_columns(rows: tuple[str, ...], cols: tuple[str, ...]) -> dict[str, list[str]]:
    return {"side": ["row"] * len(rows) + ["col"] * len(cols), "strategy": [*rows, *cols]}


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, np.ndarray | np.generic):
        return attribute.tolist()
    if isinstance(attribute, Result):
        return attribute.to_dict()
    if isinstance(attribute, dict):
        return {key: _plain(item) for key, item in attribute.items()}
    if is_dataclass(attribute) and not isinstance(attribute, type):
        return _plain(asdict(attribute))
    return [_plain(item) for item in attribute] if isinstance(attribute, tuple) else attribute
