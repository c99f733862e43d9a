import signal
import subprocess
import sys

import pytest

HEAVY = {
    "cvxpy",
    "pyomo",
    "pandas",
    "matplotlib",
    "scipy",
    "dask",
    "distributed",
    "openpyxl",
    "flask",
}

STUCK_IN_C = """
import itertools, signal, sys
import evenhand as eh
from evenhand import cli

def never_returns(equations):
    print("started", file=sys.stderr, flush=True)
    sum(itertools.repeat(0))

signal.signal(signal.SIGINT, signal.default_int_handler)
eh.register_solver("stuck", method=never_returns)
sys.argv = ["evenhand", "balance", "ssf2t", "--solver", "stuck"]
cli.main()
"""


@pytest.mark.parametrize(
    "arguments",
    [["-c", "import evenhand"], ["-m", "evenhand", "--help"], ["-m", "evenhand", "nash", "-h"]],
)
def test_no_heavy_library_is_loaded_before_it_is_needed(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & HEAVY


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_ctrl_c_ends_a_solver_that_never_returns_to_python():
    with subprocess.Popen(
        [sys.executable, "-c", STUCK_IN_C], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stderr.readline() == "started\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
            assert process.stderr.read() == ""
        finally:
            process.kill()
