"""The examples that the page offers. Each opens as files, so that it can be edited and saved."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from evenhand.app.forms import Form
from evenhand.app.uploads import Uploads
from evenhand.problems.examples import built_in
from evenhand.problems.messages import position
from evenhand.writing.csv_ import csv_text

_UNITS = """\
name,stat,value,min,max,step
Knight,hp,120,60,180,5
Knight,damage,14,7,21,1
Knight,cost,100,,,
Archer,hp,45,25,70,5
Archer,damage,12,6,18,1
Archer,cost,50,,,
Pikeman,hp,60,30,90,5
Pikeman,damage,5,3,9,1
Pikeman,cost,45,,,
Catapult,hp,70,35,105,5
Catapult,damage,45,20,70,1
Catapult,cost,150,,,
"""
_HEROES = ("Ash", "Bolt", "Cinder", "Dusk", "Ember", "Frost", "Gale", "Hex")
_STRENGTHS = {  # By patch, in log odds.
    "1.0": (0.55, 0.05, 0, -0.05, 0.3, -0.45, 0, 0.05),
    "1.1": (0.05, 0.05, 0, -0.05, 0.3, -0.3, 0, 0.05),
}
_GAMES_A_PATCH = 8000


@dataclass(frozen=True)
class _Example:
    about: str
    credit: str
    content: Callable[[], bytes]
    reading: Form = field(default_factory=dict)
    more_files: dict[str, str] = field(default_factory=dict)  # By option, a built-in file's stem.


def _built_in(stem: str) -> bytes:
    return (files(built_in.__package__) / "data" / f"{stem}.csv").read_bytes()


def _from_built_in(example: built_in.Example[Any], stem: str, **more: Any) -> _Example:
    return _Example(example.about, example.credit, partial(_built_in, stem), **more)


def _season() -> bytes:
    rng, lines = np.random.default_rng(0), [("patch", "winner", "loser")]
    for patch, strengths in _STRENGTHS.items():
        for _ in range(_GAMES_A_PATCH):
            a, b = rng.permutation(len(_HEROES))[:2]
            if rng.logistic() > strengths[a] - strengths[b]:
                a, b = b, a
            lines.append((patch, _HEROES[a], _HEROES[b]))
    return csv_text(lines).encode()


_EXAMPLES = {
    "ssf2t": _from_built_in(built_in.EXAMPLES["ssf2t"], "ssf2t"),
    "pokemon": _from_built_in(built_in.EXAMPLES["pokemon"], "pokemon"),
    "season": _Example("A log of 16,000 games on two patches", "Made up", _season),
    "street-fight": _from_built_in(built_in.DUELS["street-fight"], "street_fight"),
    "situations": _from_built_in(
        built_in.DUELS["situations"], "situations", reading={"resources": [["meter=3"]]}
    ),
    "roster": _from_built_in(
        built_in.ROSTERS["made-up-roster"],
        "roster_moves",
        more_files={"fighters": "roster_fighters"},
    ),
    "units": _Example("The stats of four units", "Made up", _UNITS.encode),
}


def described() -> list[dict[str, str]]:
    return [{"name": x, "about": one.about, "credit": one.credit} for x, one in _EXAMPLES.items()]


def opened(name: str, uploads: Uploads) -> dict[str, Any]:
    position(name, list(_EXAMPLES), "example")
    example = _EXAMPLES[name]
    return {
        "file": uploads.add(f"{name}.csv", example.content()),
        "reading": example.reading,
        "options": {
            key: [[uploads.add(f"{key}.csv", _built_in(stem))]]
            for key, stem in example.more_files.items()
        },
    }
