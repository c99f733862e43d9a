"""All that differs in the runs of format 1, which evenhand 0.1 and 0.2 saved.

Each line is upgraded by what it lacks, since a file of format 1 may have been added to since.
"""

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
_RESIDUAL_IS_RELATIVE = ("duel", "band", "skill")


def earlier_inputs(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return a trial's inputs as those releases fingerprinted them."""
    arguments = dict(inputs["arguments"])
    versions = inputs["versions"] | {"evenhand": "0.1.0"}  # Both releases wrote this.
    if inputs["solver"] == "auto":  # It could not yet choose PIQP.
        versions.pop("piqp", None)
    earlier = {
        **inputs,
        "hp": arguments.pop("hp", None),
        "arguments": arguments,
        "versions": versions,
    }
    return {key: x for key, x in earlier.items() if x not in _OMITTED_DEFAULTS.get(key, ())}


def upgraded_run(saved: dict[str, Any]) -> dict[str, Any]:
    """Fill in what a run of format 1 did not record, as far as that is known."""
    known: dict[str, Any] = {}
    if saved["handicap"]:  # In 0.1, which recorded no start, these all started warm.
        known["start"] = "warm"
    if saved["task"] in _RESIDUAL_IS_RELATIVE:
        known["relative_residual"] = saved["residual"]
    return saved | {key: item for key, item in known.items() if key not in saved}


def notes_on(runs: Iterable[Run]) -> list[str]:
    """Say what these runs of format 1 lack. Those from 0.1 have no `passed_options`."""
    finished, notes = [run for run in runs if run.has_finished], []
    if count := sum(run.relative_residual is None for run in finished):
        notes.append(
            f"An earlier release saved {count} of them without a relative residual, so that column "
            "and the plot of errors leave them out. Save to a new file to make them again."
        )
    if count := sum(run.passed_options is None for run in finished):
        notes.append(
            f"{count} of them were made with warm starts and fixed tolerances. Warm runs are "
            "ranked apart from cold ones."
        )
    return notes
