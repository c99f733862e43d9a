"""A digest of all that a run depends on, by which a saved run is known to be the same.

The digests of sources and limits include the names of their classes and fields. A change to those
needs a step in `migration`, and tests/released/test_stored_files.py fails until it has one.
"""

import hashlib
import inspect
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.duel.duel import Duel, has_only_damages, rules_as_text
from evenhand.problems.game import Game
from evenhand.problems.matches import Matches
from evenhand.problems.tune.stats import StatSheet
from evenhand.studies import environment
from evenhand.trials.runs import LimitSet, Source, Trial

_MADE_BY_PYTHON = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")


def fingerprint(inputs: Mapping[str, Any]) -> str:
    return _digest(json.dumps(inputs, sort_keys=True).encode())


def inputs_of_trials(trials: Sequence[Trial]) -> Iterator[dict[str, Any]]:
    """Yield all that each trial's run depends on, as JSON data with digests for the large parts."""
    of_source, of_limits, of_function = cache(_of_source), cache(_of_limits), cache(_of_object)
    added = {trial.solver: trial.added for trial in trials if trial.added}
    of_solver = {name: _of_object(solver) for name, solver in added.items()}
    for trial in trials:
        versions = dict(environment.packages(trial.solver))
        versions.pop("evenhand", None)  # A new release keeps the saved runs.
        yield {
            "problem": trial.problem,
            "source": of_source(trial.source),
            "task": trial.task,
            "arguments": trial.arguments,
            "handicap": trial.handicap,
            "custom": of_function(trial.custom) if trial.custom else None,
            "limits": of_limits(trial.limits) if trial.limits else None,
            "seed": trial.seed,
            "solver": trial.solver,
            "added": of_solver.get(trial.solver),
            "objective": trial.objective,
            "modeler": trial.modeler,
            "time_limit": trial.time_limit,
            "options": trial.options,
            "accuracy": trial.accuracy,
            "start": trial.start,
            "versions": versions,
        }


def _of_source(source: Source) -> str:
    if isinstance(source, Game):  # The names decide whether it is symmetric.
        labels = repr((source.rows, source.cols, source.out_of))
        if source.sides_differ:
            labels += " apart"
        return _digest(labels.encode(), source.payoffs.tobytes())
    if isinstance(source, Duel) and not has_only_damages(source):
        return _digest(rules_as_text(source).encode())
    if isinstance(source, Duel):
        labels = repr((source.probabilities.shape, source.damages.tolist()))
        return _digest(labels.encode(), source.probabilities.tobytes())
    if isinstance(source, Matches):
        won, lost, drawn = source.results.T
        first, second = source.members.astype(np.intp).swapaxes(0, 1)
        players = None if source.players is None else source.players.astype(np.intp)
        games = won + drawn / 2, won + lost + drawn
        parts = source.names, first, second, *games, source.ratings, players, source.is_ordered
        return _digest(
            *(x.tobytes() if isinstance(x, np.ndarray) else repr(x).encode() for x in parts)
        )
    return _digest(repr(source.stats).encode()) if isinstance(source, StatSheet) else repr(source)


def _of_limits(limits: LimitSet) -> list[str]:
    if not limits.files:
        return [_of_object(limits.limits)]
    return [limits.name, *(_digest(path.read_bytes()) for path in limits.files)]


def _of_object(thing: object) -> str:
    """Digest an object's pickle, and the source of the user's modules that it names.

    A pickle holds the code of a script's functions, but only the names of a module's.
    """
    import cloudpickle

    modules, files = {}, set()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> list[str] | None:
            """Leave out a script's folder, and a set's order, which differs by process."""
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
        if name != "__main__" and not name.startswith("evenhand."):
            with suppress(OSError, TypeError):  # It is compiled.
                stream.write(inspect.getsource(module).encode())
    return _digest(stream.getvalue())


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
