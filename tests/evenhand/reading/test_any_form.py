"""Games written in random forms read back, and damaged files raise nothing but InputError."""

import contextlib
import csv
import io
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand as eh
from evenhand.reading import read_records, read_weights

NAMES = ["Ryu", "NA", "2B", "E. Honda", "春麗", "Зангиев", "Mr. Game, Watch", "O'Neil", "Zoë"]
# How to write a win rate of n twentieths, and the top of the scale that it then has.
SPELLINGS = [
    (lambda n: f"{n / 20:g}", 1),
    (lambda n: f"{n / 20:.2f}".lstrip("0"), 1),
    (lambda n: f"{5 * n}%", 1),
    (lambda n: f"{n}/20", 1),
    (lambda n: f"{n / 2:g}", 10),
    (lambda n: f"{5 * n}", 100),
    (lambda n: f"{n / 2:g}-{10 - n / 2:g}", 10),
]


def random_lines(pick, names, cells):
    size = len(names)
    shown = pick.choice([lambda i, j: True, lambda i, j: i <= j, lambda i, j: i >= j])
    if pick.random() < 0.3:
        pairs = [(i, j) for i in range(size) for j in range(size) if i != j and shown(i, j)]
        pick.shuffle(pairs)
        header = pick.choice([["row", "column", "value"], ["Hero", "Versus", "Win rate"]])
        order = pick.sample(range(3), 3)
        lines = [header, *([names[i], names[j], cells[i][j]] for i, j in pairs)]
        return [[line[k] for k in order] for line in lines]
    mark = pick.choice([None, "", "-", "_", "mirror"])
    has_header = pick.random() < 0.8 or (mark == "" and not (shown(0, 1) and shown(1, 0)))
    order = pick.sample(range(size), size) if has_header else range(size)

    def cell(i, j):
        return mark if i == j and mark is not None else cells[i][j] * shown(i, j)

    lines = [[names[i], *(cell(i, j) for j in order)] for i in range(size)]
    header = [pick.choice(["", "vs"]), *(pick.choice([str, str.upper])(names[j]) for j in order)]
    return [header] * has_header + lines


def random_file(pick, lines, file, workbook):
    container = pick.choice(["csv", "csv", "csv", "markdown", "json", "xlsx"])
    if container == "markdown":
        text = [f"| {' | '.join(line)} |" for line in lines]
        return file("\n".join(["# Chart", "", text[0], "|---" * len(lines[0]) + "|", *text[1:]]))
    if container == "json":
        return file(json.dumps(lines))
    lines = [["Season nine"], []] * pick.randint(0, 1) + lines
    lines += [[], ["Higher is better"]] * pick.randint(0, 1)
    if container == "xlsx":
        return workbook((pick.randint(1, 4), pick.randint(1, 4)), Chart=lines)
    if pick.random() < 0.3:
        lines = [[x if ". " in x else x.replace(".", ",") for x in line] for line in lines]
    text, margin = io.StringIO(), [""] * pick.randint(0, 2)
    ending = pick.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(text, delimiter=pick.choice(",;\t|"), lineterminator=ending)
    writer.writerows(margin + line + margin for line in lines)
    return file(text.getvalue().encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"])))


def random_chart(seed, file, workbook):
    pick = random.Random(seed)
    names = pick.sample(NAMES, pick.randint(3, 6))
    leads = np.triu(np.random.default_rng(seed).integers(-5, 6, (len(names),) * 2), 1)
    wins = 10 + leads - leads.T
    spell, top = pick.choice(SPELLINGS)
    lines = random_lines(pick, names, [[spell(n) for n in row] for row in wins.tolist()])
    return random_file(pick, lines, file, workbook), names, wins * top / 20


@pytest.mark.parametrize("start", range(0, 400, 100))
def test_a_game_in_a_random_form_reads_back(file, workbook, start):
    for seed in range(start, start + 100):
        path, names, expected = random_chart(seed, file, workbook)
        game = eh.read_game(path)
        assert sorted(game.rows) == sorted(game.cols) == sorted(names), seed
        rows, cols = ([names.index(name) for name in side] for side in (game.rows, game.cols))
        np.testing.assert_allclose(game.payoffs, expected[np.ix_(rows, cols)], err_msg=str(seed))


def assert_reads_or_refuses(path, **options):
    with contextlib.suppress(eh.InputError):
        game = eh.read_game(path, **options)
        assert game.payoffs.shape == (len(game.rows), len(game.cols))
        assert np.isfinite(game.payoffs).all()
    with contextlib.suppress(eh.InputError):
        assert read_weights(path)
    with contextlib.suppress(eh.InputError):
        assert read_records(path, ["A"], ["B"]).rows


@pytest.mark.parametrize("start", range(0, 300, 100))
def test_damaged_files(file, workbook, start):
    array = io.BytesIO()
    np.save(array, np.eye(2))
    others = [
        array.getvalue(),
        b'NFG 1 R "" { "a" "b" } { { "x" "y" } { "z" } } "" { { "" 1, -1 } } 1 0',
        b'{"rows": ["A"], "cols": ["X", "Y"], "payoffs": [[1, 2]]}',
    ]
    for seed in range(start, start + 100):
        pick = random.Random(seed)
        sound = random_chart(seed, file, workbook)[0].read_bytes()
        content = bytearray(pick.choice([sound, sound, *others]))
        for _ in range(pick.randint(1, 4)):
            spot = pick.randrange(len(content))
            patch = pick.choice([pick.randbytes(1), bytes([pick.choice(content)]), b""])
            content[spot : spot + pick.randint(0, 3)] = patch
        assert_reads_or_refuses(file(bytes(content)))


WORDS = ["", "", "A", "B", "a", "Ab", "0", "1", "5", "0.5", "-1", "1e308", "6-4", "0-0", "1-0-2"]
WORDS += ["-", "mirror", "50%", "2x", "Total", "row", "col", "value", "won", "lost", "winner"]
WORDS += ["loser", "weight", '"1,000"', "4-Jun", "result", "count", "W", "6:4"]
OPTIONS = {
    "gaps": ["even", "estimate", "drop"],
    "symmetric": [True, False],
    "average": [True],
    "cells": ["signed", "ratios", "counts", "wins", "results", "payoffs"],
    "names": ["both", "rows", "columns", "none"],
    "layout": ["wide", "long"],
    "totals": [True, False],
    "columns": [[1, 2], [1, 2, 3], [1, 2, 3, 4]],
    "out_of": [10],
    "transpose": [True],
}


@pytest.mark.parametrize("start", range(0, 1500, 500))
def test_tables_of_random_words(file, start):
    for seed in range(start, start + 500):
        pick = random.Random(seed)
        words, width = pick.sample(WORDS, pick.randint(2, 8)), pick.randint(1, 4)
        lines = [pick.choices(words, k=width) for _ in range(pick.randint(1, 4))]
        if pick.random() < 0.5:
            lines = [[x, *line] for x, line in zip(" ABCD", ["ABCD"[:width], *lines], strict=False)]
        options = {x: pick.choice(OPTIONS[x]) for x in pick.sample(list(OPTIONS), seed % 4)}
        assert_reads_or_refuses(file("\n".join(map(",".join, lines))), **options)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(text=st.text(alphabet=',,;|\n\n\r"01./-eA%[]{}: \0½', max_size=30))
def test_any_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.unlink(missing_ok=True)
    path.write_bytes(text.encode())
    assert_reads_or_refuses(path)
