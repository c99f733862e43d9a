"""No file that a command is asked for is dropped."""

import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "balance hazard-units",
        "nash hazard-units",
        "edit hazard-units",
        "read hazard-units",
        "duel street-fight --hp 2 2",
        "roster made-up-roster --step 8 --max-changes 1",
        "review log.csv log.csv",
    ],
)
def test_every_out_is_written(command, line):
    Path("log.csv").write_text("winner,loser\n" + "A,B\nB,A\nB,C\nC,A\n" * 5)
    assert command(*line.split(), "--out", "a.json", "--out", "b.csv").returncode == 0
    assert json.loads(Path("a.json").read_text())["format"] == 1
    assert "," in Path("b.csv").read_text()


def test_a_figure_goes_to_the_pictures_alone(command):
    flags = "--out", "a.json", "--figure", "handicaps"
    assert "a.json is no picture" in command("balance", "hazard-units", *flags).stderr
    assert command("balance", "hazard-units", *flags, "--out", "b.svg").returncode == 0
    assert sorted(path.name for path in Path().iterdir()) == ["a.json", "b.svg"]


def test_a_model_goes_to_several_files(command):
    assert command("export", "ssf2t", "--nash", "--out", "a.lp", "--out", "b.nl").returncode == 0
    assert {"a.lp", "b.nl"} <= {path.name for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "planted dense:3 --out a.json --out=b.json",
        "roster made-up-roster --chart-out a.csv --chart-out b.csv",
        "compare dense:3 --profile a.png --profile b.png",
    ],
)
def test_a_flag_for_one_file_refuses_two(command, line):
    done = command(*line.split())
    assert (done.returncode, "is given twice" in done.stderr) == (2, True)
    assert not list(Path().iterdir())
