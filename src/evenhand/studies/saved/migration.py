"""All that differs in the runs that evenhand 0.1 and 0.2 saved."""

from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.trials.runs import Run

# Their fingerprints left out these inputs, when they had these values.
_OMITTED_DEFAULTS: dict[str, list[Any]] = {
    "limits": [None],
    "custom": [None],
    "accuracy": [1e-9],
    "start": [None, "cold"],
    "arguments": [{}],
}


def earlier_inputs(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return a trial's inputs as those releases fingerprinted them."""
    arguments = dict(inputs["arguments"])
    earlier = {
        **inputs,
        "hp": arguments.pop("hp", None),
        "arguments": arguments,
        "versions": inputs["versions"] | {"evenhand": "0.1.0"},  # Both releases wrote this.
    }
    return {key: x for key, x in earlier.items() if x not in _OMITTED_DEFAULTS.get(key, ())}


def upgraded_run(saved: dict[str, Any]) -> dict[str, Any]:
    """Fill in the start that 0.1 did not record. Its only runs with handicaps started warm."""
    return {"start": "warm", **saved} if saved["handicap"] else saved


def notes_on(runs: Iterable[Run]) -> list[str]:
    """Warn of runs from 0.1, which are known by their lack of `passed_options`."""
    count = sum(run.has_finished and run.passed_options is None for run in runs)
    return [f"{count} of them were made with warm starts and fixed tolerances."] if count else []
