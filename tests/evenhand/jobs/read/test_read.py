"""Showing how a file is understood, and handing that chart on."""

import json
from pathlib import Path

import numpy as np
import pytest

import evenhand as eh

COUNTS = ",a,b,c\na,,12-8,5-11\nb,8-12,,9-6\nc,11-5,6-9,\n"
DICE = ",1,2,3\n1,3,2,1\n2,4,3,2\n3,5,4,3\n"


@pytest.fixture(autouse=True)
def _files(command):
    Path("counts.csv").write_text(COUNTS)
    Path("dice.csv").write_text(DICE)


def test_the_keys_are_the_attributes(command):
    document = json.loads(command("read", "counts.csv", "--prior", 0, "--json").stdout)
    assert document == eh.read("counts.csv", prior=0).to_dict()
    assert (document["rows"], document["cols"], document["games"]) == ([*"abc"], [*"abc"], 51)
    assert document["payoffs"][0] == [0.5, 12 / 20, 5 / 16]
    assert eh.read("dice.csv").games is None


def test_sides_that_differ_count_every_cell():
    assert eh.read("counts.csv", symmetric=False, gaps="even").games == 102


@pytest.mark.parametrize("suffix", ["csv", "json", "xlsx", "nfg"])
def test_the_written_chart_reads_back(command, suffix):
    assert command("read", "counts.csv", "--out", f"chart.{suffix}").returncode == 0
    expected = eh.read_game("counts.csv").payoffs
    np.testing.assert_allclose(eh.read_game(f"chart.{suffix}").payoffs, expected, rtol=1e-14)


def test_json_keeps_the_counts_the_scale_and_the_sides():
    eh.write_result(eh.read("counts.csv", out_of=10), "counts.json")
    game = eh.read_game("counts.json")
    assert (game.counts[0, 1].tolist(), game.out_of) == ([12, 8, 0], 10)
    eh.write_result(eh.read("dice.csv", symmetric=False), "dice.json")
    assert eh.read_game("dice.json").sides_differ


def test_the_input_is_not_written_over():
    with pytest.raises(eh.InputError, match="counts.csv"):
        eh.write_result(eh.read("counts.csv"), "counts.csv")
    assert Path("counts.csv").read_text() == COUNTS


def test_a_large_chart_is_shown_in_part():
    assert "the first 40 × 12" in str(eh.read(eh.Game(np.eye(50))))


def test_a_game_remembers_that_its_sides_differ():
    result = eh.balance(eh.read_game("dice.csv", symmetric=False), solver="newton")
    assert (result.handicap, result.symmetric) == ("multiplicative", False)
    assert "win rates out of" not in " ".join(result.notes)
