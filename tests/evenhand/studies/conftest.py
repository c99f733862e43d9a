import gc

import pytest

from evenhand.solvers.parallel.executor import Executor


@pytest.fixture
def in_process(monkeypatch):
    """Run studies without the wait for a worker to start. The list holds the runs really made."""
    made = []

    def run(self, calls, keep):
        for index, call in enumerate(calls):
            made.append(call())
            keep(index, made[-1])

    monkeypatch.setattr(Executor, "run", run)
    monkeypatch.setattr(gc, "collect", lambda: None)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    return made
