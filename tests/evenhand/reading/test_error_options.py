"""An error names an option as its caller types it, and only if the caller has it."""

import re
from pathlib import Path

import pytest

import evenhand as eh

TWO_TABLES = "|a|b|\n|-|-|\n|1|2|\n\n|a|b|\n|-|-|\n|1|2|\n"
LINES = [["a", "b"], [1, 2]]


def error_of(read, *arguments, **options):
    with pytest.raises(eh.InputError) as caught:
        read(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "options", "keyword", "flag"),
    [
        (",A,B,C\nA,5,6,\nB,4,5,7\nC,,3,5", {}, 'gaps="even"', "--gaps even"),
        (",A,B,C\nA,5,6,9\nB,4,5,7\nC,4,3,5", {}, "symmetric=False", "--no-symmetric"),
        (",A,Sum\nA,1,7\nSum,2,3", {}, "totals=True", "--totals"),
        (",X,Y\nA,55%,45", {}, "out_of=", "--out-of"),
        (',X\nA,"1,250"', {}, 'decimal=","', "--decimal ,"),
        ("level,1,2\nA,4,5\nB,6,9", {}, 'names="both"', "--names both"),
        ("a,b,c,d\nA,X,1,3\nA,Y,2,4", {}, "columns=[ROW, COLUMN, ", "--columns ROW,COLUMN,"),
        (
            "winner,loser,Anzahl\nA,B,3\nB,A,2",
            {},
            'columns=["winner", "loser"]',
            "--columns winner,loser",
        ),
        (',"A\nA,1', {}, "separator=", "--separator"),
        (TWO_TABLES, {}, "sheet=1", "--sheet 1"),
        ("1,2\0", {}, "encoding=", "--encoding"),
        ("1,2", {"encoding": "klingon"}, 'encoding="klingon"', "--encoding klingon"),
        ("1,2", {"gaps": "fill"}, "gaps is 'fill'", "--gaps is 'fill'"),
        ("1,2", {"prior": 1}, "prior= and min_games=", "--prior and --min-games"),
    ],
)
def test_a_chart(file, command, content, options, keyword, flag):
    path = file(content)
    in_python = error_of(eh.read_game, path, **options)
    assert keyword in in_python
    assert not re.search(r"--\w", in_python)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    in_a_command = command("nash", path, *flags).stderr
    assert flag in in_a_command
    assert not re.search(r"\w=", in_a_command)


def test_a_sheet_is_advised_where_it_can_be_chosen(workbook, command):
    path = workbook(Old=LINES, New=LINES)
    assert 'Choose one with sheet="Old" or sheet="New".' in error_of(eh.read_duel, path)
    assert 'Choose one with sheet="Old" or' in error_of(eh.read_elements, path)
    assert "Choose 'Old' or 'New' with sheet=." in error_of(eh.read_duel, path, sheet="Newer")
    assert "Choose one with --sheet Old or" in command("duel", path, "--hp", 1, 1).stderr


def test_a_note_spells_an_option_as_its_caller_does(file, command):
    path = file(",A,B,Total\nA,5,6,11\nB,4,5,9")
    assert "totals=False overrides that" in eh.read_game(path).notes[1]
    assert "--no-totals overrides that" in command("nash", path).stderr


def test_a_note_offers_a_sheet_only_where_it_can_be_chosen(workbook, command):
    path = workbook(Blank=[], Decks=[["strategy", "element"], ["A", "x"], ["B", "y"]])
    assert eh.read_elements(path).notes == ("Took the sheet 'Decks'; sheet= overrides that.",)
    Path("limits.toml").write_text(f"[elements]\ntable = '{path.name}'")
    assert eh.read_limits("limits.toml")[0].notes == ("Took the sheet 'Decks'.",)


def test_a_sheet_is_advised_nowhere_else(workbook, command):
    path = workbook(Old=LINES, New=LINES)
    Path("limits.toml").write_text(f"[elements]\ntable = '{path.name}'")
    for message in (
        error_of(eh.read_roster, path, path),
        error_of(eh.read_limits, "limits.toml"),
        command("roster", path, path).stderr,
        command("balance", "ssf2t", "--elements", path).stderr,
    ):
        assert message.strip().endswith("Save the right one as a file of its own.")


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (',"A\nA,1', "Check its quotation marks."),
        ("1,2\0", "Save it as CSV UTF-8."),
        (TWO_TABLES, "Give a file with only one."),
    ],
)
def test_a_roster_has_no_options_to_advise(file, content, ending):
    assert error_of(eh.read_roster, file(content), file(content)).endswith(ending)
