"""A digest of all that a run depends on, by which a saved run is known to be the same."""

import hashlib
import inspect
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.duel.duel import Duel, has_only_damages, rules_as_text
from evenhand.problems.game import Game
from evenhand.problems.tune.stats import StatSheet
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.studies import environment
from evenhand.trials.runs import ACCURACY, LimitSet, Source, Trial

# Choices that the first fingerprints lacked. Leaving out their defaults keeps those valid.
_UNSAID: dict[str, list[Any]] = {
    "limits": [None],
    "custom": [None],
    "accuracy": [ACCURACY],
    "start": [None, "cold"],
    "arguments": [{}],
    "is_integer": [False, True],  # It follows from the rest.
}
# A new release of evenhand keeps the saved runs, so each counts as the first one here.
_FIRST_RELEASE = {"evenhand": "0.1.0"}
_MADE_BY_PYTHON = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")


def fingerprints(trials: Sequence[Trial]) -> list[str]:
    of_source, of_limits, of_function = cache(_of_source), cache(_of_limits), cache(_of_object)
    added = {trial.solver: trial.added for trial in trials if trial.added}
    of_solver = {name: _of_object(solver) for name, solver in added.items()}
    inputs = (
        {key: item for key, item in vars(trial).items() if item not in _UNSAID.get(key, ())}
        | ({"limits": of_limits(trial.limits)} if trial.limits else {})
        | ({"custom": of_function(trial.custom)} if trial.custom else {})
        | {
            "source": of_source(trial.source),
            "added": of_solver.get(trial.solver),
            "versions": environment.packages(trial.solver) | _FIRST_RELEASE,
        }
        for trial in trials
    )
    return [_digest(json.dumps(one, sort_keys=True).encode()) for one in inputs]


def _of_source(source: Source) -> str:
    if isinstance(source, Game):  # The names decide whether it is symmetric.
        labels = repr((source.rows, source.cols, source.out_of)) + " apart" * source.sides_differ
        return _digest(labels.encode(), source.payoffs.tobytes())
    if isinstance(source, Duel) and not has_only_damages(source):
        return _digest(rules_as_text(source).encode())
    if isinstance(source, Duel):
        labels = repr((source.probabilities.shape, source.damages.tolist()))
        return _digest(labels.encode(), source.probabilities.tobytes())
    if isinstance(source, MatchLog):
        parts = [
            x.tobytes() if isinstance(x, np.ndarray) else repr(x).encode()
            for x in vars(source).values()
        ]
        return _digest(*parts)
    return _digest(repr(source.stats).encode()) if isinstance(source, StatSheet) else repr(source)


def _of_limits(limits: LimitSet) -> list[str]:
    if not limits.files:
        return [_of_object(limits.limits)]
    return [limits.name, *(_digest(path.read_bytes()) for path in limits.files)]


def _of_object(thing: object) -> str:
    """A pickle holds the code of a script's functions, but only the names of a module's."""
    import cloudpickle

    modules, files = {}, set()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> list[str] | None:
            """A script's folder does not count, nor a set's order, which differs by process."""
            if isinstance(item, str) and item in files:
                return [Path(item).name]
            is_names = isinstance(item, set | frozenset) and all(type(x) is str for x in item)
            return sorted(item) if is_names else None

        def reducer_override(self, item: Any) -> Any:
            if inspect.isclass(item) and item.__module__.startswith("evenhand."):
                return str, (item.__qualname__,)  # Our own code counts by its name alone.
            if inspect.isfunction(item):
                files.update([item.__code__.co_filename, item.__globals__.get("__file__")])
            is_code = inspect.isroutine(item) or inspect.isclass(item) or inspect.ismodule(item)
            if is_code and (module := inspect.getmodule(item)):
                modules[module.__name__] = module
            if inspect.isclass(item) and item.__module__ == "__main__":
                # cloudpickle would give it a random id. This pickle is never loaded.
                own = {key: one for key, one in vars(item).items() if key not in _MADE_BY_PYTHON}
                return str, (item.__qualname__,), (item.__bases__, own)
            return super().reducer_override(item)

    stream = io.BytesIO()
    with suppress(Exception):  # Then it can't reach a worker either, and its runs say so.
        Pickler(stream).dump(thing)
    for name, module in modules.items():
        if name != "__main__":
            with suppress(OSError, TypeError):  # It is compiled.
                stream.write(inspect.getsource(module).encode())
    return _digest(stream.getvalue())


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
