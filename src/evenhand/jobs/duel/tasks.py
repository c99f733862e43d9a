"""The duel's task in a study."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from evenhand.jobs.duel.trial import PLANTING, Dueling
from evenhand.problems.duel.duel import Duel, hit_points, with_caps
from evenhand.problems.duel.outcomes import resource_caps
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import DUELS
from evenhand.reading import read_lines
from evenhand.reading.moves import read_duel
from evenhand.trials.spec import Argument, Loaded, SourceReader, TaskSpec, distinct

_DAMAGE_HEADING = re.compile(r"damage[\W_]*(taken|dealt)", re.IGNORECASE)
_LINES_TO_SEARCH = 100


def _read(name: str, arguments: Mapping[str, Any], _: Mapping[str, Any]) -> Loaded:
    duel = read_duel(name, **arguments)
    return Loaded(duel, duel.notes)


def _example(name: str, arguments: Mapping[str, Any]) -> Duel:
    return with_caps(DUELS[name].build(), arguments.get("resources", {}))


def _is_move_table(path: str) -> bool:
    with suppress(InputError):  # Then it is no table of text, and `read_game` takes it or says why.
        rows = read_lines(path).rows[:_LINES_TO_SEARCH]
        return any(_DAMAGE_HEADING.search(cell) for _, cells in rows for cell in cells)
    return False


TASKS = (
    TaskSpec(
        name="duel",
        task_class=lambda _: Dueling,
        source=Duel,
        reader=SourceReader(
            "a move table",
            _read,
            arguments={
                "resources": Argument(resource_caps),
                "drain": Argument(lambda given: distinct(given, "drained resource", str)),
                "ignore": Argument(lambda given: distinct(given, "ignored column", str)),
            },
            recognizes=_is_move_table,
            examples={name: partial(_example, name) for name in DUELS},
        ),
        arguments={
            "hp": Argument(
                hit_points,
                label=lambda hp: f"{hp[0]} x {hp[1]}",
                help="The fighters' hit points. Default: 10 10.",
                default=(10, 10),
            )
        },
        planting=PLANTING,
    ),
)
