import pandas as pd
import pytest

import evenhand as eh
from evenhand.reading import read_lines, read_records, read_weights

COLUMNS = (["move", "damage_dealt"], ["probability", "fighter"])


def test_lines(file):
    lines = read_lines(file("Title\n\n; NA ;0,5;12,5%\n;2x;1/3\n"))
    assert lines.rows == [
        (1, ["Title", "", "", ""]),
        (3, ["", "NA", "0.5", "0.125"]),
        (4, ["", "2x", "1/3", ""]),
    ]


@pytest.mark.parametrize(("last", "names"), [("Total,3,4", "AB"), ("Total,3,5", "ABT")])
def test_a_line_of_sums_is_left_out(file, last, names):
    lines = read_lines(file(f"deck,X,Y\nA,1,4\nB,2,\n{last}"))
    assert "".join(cells[0][0] for _, cells in lines.rows[1:]) == names
    assert len(lines.notes) == (names == "AB")


def test_records(file):
    path = file("Moves,v2\n\nDamage-Dealt,By,Probability,MOVE\n3,me,50%,jab\n\n,,,kick\n3,,,Total")
    records = read_records(path, *COLUMNS)
    assert (records.source, records.columns) == (str(path), ("move", "damage_dealt", "probability"))
    assert records.rows == [
        (4, {"move": "jab", "damage_dealt": "3", "probability": "0.5"}),
        (6, {"move": "kick", "damage_dealt": "", "probability": ""}),
    ]
    assert "lines 1 and 7" in records.notes[0]
    assert "'By'" in records.notes[1]


def test_records_in_other_containers(file, workbook):
    frame = pd.DataFrame({"move": ["jab"], "damage dealt": [3]})
    book = workbook(Other=[[1, 2], [3, 4]], Moves=[list(frame), ["jab", 3]])
    for source, sheet in ((frame, None), (file(frame.to_json(orient="records")), None), (book, 2)):
        rows = read_records(source, *COLUMNS, sheet=sheet).rows
        assert rows == [(2, {"move": "jab", "damage_dealt": "3"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("move,damage_delt\njab,3", "no column called 'damage_dealt'. Did you mean 'damage_delt'"),
        ("move,Move,damage_dealt\na,b,3", "two columns called 'move'"),
        ("move,damage_dealt\n", "nothing under the header"),
        ("move,damage_dealt\njab,3,5", "Line 2 has a number under no heading"),
        ("move;damage_dealt\njab;1,500", "On line 2, '1,500' may have"),
    ],
)
def test_bad_records(file, content, message):
    with pytest.raises(eh.InputError, match=f"chart.csv: .*{message}"):
        read_records(file(content), *COLUMNS)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("name,weight\nB,2\nA,1/2\n", {"B": "2", "A": "1/2"}),
        ("name,weight\n-,%\nB,2\nA,1\n", {"B": "2", "A": "1"}),
        ("B,2\nA,1\n", {"B": "2", "A": "1"}),
        ("1,2\n2,1\n", {"1": "2", "2": "1"}),
        ("B,A\n2,1\n", {"B": "2", "A": "1"}),
        ('{"B": 2, "A": 1}', {"B": "2", "A": "1"}),
        ("Mix\n\nWeight;Unit;Tier\n75%;B;1\n0,25;A;2\n1;Total", {"B": "0.75", "A": "0.25"}),
        ("weight\n2\n1\n", ["2", "1"]),
        ("2,1\n", ["2", "1"]),
        ("[2, 1]", ["2", "1"]),
    ],
)
def test_weights(file, content, expected):
    assert read_weights(file(content)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A,1\nA,2\n", "A is listed twice"),
        ("A,1,2\nB,2,1", "which column"),
        ("A,B", "no numbers"),
        ("name,weight\n,1\n,2", "'name' is empty"),
    ],
)
def test_bad_weights(file, content, message):
    with pytest.raises(eh.InputError, match=message):
        read_weights(file(content))


def test_weights_match_names_in_any_case():
    result = eh.balance(
        eh.example("hazard-units"), row_weights={"curse": 2, "SPEAR": 1, "Hammer": 1}
    )
    assert result.row_weights.tolist() == [0.25, 0.25, 0.5]
