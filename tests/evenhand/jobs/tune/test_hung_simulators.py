"""However a run ends, no process that it started is left."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from processes import has_ended, wait_until

# It leaves a child, one in a session of its own, and an orphan in another. Then it hangs or fails.
GAME = """
import ctypes, os, pathlib, subprocess, sys

def play(*_):
    pids = [os.getppid(), os.getpid()]
    for is_apart in (False, True):
        sleep = subprocess.Popen(["sleep", "600"], stdout=2, start_new_session=is_apart)
        pids.append(sleep.pid)
    if sys.platform == "linux":
        orphaning = ["sh", "-c", "sleep 600 >&2 & echo $!"]
        pids.append(int(subprocess.check_output(orphaning, start_new_session=True)))
    pathlib.Path("pids.part").write_text(" ".join(map(str, pids)))
    os.rename("pids.part", "pids")
    if os.environ["ENDING"] == "crash":
        os._exit(7)
    ctypes.PyDLL(None).sleep(600)  # Like compiled code that never lets Python run.

if __name__ == "__main__":
    play()
"""
# A shell starts its background jobs with SIGINT ignored.
EVENHAND = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "from evenhand.cli import main; main()"
)
SIMULATORS = {"--simulator": "game.py:play", "--command": f'"{sys.executable}" -S game.py'}


@pytest.mark.parametrize("flag", SIMULATORS)
@pytest.mark.parametrize("ending", ["timeout", "crash", "SIGINT", "SIGTERM", "SIGKILL"])
def test_the_whole_tree_ends(ending, flag, tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "stats.csv").write_text("name,stat,value,min,max\nAnt,hp,4,2,9\nBee,hp,8,2,9\n")
    seconds = "3" if ending == "timeout" else "600"
    arguments = ["tune", "stats.csv", flag, SIMULATORS[flag], "--timeout", seconds]
    with subprocess.Popen(
        [sys.executable, "-c", EVENHAND, *arguments],
        cwd=tmp_path,
        env=os.environ | {"ENDING": ending},
        start_new_session=True,
    ) as running:
        try:
            wait_until((tmp_path / "pids").exists)
            if ending.startswith("SIG"):
                os.killpg(running.pid, getattr(signal, ending))  # As a terminal does.
            code = running.wait(120)
        finally:
            running.kill()
    assert code == {"timeout": 4, "crash": 4, "SIGINT": 130, "SIGTERM": -15, "SIGKILL": -9}[ending]
    pids = (tmp_path / "pids").read_text().split()
    try:
        wait_until(lambda: all(map(has_ended, pids)))
    except AssertionError:
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(int(pid)).kill()
        raise
