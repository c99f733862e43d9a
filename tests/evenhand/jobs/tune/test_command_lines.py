"""How a simulator's command is split and started. scripts/check-windows runs it on Windows."""

import re
import subprocess
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.solvers.tune.games import command_lines


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(command_lines, "_ON_WINDOWS", True)
    monkeypatch.setenv("COMSPEC", r"C:\Windows\cmd.exe")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Make a program on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def make(name):
        (tmp_path / name).write_text("No system can run this.")
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    return make


@pytest.fixture
def unstarted(monkeypatch):
    """Make `start` return the command and the environment that the system would get."""
    monkeypatch.setattr(subprocess, "Popen", lambda command, env, **_: (command, env))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\games\engine.exe -n #1", [r"C:\games\engine.exe", "-n", "#1"]),
        (r'"C:\O' + r"'Neil games\e.exe" + '" x', [r"C:\O'Neil games\e.exe", "x"]),
        (r"python 'C:\my games\engine.py'", ["python", r"C:\my games\engine.py"]),
        (r'\\host\e.exe --in="C:\my data\" ""', [r"\\host\e.exe", "--in=C:\\my data\\", ""]),
    ],
)
def test_paths_of_windows_survive_splitting(command, words, on_windows):
    assert command_lines.split(command) == words


def test_elsewhere_a_backslash_escapes():
    assert command_lines.split(r"python my\ engine.py") == ["python", "my engine.py"]


def test_the_system_is_given_the_program_that_the_path_leads_to(program, on_windows, unstarted):
    python = program("python")
    assert command_lines.start(["python", "R&D.py"])[0] == [python, "R&D.py"]


@pytest.mark.parametrize("name", ["play.cmd", "PLAY.BAT"])
def test_a_batch_file_is_run_by_cmd_with_its_arguments_as_text(
    name, program, on_windows, unstarted
):
    file = program(name)
    line, variables = command_lines.start([name, "-n", "R&D", "%OS%", 'a "b"', "", "C:\\a b\\"])
    once_expanded = re.sub(r"%(\w+)%", lambda found: variables[found[1]], line)
    arguments = r'-n "R&D" "%OS%" "a ""b""" "" "C:\a b\\"'
    assert once_expanded == rf'"C:\Windows\cmd.exe" /d /v:off /s /c "{file} {arguments}"'


def test_a_batch_file_is_refused_a_line_break(program, on_windows):
    with pytest.raises(eh.InputError, match="line break"):
        command_lines.start([program("play.cmd"), "two\nlines"])


def test_a_program_that_is_found_and_does_not_start(program, command):
    Path("stats.csv").write_text("name,stat,value,min,max\nAnt,hp,4,2,9\nBee,hp,8,2,9\n")
    done = command("tune", "stats.csv", "--command", program("engine.py"))
    assert done.returncode == 2
    assert re.search("engine.py does not start .* by its interpreter", done.stderr)
