"""Neither a closed pipe nor a full disk loses what could be kept."""

import errno
import gc
import json
import os
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import evenhand as eh

BALANCE = ("balance", "hazard-units", "--solver", "newton")
ROSTER = ("roster", "made-up-roster", "--step", 8, "--max-changes", 1)
NO_SPACE = "can't be written: No space left on device. Make room, or write to another disk.\n"


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def into_closed_pipe(command):
    def run(*arguments):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "w") as pipe, redirect_stdout(pipe), redirect_stderr(pipe):
            return command(*arguments).returncode

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        (*BALANCE, "--out", "a.json"),
        ("nash", "ssf2t", "--solver", "highs", "--verbose", "--out", "a.csv"),
        ("export", "hazard-units", "--nash", "--out", "a.mps"),  # It warns as it writes.
    ],
    ids=lambda arguments: arguments[0],
)
@pytest.mark.filterwarnings("always:This MPS file maximizes")
def test_a_closed_pipe_loses_no_file(into_closed_pipe, arguments):
    assert into_closed_pipe(*arguments) == 0
    assert Path(arguments[-1]).stat().st_size > 100


def test_a_closed_pipe_hides_no_error(into_closed_pipe):
    assert into_closed_pipe("balance", "nonesuch") == 2


def test_the_file_is_there_before_anything_is_printed(command, monkeypatch):
    seen = []
    monkeypatch.setattr("typer.echo", lambda *_, **__: seen.append(Path("a.csv").exists()))
    command(*BALANCE, "--out", "a.csv")
    assert set(seen) == {True}


def test_a_full_disk_loses_neither_the_result_nor_the_earlier_file(command, monkeypatch):
    Path("a.json").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    done = command(*BALANCE, "--json", "--out", "a.json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "balanced")
    assert done.stderr.endswith(f"Error: a.json {NO_SPACE}")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.json", "earlier")]


def test_one_failed_file_loses_no_other(command, monkeypatch):
    monkeypatch.setattr("evenhand.cli.jobs.write_game", full_disk)
    done = command(*ROSTER, "--out", "a.csv", "--chart-out", "b.csv")
    assert (done.returncode, Path("a.csv").read_text()[:10]) == (2, "fighter,hp")
    assert done.stdout.startswith("These hit points")
    assert done.stderr.endswith(NO_SPACE)


def test_no_room_for_a_temporary_file(command, monkeypatch):
    monkeypatch.setattr(tempfile, "mkdtemp", full_disk)
    done = command("export", "hazard-units", "--nash", "--out", "a.lp")
    assert (done.returncode, done.stderr) == (2, f"Error: A temporary file for a.lp {NO_SPACE}")


def test_no_room_for_standard_output(command, monkeypatch):
    write, output = os.write, sys.stdout.fileno()
    with monkeypatch.context() as patch:
        patch.setattr(
            os, "write", lambda to, data: (full_disk if to == output else write)(to, data)
        )
        done = command(*BALANCE, "--out", "a.json")
    assert done.returncode == 2
    assert done.stderr.endswith(f"Error: Standard output {NO_SPACE}")
    assert json.loads(Path("a.json").read_text())["status"] == "balanced"


def test_a_workbook_that_runs_out_of_room_leaves_no_traceback(tmp_path):
    """pytest fails a test in which the garbage collector meets an error."""
    resource = pytest.importorskip("resource")
    game, usual = eh.example("ssf2t"), resource.getrlimit(resource.RLIMIT_FSIZE)
    eh.write_game(game, tmp_path / "a.xlsx")
    earlier = (tmp_path / "a.xlsx").read_bytes()
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(eh.InputError, match="a.xlsx can't be written: File too large"):
            eh.write_game(game, tmp_path / "a.xlsx")
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (tmp_path / "a.xlsx").read_bytes() == earlier


def test_runs_are_saved_only_in_an_ordinary_file(command):
    os.mkfifo("pipe")
    done = command("compare", "dense:3", "--solvers", "newton", "--save", "pipe")
    assert (done.returncode, "is not an ordinary file" in done.stderr) == (2, True)
