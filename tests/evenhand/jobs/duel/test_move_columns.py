"""Columns of a move table that the user must explain, drains, and the doubt of a log."""

import json
from itertools import product
from pathlib import Path

import pytest
from fights import row
from oracles import DATA
from scipy.stats import beta

import evenhand as eh
from evenhand.writing.plot import view_of

FAILING = DATA / "failing"
HEADER = "move,opponent_move,probability,damage_taken,damage_dealt"


def value(command, *arguments):
    done = command("duel", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["value"]


def test_a_column_of_numbers_is_refused_and_both_mends_work(command):
    fight = FAILING / "duel_stamina.csv", "--hp", 5, 5
    done = command("duel", *fight)
    assert done.returncode == 2
    assert "--resource stamina=CAP" in done.stderr
    assert "--ignore stamina" in done.stderr
    assert value(command, *fight, "--resource", "stamina=2") == 0.5  # No super is ever paid for.
    assert value(command, *fight, "--ignore", "Stamina") == 1


@pytest.mark.parametrize(
    ("heading", "cells", "is_refused"),
    [
        ("regen", ["1", ""], True),
        ("Chip damage", ["-", "0.5"], True),
        ("opponent_guard", ["-1", "n/a"], True),
        ("regen", ["0", "0"], False),
        ("comment", ["a trade", "punish"], False),
    ],
)
def test_which_columns_need_a_word(tmp_path, heading, cells, is_refused):
    path = tmp_path / "moves.csv"
    path.write_text(f"{HEADER},{heading}\na,a,0.5,0,1,{cells[0]}\na,a,0.5,1,0,{cells[1]}\n")
    if is_refused:
        with pytest.raises(eh.InputError, match=f"numbers under '{heading}'"):
            eh.read_duel(path)
    duel = eh.read_duel(path, ignore=heading if is_refused else None)
    assert heading in duel.notes[0]


def test_rosters_and_studies_take_the_same_words(command):
    lines = "Ogre,Imp,a,a,0.5,0,1,7\nOgre,Imp,a,a,0.5,1,0,9\n"
    Path("moves.csv").write_text(f"fighter,opponent,{HEADER},frames\n{lines}")
    Path("hp.csv").write_text("fighter,hp,min_hp,max_hp\nOgre,2,1,4\nImp,1,1,4")
    for words in (
        ["roster", "moves.csv", "hp.csv"],
        ["compare", "moves.csv", "--solvers", "simplex", "--hp", 1, 1],
    ):
        assert "--ignore frames" in command(*words).stderr
        assert command(*words, "--ignore", "frames").returncode == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ignore stamena", "Did you mean 'stamina'"),
        ("--ignore damage_dealt", "no optional column"),
        ("--drain stamina", "--resource stamina=CAP"),
    ],
)
def test_words_that_fit_no_column(command, flags, message):
    done = command("duel", FAILING / "duel_stamina.csv", "--hp", 1, 1, *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_drain_makes_no_move_illegal(command):
    flags = "--hp", 1, 1, "--resource", "drive=6"
    assert "give --drain drive" in command("duel", FAILING / "drain.csv", *flags).stderr
    # With block legal, it is matching pennies.
    assert value(command, FAILING / "drain.csv", *flags, "--drain", "drive") == 0.5
    text = (FAILING / "drain.csv").read_text()
    Path("own.csv").write_text(text.replace("_drive", "_drive_drain").replace("-1", "1"))
    assert value(command, "own.csv", *flags) == 0.5


@pytest.mark.parametrize(("start", "drain"), list(product(range(5), (1, 2, 3))))
def test_a_resource_is_drained_to_0_then_refilled_and_spent(start, drain):
    rows = [
        row("hit", "wait", "sap", 1, following="rest", drive_drain=drain),
        row("rest", "wait", "wait", 1, following="last", drive=1),
        row("last", "wait", "wait", 1, following="loss"),
        row("last", "super", "wait", 1, following="win", drive=-2),
    ]
    fight = eh.solve_duel(eh.Duel(rows, resources={"drive": 4}), (1, 1), have={"drive": (start, 0)})
    assert fight.value == (max(start - drain, 0) + 1 >= 2)


def test_the_headline_carries_the_doubt_of_a_small_log(command):
    headline = command("duel", FAILING / "duel_log4.csv", "--hp", 5, 5).stdout
    assert "with 95% confidence, from a log of 4 exchanges" in headline.splitlines()[0]
    assert "from 1 to 1" not in headline
    fight = eh.solve_duel(eh.read_duel(FAILING / "duel_log4.csv"), (5, 5))
    assert fight.log_interval[0] < 0.5 < fight.log_interval[1]
    assert view_of(fight).advice()[0] == "Log more exchanges before you change anything."


@pytest.mark.parametrize(("hits", "misses"), [(3, 0), (30, 10), (900, 1100)])
def test_one_exchange_has_jeffreys_interval(hits, misses):
    duel = eh.Duel.from_log([("a", "a", 0, 1, hits), ("a", "a", 1, 0, misses)])
    low, high = eh.solve_duel(duel, (1, 1), samples=999).log_interval
    posterior = beta(hits + 0.5, misses + 0.5)
    assert posterior.cdf(low) == pytest.approx(0.025, abs=0.015)
    assert posterior.cdf(high) >= 0.96
    assert not misses or posterior.cdf(high) <= 0.99


def test_a_table_of_probabilities_has_no_doubt_and_a_huge_log_says_that_it_has():
    exact = eh.solve_duel(eh.example("street-fight"), (2, 2))
    assert (exact.exchanges, exact.log_interval) == (None, None)
    duel = eh.Duel.from_log([("a", "a", 0, 1), ("a", "a", 1, 0)])
    large = eh.solve_duel(duel, (2000, 2))
    assert large.log_interval is None
    assert "error that was not measured" in str(large).splitlines()[0]
    assert "samples=39" in str(large)


def test_a_log_of_nothing_but_trades_still_leaves_doubt():
    duel = eh.Duel.from_log([(*pair, 1, 1) for pair in product(["jab", "kick"], repeat=2)])
    fight = eh.solve_duel(duel, (5, 4))
    assert (fight.value, fight.log_interval[0] < 0.5) == (1, True)


@pytest.mark.parametrize(
    ("headings", "cells"), [("ki", ["none", "none", "-1"]), ("ki,ki", ["0,0", "0,0", "-1,0"])]
)
def test_one_number_in_a_column_is_enough_to_ask(tmp_path, headings, cells):
    lines = (f"{move},a,1,0,1,{cell}\n" for move, cell in zip("abc", cells, strict=True))
    (tmp_path / "moves.csv").write_text(f"{HEADER},{headings}\n{''.join(lines)}")
    with pytest.raises(eh.InputError, match="numbers under 'ki'"):
        eh.read_duel(tmp_path / "moves.csv")
