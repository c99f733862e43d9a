import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand as eh
from evenhand.reading import read_weights


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "chart.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "unit,NA,2B\nNA,1,1/4\n2B,4,1\n",
        "\ufeff,NA,2B\r\nNA,1,.25\r\n\r\n2B,4e0,+1\r\n,,\r\n",
        '"a, b","NA", 2B \rNA, 1 ,"1 / 4"\r2B,4.,1',
    ],
)
def test_clean_files(file, content):
    game = eh.read_game(file(content))
    assert (game.rows, game.cols) == (("NA", "2B"), ("NA", "2B"))
    assert game.payoffs.tolist() == [[1, 0.25], [4, 1]]


def test_numbers_alone_have_no_names(file):
    assert eh.read_game(file("1,2,3\n4,5,6\n")).payoffs.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_an_empty_corner_makes_numbers_names(file):
    game = eh.read_game(file(",1,2\nA,4,5\n"))
    assert (game.cols, game.payoffs.tolist()) == (("1", "2"), [[4, 5]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",A,B\nA,1,x\nB,1,1", "chart.csv: The cell in row A, column B is 'x'"),
        (",A,B\nA,1,\nB,1,1", "row A, column B is empty"),
        (",A\nA,1/0", "'1/0'"),
        (",A\nA,1e999", "'1e999'"),
        (",A\nA,1_0", "'1_0'"),
        (",A,B\nA,1\nB,1,1", "Line 2 has 2 cells"),
        (";A;B\nA;1;2\nB;1;1", "commas"),
        (",A,A\nA,1,2\nB,1,1", "More than one column is called 'A'"),
        ("A,0.5,0.4\nB,0.6,0.5", "first line holds numbers"),
        ("A,B\n0.5,0.4\n0.6,0.5", "first column holds numbers"),
        (",A,B\nA,1,2\nB,1,1\nTotal,2,3", "'Total' looks like a summary"),
        (",A\nA,1".encode("utf-16"), "not UTF-8"),
        (',"A\nA,1', "not CSV"),
    ],
)
def test_bad_files(file, content, message):
    with pytest.raises(eh.InputError, match=message):
        eh.read_game(file(content))


def test_missing_file(tmp_path):
    with pytest.raises(eh.InputError, match="none.csv can't be read"):
        eh.read_game(tmp_path / "none.csv")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("name,weight\nB,2\nA,1/2\n", {"B": "2", "A": "1/2"}),
        ("B,2\nA,1\n", {"B": "2", "A": "1"}),
        ("weight\n2\n1\n", ["2", "1"]),
        ("2,1\n", ["2", "1"]),
    ],
)
def test_weights(file, content, expected):
    assert read_weights(file(content)) == expected


def test_a_weight_given_twice(file):
    with pytest.raises(eh.InputError, match="A is listed twice"):
        read_weights(file("A,1\nA,2\n"))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(text=st.text(alphabet=',,,\n\n\r"01./-eA \0', max_size=30))
def test_any_text_is_a_game_or_an_input_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(text.encode())
    with contextlib.suppress(eh.InputError):
        game = eh.read_game(path)
        assert game.payoffs.shape == (len(game.rows), len(game.cols))
