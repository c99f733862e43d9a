"""Arguments and output where Windows differs. scripts/check-windows runs the real thing."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core

CHART = ",{0},Ken\n{0},0.5,0.7\nKen,0.3,0.5\n"


@pytest.mark.parametrize("name", ["*", "~", "$HOME"])
def test_an_argument_is_not_expanded(name, command, monkeypatch):
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    Path("chart.csv").write_text(CHART.format(name))
    done = command("balance", "chart.csv", "--lock", name, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["row_handicaps"][0] == 0


def test_compare_expands_a_pattern_that_names_no_file(command):
    for name in ("a.csv", "b.csv", "[a].csv"):
        Path(name).write_text(CHART.format("Ryu"))

    def problems(pattern):
        done = command("compare", pattern, "--solvers", "newton", "--json")
        return [run["problem"] for run in json.loads(done.stdout)["runs"]]

    assert problems("?.csv") == ["a.csv", "b.csv"]
    assert problems("[a].csv") == ["[a].csv"]


def test_certify_expands_a_pattern(command):
    command("planted", "dense:3", "--out", "problems.json")
    Path("answers-1.json").write_text("Not JSON.")
    assert "answers-1.json" in command("certify", "problems.json", "answers-*.json").stderr


def test_a_pipe_and_a_file_get_utf8_whatever_the_code_page(tmp_path):
    (tmp_path / "chart.csv").write_text(CHART.format("Ryū → 火"), encoding="utf-8")
    program = [sys.executable, "-m", "evenhand", "balance", "chart.csv"]
    how = {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    assert "Ryū → 火".encode() in subprocess.check_output(program, **how)
    with (tmp_path / "errors.txt").open("wb") as errors:
        subprocess.run([*program, "--lock", "水"], stderr=errors, **how)
    assert "水".encode() in (tmp_path / "errors.txt").read_bytes()
