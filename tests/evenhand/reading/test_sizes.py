"""Small files that stand for huge tables are refused, within a cap on memory and on CPU time."""

import gzip
import io
import os
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import evenhand as eh
from evenhand.reading import read_lines
from evenhand.reading.sizes import TABLE
from evenhand.reading.stats import read_stats

MOVES = "move,opponent_move,damage_taken,damage_dealt\n"
CHART = ",A,B,C\nA,0,1,-2\nB,-1,0,1\nC,2,-1,0\n"
NUMBER = 'office:value-type="float" office:value="1"/>'
LONG_TEXT = f'office:value-type="string"><text:p>{"x" * 30_000}</text:p></table:table-cell>'
CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
runpy.run_module("evenhand", run_name="__main__")
"""


def numbered(header, line, count):
    return (header + "".join(line.format(k) for k in range(count))).encode()


def packed(start, piece, millions):
    """The start, and then so many million copies of the piece."""
    return gzip.compress(start.encode()) + gzip.compress(piece.encode() * 10**6) * millions


def parquet(table, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(table), stream, store_schema=False, **options)
    return stream.getvalue()


def copies(text, count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [text])


def ods(*blocks):
    """Each block is a height, a width, and the end of its cell's XML."""
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{height}">'
        f'<table:table-cell table:number-columns-repeated="{width}" {cell}</table:table-row>'
        for height, width, cell in blocks
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    return stream.getvalue()


def many_outcomes():
    rows = (f"m{i},m{j},{i},{j + 1}\n" for i in range(200) for j in range(200))
    return (MOVES + "".join(rows)).encode()


TUNE, DUEL = "tune big --formula lanchester --vary hp 50%,200%", "duel big --hp 3 3"
CASES = {
    "units": (
        TUNE,
        lambda: numbered("name,hp,damage\n", "U{},100,10\n", 20_000),
        "from 2 to 100 strategies, not 20,000",
    ),
    "stats": (
        TUNE,
        lambda: numbered(numbered("name", ",s{}", 20_000).decode(), "\nU{}" + ",1" * 20_000, 51),
        "1,020,000 stats, and the limit is 1,000,000",
    ),
    "lines of Parquet": (
        TUNE,
        lambda: parquet({"name": copies("Imp", 10**7), "hp": np.ones(10**7, np.int8)}),
        "50,000 lines for a sheet of stats",
    ),
    "one text in every cell of Parquet": (
        TUNE,
        lambda: parquet({"name": copies("x" * 10**6, 10**4), "hp": np.ones(10**4)}),
        "200,000,000 bytes",
    ),
    "exchanges": (DUEL, lambda: packed(MOVES, "jab,jab,0,1\n", 5), "column called count"),
    "exchanges in JSON": (DUEL, lambda: packed("", '{"move": "a"}\n', 10), "1,000,000 lines"),
    "pairs of moves": (
        DUEL,
        lambda: numbered(MOVES, "m{0},m{0},0,1\n", 20_000),
        "400,000,000 pairs, and only 20,000 rows",
    ),
    "outcomes": (DUEL, many_outcomes, "1,600,000,000 chances, and the limit is 100,000,000"),
    "fighters": (
        "roster moves big",
        lambda: numbered("fighter,hp,min_hp,max_hp\n", "F{},2,1,3\n", 50_000),
        "50,000 fighters, and the limit is 1,000",
    ),
    "elements": (
        "balance chart --elements big",
        lambda: numbered("deck,card\nA,x\nB,x\nC,x\n", "A,c{}\n", 59_999),
        "60,000 elements. The limit is 20,000",
    ),
    "weights in a pipe": (
        "balance chart --row-weights -",
        lambda: packed("", "1111", 1000),
        "200,000,000 bytes",
    ),
    "limits without an end": ("balance chart --limits /dev/zero", bytes, "10,000,000 bytes"),
    "a line of a log": (
        "read big",
        lambda: packed("winner,loser\n" + "A,B\nB,A\n" * 50_000, "x" * 10, 300),
        "A line is beyond the limit of 10,000,000 characters",
    ),
    "repeated cells": (DUEL, lambda: ods((90_000, 1000, NUMBER)), "20,000,000 cells"),
    "repeated text": ("read big", lambda: ods((10**5, 2, LONG_TEXT)), "2,000,000,000 bytes"),
    "far corners": (
        "read big",
        lambda: ods((1, 1, NUMBER), (10**6, 1, "/>"), (1, 16_000, NUMBER)),
        "100,000,000 cells",
    ),
}


def capped(command, folder, piped=b""):
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap on memory.")
    return subprocess.run(
        [sys.executable, "-c", CAPPED, *command.split()],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        input=piped,
        capture_output=True,
        check=False,
    )


@pytest.mark.parametrize("case", CASES)
def test_a_small_file_that_stands_for_too_much(case, tmp_path):
    command, make, message = CASES[case]
    (tmp_path / "big").write_bytes(content := make())
    (tmp_path / "chart").write_text(CHART)
    (tmp_path / "moves").write_text(f"fighter,opponent,{MOVES}F0,F1,jab,jab,0,1\n")
    done = capped(command, tmp_path, content)
    assert message in done.stderr.decode()
    assert done.returncode == 2


def test_a_large_set_of_cards_is_read(tmp_path):
    (tmp_path / "cards").write_bytes(numbered("card,cost\n", "C{},3\n", 20_000))
    (tmp_path / "decks").write_text("deck,card\nRush,C1\nWall,C2\n")
    (tmp_path / "even.py").write_text("def play(stats, a, b, games, rng):\n    return games / 2\n")
    tuning = "tune cards --elements decks --simulator even.py:play --vary cost 1,5 --games 1"
    # The budget is the last thing to be checked before any game is played.
    assert "too few" in capped(tuning, tmp_path).stderr.decode()


def containers(count):
    """A table of so many lines, in each container."""
    frame = pd.DataFrame({"name": [f"U{k}" for k in range(count)], "hp": 1})
    cells = frame.to_numpy().tolist()
    book, array = io.BytesIO(), io.BytesIO()
    frame.to_excel(book, index=False)
    np.save(array, np.ones((count, 2)))
    return {
        "CSV": frame.to_csv(index=False).encode(),
        "spaces": frame.to_string(index=False).encode(),
        "gzip": gzip.compress(frame.to_csv(index=False).encode()),
        "JSON": frame.to_json(orient="records").encode(),
        "printed": repr([tuple(line) for line in cells]).encode(),
        "HTML": frame.to_html(index=False).encode(),
        "Markdown": numbered("|name|hp|\n|---|---|\n", "|U{}|1|\n", count),
        "Parquet": frame.to_parquet(),
        "xlsx": book.getvalue(),
        "ods": ods((count, 2, NUMBER)),
        "npy": array.getvalue(),
        "DataFrame": frame,
    }


@pytest.mark.parametrize("container", containers(1))
@pytest.mark.parametrize(("count", "most"), [("lines", 20), ("cells", 70)])
def test_every_container_has_the_readers_limit(container, count, most, file):
    def read(lines):
        content = containers(lines)[container]
        source = file(content) if isinstance(content, bytes) else content
        return read_lines(source, limit=replace(TABLE, **{count: most}))

    assert len(read(15).rows) in (15, 16)  # With any header.
    with pytest.raises(eh.InputError, match=f"limit of {most} {count} for such a table"):
        read(40)


def test_one_text_in_every_cell_of_a_data_frame():
    frame = pd.DataFrame({"deck": pd.Series(["x" * 10**6] * 201, dtype=object), "card": "Imp"})
    with pytest.raises(eh.InputError, match="200,000,000 bytes"):
        eh.read_elements(frame)


def test_empty_lines_and_cells_do_not_count(file):
    limit = replace(TABLE, lines=10)
    assert len(read_lines(file("a,1\n" * 10 + ",\n" * 10), limit=limit).rows) == 10
    sheet = ods((2, 2, NUMBER), (10**6, 16_000, "/>"))
    assert read_lines(file(sheet)).rows == [(1, ["1", "1"]), (2, ["1", "1"])]


def test_a_name_without_stats_is_no_strategy(file):
    sheet = numbered("name,hp\n*,1\nU,1\nInfantry,\n", "U{},5\n", 99)
    assert len(read_stats(file(sheet), None, None, has_elements=False).names) == 100


def test_gzip_is_counted_before_it_is_held(file):
    path = file(packed("", "\0", 200))
    tracemalloc.start()
    try:
        with pytest.raises(eh.InputError, match="100,000,000 bytes"):
            read_lines(path, limit=replace(TABLE, bytes=100_000_000))
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_gzip_that_packs_well_is_read(file):
    log = gzip.compress((MOVES + "jab,jab,0,1\n" * 3000 + "jab,jab,1,0\n" * 1000).encode())
    assert eh.read_duel(file(log)).probabilities[0, 0] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
@pytest.mark.parametrize("repeats", [1, 500])
def test_parquet_text_in_any_encoding(file, encoding, repeats):
    log = {"winner": ["A", "A", "B"] * repeats, "loser": ["B", "B", "A"] * repeats}
    content = parquet(log, use_dictionary=False, column_encoding=encoding, row_group_size=400)
    assert eh.read_game(file(content)).counts[0, 1].tolist() == [2 * repeats, repeats, 0]


def test_too_much_from_python():
    fighters = {f"F{k}": (2, 1, 3) for k in range(1001)}
    with pytest.raises(eh.InputError, match="1,001 fighters"):
        eh.Roster(fighters, {})
    with pytest.raises(eh.InputError, match="1,001 fighters"):
        eh.Roster.from_function(fighters, ["hit"], lambda *_: pytest.fail("It was asked."))
    row = {"move": "a", "opponent_move": "a", "damage_taken": 0, "damage_dealt": 1}
    with pytest.raises(eh.InputError, match="20,001 situations"):
        eh.Duel.from_log(row | {"situation": f"s{k}"} for k in range(20_001))
