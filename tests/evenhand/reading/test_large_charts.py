"""A file gives the same chart, notes and errors whether or not its lines are parsed in bulk."""

import numpy as np
import pytest

import evenhand as eh
from evenhand.reading.formats import bulk
from evenhand.reading.guess import find

SIZE = 24
NAMES = [f"S{i}" for i in range(SIZE)]
LEADS = np.triu(np.random.default_rng(0).integers(-400, 400, (SIZE, SIZE)), 1)
RATES = (500 + LEADS - LEADS.T) / 1000


def chart(cell=lambda i, j, rate: rate, names=NAMES, corner="", separator=",", end="\n"):
    lines = [[corner, *names]]
    lines += [[names[i], *(cell(i, j, x) for j, x in enumerate(RATES[i]))] for i in range(SIZE)]
    return "".join(separator.join(map(str, line)) + end for line in lines)


def with_cell(text):
    return chart(lambda i, j, rate: text if (i, j) == (20, 3) else rate)


def with_line(line, text=None):
    lines = (text or chart()).splitlines(keepends=True)
    return "".join([*lines[:18], line, *lines[18:]])


NUMBERED = chart(names=range(SIZE), corner="id")
SOUND = {
    "plain": chart(),
    "tabs": chart(separator="\t", end="\r\n"),
    "padded": chart(separator=" , "),
    "spaces": chart(separator="  ", corner="vs"),
    "last commas": chart(end=",\n"),
    "quoted": chart(names=[f'"{name}, é"' for name in NAMES]),
    "markers": chart(lambda i, j, rate: "-" if i == j else rate),
    "minus one": chart(lambda i, j, rate: -1 if i == j else rate),
    "upper": chart(lambda i, j, rate: rate if j >= i else ""),
    "lower": chart(lambda i, j, rate: rate if j <= i else "NA"),
    "exponents": chart(lambda i, j, rate: f"{rate:.18e}"),
    "no names": "\n".join(",".join(map(str, line)) for line in RATES),
    "margins": f"Season 9\n\n{chart()}Total,{','.join(map(str, RATES.sum(axis=0)))}\n\nBy us",
    "list": f"{chart()}\nDeck,Share\nS1,0.4\nS2,0.6\n",
    "repeated header": with_line(chart().splitlines(keepends=True)[0]),
    "one percentage": with_cell(f"{RATES[20, 3]:.1%}"),
    "all percentages": chart(lambda i, j, rate: "-" if i == j else f"{rate:.1%}"),
    "spaced percentages": chart(lambda i, j, rate: f"{100 * rate:.1f} %" if j >= i else ""),
    "long percentages": chart(lambda i, j, rate: f"{rate:.20%}", separator="\t"),
    "one blank": with_cell(""),
    "nan": with_cell("nan"),
}
OTHERS = {
    **{
        cell: with_cell(cell)
        for cell in ("0.99", "oops", "inf", "1e999", "6-4", "0x10", "1_0", "x")
    },
    **{cell: with_cell(cell) for cell in ("%", "5%5", "50%%", "5e1%", "1/2%", "nan%", "%50")},
    "short line": with_line("S99,0.5\n"),
    "long line": with_cell("0.5,0.5"),
    "open quote": with_cell('"0.5'),
    "quote over lines": with_cell('"0.5').replace("\nS23", '"\nS23'),
    "decimal comma": with_cell('"0,5"'),
    "form feed": with_cell("0.5\f"),
    "carriage returns": chart(end="\r"),
    "one carriage return": chart().replace("\nS20", "\rS20"),
    "a cell moved": with_cell("0.5,0.5").replace("\nS21,", "\n"),
    "same name": chart().replace("\nS20", "\nS19"),
    "no name": chart().replace("\nS20", "\n"),
    "numbered": with_line(NUMBERED.splitlines(keepends=True)[0], NUMBERED),
    "percentages": chart(
        lambda i, j, rate: "50%" if i == j == 0 else 100 * rate if i > 15 else rate
    ),
    "signed": chart(lambda i, j, rate: f"{rate:+}" if j > i else ""),
    "two charts": f"{chart()}\n{chart()}",
    "marked": chart(corner="read as written", separator="\t"),
}


@pytest.fixture
def both_ways(file, monkeypatch):
    """What reading a text gives each way, and whether the bulk parser took it."""
    for module in (bulk, find):
        monkeypatch.setattr(module, "MOST_HEADED_COLUMNS", 10)
    monkeypatch.setattr(bulk, "_BATCH_CELLS", 50)
    grids, read = [], bulk.read
    monkeypatch.setattr(bulk, "read", lambda *given: grids.append(read(*given)) or grids[-1])

    def outcome(text, least, options):
        monkeypatch.setattr(bulk, "LEAST_CHARACTERS", least)
        try:
            game = eh.read_game(file(text), **options)
        except eh.InputError as error:
            return str(error)
        return game.payoffs.tolist(), game.rows, game.cols, game.out_of, game.notes

    return lambda text, **options: (
        outcome(text, 10**9, options),
        outcome(text, 0, options),
        any(grids),
    )


@pytest.mark.parametrize("name", SOUND)
def test_sound_charts(both_ways, name):
    slow, fast, was_taken = both_ways(SOUND[name])
    assert was_taken
    assert fast == slow
    np.testing.assert_allclose(fast[0], RATES, atol=1e-12)


@pytest.mark.parametrize("name", OTHERS)
def test_odd_and_faulty_charts(both_ways, name):
    slow, fast, _ = both_ways(OTHERS[name])
    assert fast == slow


@pytest.mark.parametrize(
    "options",
    [
        {"names": "both"},
        {"names": "none"},
        {"transpose": True},
        {"cells": "pairs"},
        {"totals": True},
    ],
    ids=str,
)
def test_options(both_ways, options):
    slow, fast, was_taken = both_ways(NUMBERED, **options)
    assert was_taken
    assert fast == slow


def test_a_typo_that_the_sample_misses_is_found(tmp_path):
    leads = np.triu(np.random.default_rng(0).uniform(-0.4, 0.4, (600, 600)), 1)
    cells = 0.5 + leads - leads.T
    cells[599, 597] += 0.05
    np.save(tmp_path / "chart.npy", cells)
    with pytest.raises(eh.InputError, match=r"do not: S600–S598 \([^)]*\)\."):
        eh.read_game(tmp_path / "chart.npy")
