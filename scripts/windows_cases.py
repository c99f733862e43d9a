"""The commands as a designer on Windows runs them. scripts/check-windows runs this under Wine."""

import json
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import psutil

EVENHAND = str(Path(sys.executable).with_name("evenhand.exe"))
STATS = "name,stat,value,min,max,step\nAnt,power,4,2,12,1\nBee,power,8,,,\n"
CHART = ",Ryū,火\nRyū,0.5,0.7\n火,0.3,0.5\n"
TUNE = ("tune", "stats.csv", "--games", "2000")
ENGINE = """
import json, pathlib, sys
pathlib.Path("started.json").write_text(json.dumps([sys.prefix, *sys.argv[1:]]))
for line in sys.stdin:
    ask = json.loads(line)
    mine, theirs = (ask["stats"][ask[side]]["power"] for side in "ab")
    print(ask["games"] * mine / (mine + theirs), flush=True)
"""
# It starts a program of its own, and then hangs or, with an argument, ends.
HUNG = """
import os, pathlib, subprocess, sys, time
nowhere = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], **nowhere)
pathlib.Path("pids.part").write_text(f"{os.getppid()} {os.getpid()} {child.pid}")
os.replace("pids.part", "pids")
if not sys.argv[1:]:
    time.sleep(300)
"""
# It presses Ctrl-C in the console of the process that it is given.
CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""
SECONDS_TO_WAIT = 60  # It only keeps a broken check from hanging.


def evenhand(*arguments: str) -> str:
    done = subprocess.run([EVENHAND, *arguments], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def wait_until(condition: Callable[[], object], failure: str) -> None:
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while not condition():
        assert time.monotonic() < deadline, failure
        time.sleep(0.1)


def each_job_runs() -> None:
    evenhand("balance", "ssf2t", "--bounds", "-0.3", "0.3", "--out", "report.html")
    evenhand("read", "chart.csv")
    evenhand("nash", "pokemon", "--modeler", "pyomo")
    evenhand("edit", "ssf2t")
    evenhand("duel", "street-fight", "--hp", "6", "6")
    evenhand("roster", "made-up-roster", "--step", "4", "--jobs", "2")
    evenhand("compare", "ssf2t", "--solvers", "newton,clarabel", "--jobs", "2")
    evenhand("export", "ssf2t", "--out", "model.nl")
    evenhand("solvers")


def a_star_stays_a_star() -> None:
    evenhand("edit", "ssf2t", "--price", "Ryu", "*", "3")


def compare_takes_a_pattern() -> None:
    assert "chart" in evenhand("compare", "ch*.csv", "--solvers", "newton")


def a_pipe_gets_text_as_it_is() -> None:
    assert "4 → 8" in evenhand(*TUNE, "--command", f'"{sys.executable}" engine.py')
    assert "火" in evenhand("balance", "chart.csv")


def python_is_the_active_one() -> None:
    evenhand(*TUNE, "--command", "python engine.py")
    (prefix,) = json.loads(Path("started.json").read_text())
    assert Path(prefix).samefile(sys.prefix), prefix


def a_batch_file_gets_its_arguments_as_text() -> None:
    Path("my tools").mkdir()
    Path("my tools/play.cmd").write_text("@python engine.py %*\n")
    Path("play.bat").write_text("@python engine.py %*\n")
    # A % can't be tried here. Wine's cmd.exe expands variables twice, and that of Windows once.
    words = ["plain", "two words", "R&D", "a|b>c", "^", "", "C:\\my games\\", "Ryū"]
    for program in ("play", r'"my tools\play.cmd"'):
        evenhand(*TUNE, "--command", " ".join([program, *(f'"{word}"' for word in words)]))
        given = json.loads(Path("started.json").read_text())[1:]
        assert given == words, given


def _nothing_outlives(end: Callable[["subprocess.Popen[bytes]"], object], *flags: str) -> None:
    with subprocess.Popen(
        [EVENHAND, *TUNE, *flags],
        stderr=subprocess.DEVNULL,
        creationflags=subprocess.CREATE_NO_WINDOW,  # A console of its own.
    ) as running:
        wait_until(Path("pids").exists, "The simulator never started.")
        end(running)
    pids = set(map(int, Path("pids").read_text().split()))
    wait_until(lambda: pids.isdisjoint(psutil.pids()), "The simulator's processes still run.")


def nothing_outlives_a_timeout() -> None:
    _nothing_outlives(subprocess.Popen.wait, "--command", "python hung.py", "--timeout", "10")


def nothing_outlives_an_error() -> None:
    _nothing_outlives(subprocess.Popen.wait, "--command", "python hung.py end")


def nothing_outlives_a_kill() -> None:
    _nothing_outlives(subprocess.Popen.kill, "--command", "python hung.py")


def nothing_outlives_ctrl_c() -> None:
    def interrupt(running: "subprocess.Popen[bytes]") -> None:
        subprocess.run([sys.executable, "-c", CTRL_C, str(running.pid)], check=True)
        assert running.wait() == 130, running.returncode

    _nothing_outlives(interrupt, "--command", "python hung.py")


def passes(case: Callable[[], None]) -> bool:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        files = {"stats.csv": STATS, "chart.csv": CHART, "engine.py": ENGINE, "hung.py": HUNG}
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8")
        try:
            case()
        except Exception:
            print(f"FAILED {case.__name__}\n{traceback.format_exc(limit=-1)}")
            return False
    print(f"passed {case.__name__}")
    return True


CASES = (
    each_job_runs,
    a_star_stays_a_star,
    compare_takes_a_pattern,
    a_pipe_gets_text_as_it_is,
    python_is_the_active_one,
    a_batch_file_gets_its_arguments_as_text,
    nothing_outlives_a_timeout,
    nothing_outlives_an_error,
    nothing_outlives_a_kill,
    nothing_outlives_ctrl_c,
)

if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    failed = [case for case in CASES if not passes(case)]
    sys.exit(bool(failed))
