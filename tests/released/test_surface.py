"""A program written against a release keeps working. The surface may grow, and never shrink."""

import json

import pytest
import surface

import evenhand as eh

PINNED = json.loads(surface.PINNED.read_text())


def breaks(old, new):
    """The ways in which a call that suits the old parameters could fail or change with the new."""
    by_name = {one["name"]: one for one in new}
    for place, one in enumerate(old):
        now = by_name.get(one["name"])
        if now is None:
            yield f"{one['name']} is gone"
        elif "POSITIONAL" in one["kind"] and (now["kind"], new.index(now)) != (
            one["kind"],
            place,
        ):
            yield f"{one['name']} has moved"
        elif "default" in one and now.get("default") != one["default"]:
            yield f"{one['name']} has another default"
    for name in by_name.keys() - {one["name"] for one in old}:
        if "default" not in by_name[name] and not by_name[name]["kind"].startswith("VAR"):
            yield f"{name} is new and required"


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda a, b=1, d=0, *, c=2: 0, []),
        (lambda a, *, c=2: 0, ["b is gone"]),
        (lambda a, d=0, b=1, *, c=2: 0, ["b has moved"]),
        (lambda a, b=1, *, c=3: 0, ["c has another default"]),
        (lambda a, b=1, *, c=2, d: 0, ["d is new and required"]),
    ],
)
def test_a_break_is_noticed(changed, expected):
    old = surface.parameters(lambda a, b=1, *, c=2: 0)
    assert list(breaks(old, surface.parameters(changed))) == expected


def test_every_public_name_is_pinned():
    pinned = {name.partition(".")[0] for name in [*PINNED["signatures"], *PINNED["bases"]]}
    assert pinned == set(eh.__all__)


def test_signatures():
    now = surface.signatures()
    for name, old in PINNED["signatures"].items():
        # Users read results and never make them, so a result may gain attributes.
        faults = [x for x in breaks(old, now[name]) if not (name.endswith("Result") and "new" in x)]
        assert not faults, name


@pytest.mark.parametrize("section", ["attributes", "bases"])
def test_classes(section):
    now = getattr(surface, section)()
    for name, old in PINNED[section].items():
        assert set(old) <= set(now[name]), name


def test_flags():
    now = surface.flags()
    for flag, old in PINNED["flags"].items():
        # A flag that comes to repeat has its words joined for Typer, so its help tells how many.
        same = ("metavar", "required")
        assert [now[flag][key] for key in same] == [old[key] for key in same], flag
        assert now[flag]["words"] or not old["words"], flag
    commands = {flag.split()[0] for flag in PINNED["flags"]}
    for flag in now.keys() - PINNED["flags"].keys():
        assert not (now[flag]["required"] and flag.split()[0] in commands), flag


@pytest.mark.parametrize("line", PINNED["json"])
def test_json_keys(line):
    assert set(PINNED["json"][line]) <= set(surface.json_keys(line))
