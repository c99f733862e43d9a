"""What a user's program can depend on: names, signatures, flags and JSON keys.

To pin what a release adds, run: .venv/bin/python tests/support/surface.py
"""

import dataclasses
import inspect
import json
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import typer.main
from typer.testing import CliRunner

import evenhand as eh
from evenhand.cli import app
from evenhand.studies.tasks import task_arguments

PINNED = Path(__file__).parents[1] / "data" / "surface.json"
FILES = {
    "counts.csv": ",a,b,c\na,,12-8,5-11\nb,8-12,,9-6\nc,11-5,6-9,\n",
    "dominated.csv": ",x,y\na,3,-1\nb,-2,1\nc,-3,-2\n",
}
COMMANDS = [
    "balance wh40k-7 --bounds 0.9 1.1",
    "balance counts.csv --samples 20",
    "nash dominated.csv --ranges --maxent",
    "nash counts.csv --samples 20",
    "duel street-fight --hp 2 2 --table --stage 1 1 --simulate 10",
    "duel street-fight --hp 2 2 --min-usage 0.3 --trials 4",
    "roster made-up-roster --step 8 --max-changes 1",
    "compare dense:3 --solvers newton",
    "read counts.csv",
    "solvers",
    "examples",
]
# The keys below these are a user's names or a machine's packages.
_FREE_KEYS = (
    "too_strong",
    "too_weak",
    "stuck",
    "unused",
    "by",
    "versions",
    "flow",
    "situation_worth",
    "row_usage",
    "col_usage",
    "row_regret",
    "col_regret",
    "row_usage_before",
    "col_usage_before",
)
# Only the handicap classes' constructors and `Tabulated.game` are for users.
_HANDICAPS = (eh.OneParameter, eh.TwoParameter, eh.Tabulated)


def parameters(function):
    return [
        {"name": one.name, "kind": one.kind.name}
        | ({} if one.default is one.empty else {"default": repr(one.default)})
        for one in inspect.signature(function).parameters.values()
        if not one.name.startswith("_")
    ]


def _classes():
    return {name: item for name in eh.__all__ if inspect.isclass(item := getattr(eh, name))}


def signatures():
    found = {name: getattr(eh, name) for name in eh.__all__}
    for name, kind in _classes().items():
        if issubclass(kind, BaseException) and "__init__" not in vars(kind):
            del found[name]
        if not issubclass(kind, (BaseException, *_HANDICAPS)):
            methods = inspect.getmembers(kind, inspect.isfunction)
            found |= {f"{name}.{key}": method for key, method in methods if key[0] != "_"}
    listed = {name: parameters(function) for name, function in found.items()}
    # These come through **arguments.
    keyword = {"kind": "KEYWORD_ONLY", "default": "None"}
    listed["compare"] += [{"name": name, **keyword} for name in task_arguments()]
    return listed


def attributes():
    found = {}
    for name, kind in _classes().items():
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        own = () if issubclass(kind, (BaseException, *_HANDICAPS)) else dir(kind)
        found[name] = sorted(x for x in {*own, *(one.name for one in fields)} if x[0] != "_")
    return found


def bases():
    public = {*_classes().values(), ValueError, Exception, UserWarning}
    return {
        name: [base.__name__ for base in kind.__mro__[1:] if base in public]
        for name, kind in _classes().items()
    }


def flags():
    root = typer.main.get_command(app)
    return {
        f"{name} {flag}".strip(): {
            "words": 0 if getattr(one, "is_flag", False) else one.nargs,
            "metavar": one.metavar,
            "repeats": one.multiple,
            "required": one.required,
        }
        for name, command in {"": root, **root.commands}.items()
        for one in command.params
        for flag in (*one.opts, *one.secondary_opts)
    }


def json_keys(line):
    """Each key's path, such as binding.limit, in the document that a command prints."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, text in FILES.items():
            Path(name).write_text(text)
        done = CliRunner().invoke(app, [*shlex.split(line), "--json"], catch_exceptions=False)
    return sorted(set(_paths(json.loads(done.stdout))))


def _paths(item, path=()):
    if isinstance(item, list):
        for part in item:
            yield from _paths(part, path)
    elif isinstance(item, dict) and not (path and path[-1] in _FREE_KEYS):
        for key, part in item.items():
            yield ".".join((*path, key))
            yield from _paths(part, (*path, key))


if __name__ == "__main__":
    sections = {
        "signatures": signatures(),
        "attributes": attributes(),
        "bases": bases(),
        "flags": flags(),
        "json": {line: json_keys(line) for line in COMMANDS},
    }
    # One entry a line, so that a diff shows what changed.
    blocks = (
        f"{json.dumps(title)}: {{\n"
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(item)}" for key, item in entries.items())
        + "\n}"
        for title, entries in sections.items()
    )
    PINNED.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
