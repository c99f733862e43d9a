"""Running one of the page's tasks in a worker process."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from evenhand.app.forms import OFFERED
from evenhand.app.tasks.context import Context, Json
from evenhand.jobs.memory import Memory, keeping_charts
from evenhand.problems.game import Game
from evenhand.solvers.parallel.processes import checkpoint
from evenhand.solvers.progress import Activity, Cancelled, Watcher, watched_by

_CHARTS = Memory[Game](6)
_SECONDS_BETWEEN_COUNTS = 0.1


def run_task(context: Context, request: Json, stop_file: Path) -> Json:
    """Return the task's `value`, or an `error`, or that it was `cancelled`."""
    try:
        job = OFFERED.get(request.get("job", ""))
        spelling = context.spelling(job) if job else nullcontext()
        temporary = _temporary_files_in(context.uploads.folder)
        with watched_by(_Reporter(stop_file)), keeping_charts(_CHARTS), spelling, temporary:
            return {"value": _tasks()[request["task"]](context, request)}
    except Cancelled:
        return {"cancelled": True}
    except Exception as error:
        return {"error": context.error(error)}


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """What a killed job leaves behind, such as a solver's input, then goes at the end."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def _tasks() -> dict[str, Callable[[Context, Json], Json]]:
    from evenhand.app.tasks import answers, data, exports, fight  # They load Matplotlib.

    return {
        "warm_up": _warm_up,
        "identify": data.identify,
        "look": data.look,
        "edit_table": data.edit_table,
        "edit_cell": data.edit_cell,
        "answer": answers.answer,
        "figures": answers.figures,
        "offers": exports.offers,
        "export": exports.export,
        "state": fight.state,
        "play": fight.play,
    }


def _warm_up(context: Context, request: Json) -> Json:
    import cvxpy  # noqa: F401  Most first answers would wait for it.

    return {}


class _Reporter(Watcher):
    def __init__(self, stop_file: Path) -> None:
        self._stop_file, self._doing, self._counted_at = stop_file, "", 0.0

    @property
    def is_cancelled(self) -> bool:  # type: ignore[override]
        return self._stop_file.exists()

    def show_activities(self, activities: tuple[Activity, ...]) -> None:
        if activities and activities[-1].name != self._doing:
            self._doing = activities[-1].name
            checkpoint({"doing": self._doing})

    def show_count(self, label: str, done: int, total: int) -> None:
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._counted_at = time.monotonic()
            checkpoint({"doing": label, "done": int(done), "total": int(total)})
