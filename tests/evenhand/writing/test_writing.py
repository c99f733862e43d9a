import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import evenhand as eh

RPS = ",Rock,Paper,Scissors\nRock,0,-1,2\nPaper,1,0,-1\nScissors,-2,1,0\n"
MOVES = "move,opponent_move,probability,damage_taken,damage_dealt\na,a,0.5,0,1\na,a,0.5,1,0\n"
PAIRS = "".join(
    f"{pair},{line}\n"
    for pair, line in zip(["fighter,opponent", "A,B", "A,B"], MOVES.split(), strict=True)
)
FIGHTERS = "fighter,hp,min_hp,max_hp\nA,3,1,4\nB,2,2,2\n"
COMMANDS = ["nash rps.csv", "balance rps.csv", "duel moves.csv --hp 2 2", "roster pairs.csv hp.csv"]
STARTS = {
    "json": b'{"format"',
    "xlsx": b"PK",
    "html": b"<!DOCTYPE",
    "png": b"\x89PNG",
    "svg": b"<?xml",
}

AWKWARD = [
    "Total",
    "a",
    "A",
    " a",
    "1",
    "2",
    "NA",
    "-",
    "'=x",
    "=x",
    "'",
    "_x000D_",
    "a\r\nb",
    "a|b",
]
letters = st.characters(codec="utf-8", exclude_characters="\0")
names = st.sampled_from(AWKWARD) | st.text(letters, min_size=1, max_size=4).filter(str.strip)


@st.composite
def games(draw):
    rows = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    cols = draw(st.just(rows) | st.lists(names, min_size=1, max_size=3, unique=True))
    cell = st.sampled_from([0, 0.5, 1]) | st.floats(-1e300, 1e300)
    return eh.Game([[draw(cell) for _ in cols] for _ in rows], rows, cols)


def contents(game):
    return game.rows, game.cols, game.payoffs.tolist()


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"rps": RPS, "moves": MOVES, "pairs": PAIRS, "hp": FIGHTERS}.items():
        Path(f"{name}.csv").write_text(text)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("arguments", COMMANDS)
@pytest.mark.parametrize("suffix", STARTS)
def test_every_command_writes_every_format(command, arguments, suffix):
    assert command(*arguments.split(), "--out", f"out.{suffix}").returncode == 0
    assert Path(f"out.{suffix}").read_bytes().startswith(STARTS[suffix])


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("arguments", "figure", "title"),
    [
        (COMMANDS[0], "chart", "Chart"),
        (COMMANDS[1], "handicaps", "Handicaps"),
        (COMMANDS[2], "moves", "Row: a"),
        (COMMANDS[3], "hit-points", "Hit points"),
    ],
)
def test_the_figure_flag(command, arguments, figure, title):
    command(*arguments.split(), "--out", "a.svg", "--figure", figure)
    assert f">{title}</text>" in Path("a.svg").read_text()


def test_counts_bring_their_intervals(command):
    Path("games.csv").write_text("winner,loser\n" + "A,B\n" * 9 + "B,A\n")
    command("balance", "games.csv", "--samples", 40, "--out", "a.svg", "--figure", "handicaps")
    assert "95% interval" in Path("a.svg").read_text()


@pytest.mark.parametrize("arguments", COMMANDS)
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out a.doc", ".html for a report"),
        ("--out a.png --figure pie", "no figure called 'pie'. Choose"),
        ("--out a.html --figure pie", "is no picture"),
        ("--figure pie", "Add --out"),
        ("--out folder.png", "is a folder"),
        (f"--out {'a' * 300}.png", "can't be written"),
    ],
)
def test_a_bad_target_is_refused_before_anything_is_read(command, arguments, flags, message):
    Path("folder.png").mkdir()
    done = command(*arguments.split(), *flags.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.usefixtures("inputs")
def test_python_spares_the_inputs():
    game = eh.read_game("rps.csv")
    Path("link.csv").symlink_to("rps.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for write, made, name in [
        (eh.write_game, game, "rps.csv"),
        (eh.write_result, eh.nash(game), "link.csv"),
        (eh.write_result, eh.balance(game), Path("rps.csv").absolute()),
        (eh.write_result, eh.balance_model(game).solve(), "rps.csv"),
        (eh.write_result, eh.solve_duel(eh.read_duel("moves.csv"), (1, 1)), "moves.csv"),
        (eh.write_result, eh.balance_roster(eh.read_roster("pairs.csv", "hp.csv")), "hp.csv"),
    ]:
        with pytest.raises(eh.InputError, match="also an input"):
            write(made, name)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("arguments", "name"), [("balance -", "rps.csv"), ("duel - --hp 1 1", "moves.csv")]
)
def test_a_file_on_standard_input_is_an_input(command, monkeypatch, arguments, name):
    before = Path(name).read_bytes()
    with Path(name).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "also an input" in command(*arguments.split(), "--out", name).stderr
    assert Path(name).read_bytes() == before


def test_a_rewritten_file_keeps_its_links_and_its_privacy(tmp_path):
    (real := tmp_path / "real.json").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(real)
    eh.write_result(eh.nash([[1]]), link)
    assert link.is_symlink()
    assert real.read_bytes().startswith(STARTS["json"])
    assert real.stat().st_mode & 0o777 == 0o600


def test_what_is_not_ours_to_replace(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with pytest.raises(eh.InputError, match="not an ordinary file"):
        eh.write_game([[1]], pipe)
    (kept := tmp_path / "kept.csv").write_text("old")
    monkeypatch.setattr(os, "access", lambda path, _: path != kept)  # Root may write anything.
    with pytest.raises(eh.InputError, match="read-only"):
        eh.write_game([[1]], kept)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_up(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (old := tmp_path / "a.json").write_text("old")
    result = eh.nash([[1]])
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(eh.InputError, match="No space left"):
        eh.write_result(result, old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@settings(max_examples=60, deadline=None, derandomize=True)
@given(game=games())
@example(game=eh.Game([[0.1 + 0.2, 1 / 3]], ["\x1b[31m"], ["'=x", "_x000D_"]))
def test_a_game_reads_back(tmp_path_factory, name, game):
    path = tmp_path_factory.getbasetemp() / name
    eh.write_game(game, path)
    assert contents(eh.read_game(path)) == contents(game)


@pytest.mark.parametrize(
    ("letter", "name"),
    [("\0", "a.csv"), ("\0", "a.nfg"), ("\udc80", "a.csv"), ("\udc80", "a.xlsx")],
    ids=ascii,
)
def test_a_chart_that_would_not_read_back_is_refused(tmp_path, letter, name):
    with pytest.raises(eh.InputError, match="Rename it"):
        eh.write_game(eh.Game([[1]], [f"a{letter}"]), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.json"])
def test_a_nearly_symmetric_balance_reads_back(tmp_path, name):
    """Reading would take its opposite cells for typos, and two of its names for one."""
    game = eh.Game([[5, 6, 3], [4, 5, 7], [7, 3, 5]], ["a", "A", "'=Total"])
    result = eh.balance(game, "logistic", row_weights=[1, 2, 3], col_weights=[1, 1, 1])
    eh.write_result(result, tmp_path / name)
    assert contents(eh.read_game(tmp_path / name)) == contents(result)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", ["a.xlsx", "a.json"])
def test_a_rosters_chart_reads_back(command, name):
    command("roster", "pairs.csv", "hp.csv", "--out", name, "--chart-out", "today.xlsx")
    assert contents(eh.read_game(name)) == (("A", "B"), ("A", "B"), [[0.5, 0.5], [0.5, 0.5]])
    assert eh.read_game("today.xlsx").payoffs[0, 1] == pytest.approx(11 / 16)


@pytest.mark.usefixtures("inputs")
def test_names_in_headings_cannot_steer_the_terminal(command):
    Path("moves.csv").write_text(MOVES.replace("a,a", "a,\x1b[31m\u202e"), encoding="utf-8")
    shown = command("duel", "moves.csv", "--hp", 1, 1, "--stage", 1, 1).stdout
    assert shown.count("\\x1b[31m\\u202e") == 3


def test_pictures_need_no_pyplot_and_data_no_matplotlib(tmp_path):
    script = """
import sys, evenhand as eh
result = eh.balance([[0, 1], [-1, 0]], solver="newton")
eh.write_result(result, "a.csv")
assert not {"matplotlib", "jinja2", "pandas"} & sys.modules.keys()
eh.write_result(result, "a.png")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_list_of_commands_has_whole_sentences(command):
    listed = " ".join(command("--help").stdout.partition("Commands:")[2].split())
    assert "make every strategy worth playing. nash" in listed
    assert "..." not in listed


def test_a_notebook_is_told_that_names_are_no_maths():
    shown = ElementTree.fromstring(eh.nash(eh.Game([[1]], ["$x$"]))._repr_html_())
    assert "mathjax_ignore" in shown.get("class").split()
    assert "$x$" in shown.itertext()
