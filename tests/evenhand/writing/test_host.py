"""Drawing, writing and reading leave the calling program as it was."""

import csv
import io
import logging
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pytest

import evenhand as eh

GAME = eh.Game([[0, 2, -1], [-2, 0, 3], [1, -3, 0]], ["A", "B", "春"])
RESULT = eh.balance(GAME, solver="newton")


def global_state():
    return (
        dict(dict.items(mpl.rcParams)),  # Indexing would make Matplotlib choose a backend.
        list(warnings.filters),
        [logging.getLogger(name).level for name in ("", "matplotlib", "PIL")],
        csv.field_size_limit(),
    )


def test_several_threads(tmp_path):
    def work(number):
        eh.write_result(RESULT, tmp_path / f"{number}.svg", figure="play-rates")
        eh.write_game(GAME, tmp_path / f"{number}.xlsx")
        assert eh.read_game(tmp_path / f"{number}.xlsx").rows == GAME.rows
        eh.write_result(RESULT, tmp_path / f"{number}.png", figure="handicaps")
        return (tmp_path / f"{number}.svg").read_bytes(), eh.plot(RESULT)._repr_png_()

    with mpl.rc_context({"figure.facecolor": "yellow"}):
        alone = work(0)  # SciPy adds filters of its own when it is first imported.
        before = global_state()
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(work, range(1, 5)))
        assert global_state() == before
    assert together == [alone] * 4


@pytest.mark.parametrize("suffix", ["json", "csv", "nfg", "xlsx", "svg", "png", "html"])
def test_writing_without_standard_streams(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"result.{suffix}"
    path.touch()  # A file that exists is compared with standard input.
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", None)
        patch.setattr(sys, "stdout", None)
        eh.write_result(RESULT, path)
        assert (sys.stdin, sys.stdout) == (None, None)
    assert path.stat().st_size > 0


@pytest.mark.parametrize("stream", [None, io.StringIO("1,2")])
def test_reading_without_standard_input(monkeypatch, stream):
    monkeypatch.setattr(sys, "stdin", stream)
    with pytest.raises(eh.InputError, match="standard input: .*Give the name of a file"):
        eh.read_game("-")


def test_an_array_from_python_2_gives_no_warning(tmp_path):
    path = tmp_path / "chart.npy"
    np.save(path, np.array([[1.0, 2.0]]))
    path.write_bytes(path.read_bytes().replace(b"(1, 2), }  ", b"(1L, 2L), }"))
    assert b"1L" in path.read_bytes()
    assert eh.read_game(path).payoffs.tolist() == [[1, 2]]
