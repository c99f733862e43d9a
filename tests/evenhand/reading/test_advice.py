"""Each option that an error advises is followed, and gives the chart that the error promised."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import evenhand as eh

DICE = (Path(__file__).parents[2] / "data" / "failing" / "dice_table.csv").read_text()
ADVICE = re.compile(
    r"--(?:(?:cells|names|layout|gaps|range|sheet|decimal) \S+?(?=[.,]?(?:\s|$))|[a-z-]+)"
)

# For each file, all that its error advises, and the first row that each option then gives.
# None is for an option that needs a value of the user's.
CASES = {
    "two opinions": (
        ",A,B,C; A,5,6,3; B,4.5,5,7; C,7,3,5",
        {"--average": [5, 5.75, 3], "--no-symmetric": [5, 6, 3]},
    ),
    "a typo": (",A,B,C; A,5,6,3; B,40,5,7; C,7,3,5", {"--no-symmetric": [5, 6, 3]}),
    "a copied triangle": (
        ",A,B,C; A,50,55,47; B,55,50,52; C,47,52,50",
        {"--no-symmetric": [50, 55, 47]},
    ),
    "dice": (DICE, {"--no-symmetric": [3, 2, 1, 1, 0, 0, 0]}),
    "two tallies": (
        ",A,B; A,-,11-8-0; B,9-12-0,-",
        {"--cells results": [0.5, 24 / 42], "--average": [0.5, 12.5 / 22]},
    ),
    "games by who went first": (",A,B; A,-,9-1-0; B,3-2-0,-", {"--cells results": [0.5, 12 / 17]}),
    "wins": (
        ",A,B,C; A,,3,40; B,15,,7; C,8,22,",
        {"--cells wins": [0.5, 0.2, 0.82], "--symmetric": None, "--no-symmetric": None},
    ),
    "numbers as names": (
        "level,1,2; A,4,5; B,6,9",
        {"--names both": [4, 5], "--names rows": [1, 2]},
    ),
    "a total that is off": (
        ",X,Y,Sum; A,1,2,7; B,4,3,3",
        {"--totals": [1, 2], "--no-totals": [1, 2, 7]},
    ),
    "a gap": (
        ",A,B,C; A,5,6,; B,4,5,6; C,,4,5",
        {
            "--gaps even": [5, 6, 5],
            "--gaps estimate": [5, 6, 90 / 13],
            "--gaps drop": [5, 6],
            "--min-games": None,
        },
    ),
    "a separator": (',X; A,"1,250"', {"--decimal ,": [1.25], "--decimal .": [1250]}),
    "pairs or counts": (
        ',A,B; A,-,"(3, 1)"; B,"(1, 3)","(1, 1)"',
        {"--cells counts": [0.5, 4 / 6]},
    ),
    "stats": (",HP,Speed; A,80,2; B,65,3", {"--cells payoffs": [80, 2]}),
    "two tables": (",X,Y; A,1,2; B,4,3; ; ,V,W; C,5,6; D,8,7", {"--range A1:C3": [1, 2]}),
}


def saved(case):
    Path("chart.csv").write_text(CASES[case][0].replace("; ", "\n"))
    return "chart.csv"


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice(command, case):
    first_rows = CASES[case][1]
    assert set(ADVICE.findall(command("read", saved(case)).stderr)) == set(first_rows)
    for advice, row in first_rows.items():
        if row is not None:
            document = json.loads(command("read", "chart.csv", *advice.split(), "--json").stdout)
            np.testing.assert_allclose(document["payoffs"][0], row, atol=1e-6)


def test_an_edge_beside_a_blank_diagonal_keeps_its_scale(read):
    text = ",A,B,C; A,,.64,.44; B,.45,,.72; C,.63,.35,"
    with pytest.raises(eh.InputError, match="average=True.*fill in the diagonal"):
        read(text)
    game = read(text, average=True)
    assert (game.out_of, game.payoffs[0].tolist()) == (1, pytest.approx([0.5, 0.595, 0.405]))


def test_compare_has_the_options_that_it_advises(command):
    study = ("compare", saved("a gap"), "--solvers", "newton")
    assert "--gaps even" in command(*study).stderr
    assert command(*study, "--gaps", "even").returncode == 0
    assert "Leave out --gaps." in command("compare", "ssf2t", "--gaps", "even").stderr


def test_a_study_says_where_the_options_go(command):
    Path("study.toml").write_text(f"problems = ['{saved('a gap')}']")
    assert "`evenhand read` first" in command("compare", "study.toml").stderr
    with pytest.raises(eh.InputError, match='gaps="even".*Give them to read_game'):
        eh.compare("chart.csv")
