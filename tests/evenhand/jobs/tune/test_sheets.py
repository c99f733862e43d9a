"""Stats as users keep them, and the patched stats in the same form."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import evenhand as eh
from evenhand.problems.tune.stats import Range
from evenhand.reading.stats import read_stats

WIDE = "Unit,Class,HP,Damage,Aim\n<b>Ogre,=big,90,10,0.7\nImp,small,40,15,0.85\n"
LONG = "name,stat,value,min,max,step\n"


@pytest.fixture
def read(tmp_path):
    def run(text, vary=None):
        (tmp_path / "stats.csv").write_text(text)
        return read_stats(tmp_path / "stats.csv", vary, None)

    return run


def ranges(sheet):
    return {one.label: one.range for one in sheet.stats if one.range}


@pytest.mark.parametrize(
    ("vary", "expected"),
    [
        ({"Imp:hp": (30, 90)}, Range(30, 90, 1)),
        ({"Imp:hp": "50%,200%,5"}, Range(20, 80, 5)),
        ({"Imp:hp": ("-25%", "+50%", None)}, Range(30, 60, None)),
        ({"imp.aim": "-0.1,+0.1"}, Range(0.75, 0.95, 0.01)),
    ],
)
def test_ranges_as_options(read, vary, expected):
    assert list(ranges(read(WIDE, vary)).values()) == [expected]


@pytest.mark.parametrize(
    ("values", "ends", "expected"),
    [
        ((1, 5), "-2,+2", (1, 3)),
        ((1, 0), "-2,+2", (0, 3)),
        ((0, 5), "-2,+2", (0, 2)),
        ((0, 0), "-2,+2", (-2, 2)),
        ((-1, -5), "-2,+2", (-3, -1)),
        ((0.3, 5), "-200%,+100%", (0.1, 0.6)),
        ((1, 5), "-2,2", (-2, 2)),
    ],
)
def test_only_an_outright_end_changes_a_sign(read, values, ends, expected):
    found = ranges(read("name,cost\nA,{}\nB,{}".format(*values), {"A:cost": ends}))["A:cost"]
    assert (found.low, found.high) == expected


def test_a_wide_sheet_with_a_title_a_blank_corner_and_its_own_ranges(read):
    sheet = read("Units of May\n\n;hp;min_hp;max_hp;max_speed\nOgre;9,5;5;12;3\n*;;;;4\n")
    assert sheet.todays == {"Ogre": {"hp": 9.5, "max_speed": 3}, "*": {"max_speed": 4}}
    assert ranges(sheet) == {"Ogre:hp": Range(5, 12, 0.1)}


def test_a_long_table_keeps_its_other_columns(read):
    sheet = read("Stat,Name,simulator,Value,Min,Max\nhp,Ogre,run.py:x,9,5,12\naim, ogre ,,70%,,\n")
    assert sheet.lines_with({"Ogre": {"hp": 7, "aim": 0.7}})[1] == [
        "hp",
        "Ogre",
        "run.py:x",
        7,
        5,
        12,
    ]
    assert sheet.todays == {"Ogre": {"hp": 9, "aim": 0.7}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "A,hp,5,6,9,1", "Line 2: A:hp is 5, outside its range"),
        (LONG + "A,hp,5,9,1,1", "from 9 down to 1"),
        (LONG + "A,hp,5,1,,1", "The max of A:hp is empty"),
        (LONG + "A,hp,5,1,9,-1", "a step of -1"),
        (LONG + "A,hp,5,,,\na,HP,6,,,", "Line 3 gives the hp of A again"),
        (LONG + "A,hp,5,1,9,\nB,hp,5O,,,", "B:hp is '5O', where others have a number"),
        ("name,stat,value,min,max,steps\nA,hp,5,1,9,1", "'steps' would be ignored"),
        ("name,hp\nA,5\nA,6", "Line 3 has a blank or repeated name"),
        ("1,2\n3,4", "no header"),
    ],
    ids=lambda one: "" if "\n" in one else one,
)
def test_slips(read, text, message):
    with pytest.raises(eh.InputError, match=message):
        read(text)


def test_a_stats_own_range_holds_against_everyones(read):
    sheet = read(WIDE, {"Imp:hp": (30, 50), "hp": "50%,200%"})
    assert ranges(sheet) == {"<b>Ogre:HP": Range(45, 180, 1), "Imp:HP": Range(30, 50, 1)}


def test_switches_are_not_text(read):
    text = "name,hp,flies,answer\nOgre,9,FALSE,true\nImp,4,True,maybe\n"
    stats = read(text).todays
    assert stats["Ogre"]["flies"] is False
    assert stats["Imp"]["flies"] is True
    assert stats["Ogre"]["answer"] == "true"
    with pytest.raises(eh.InputError, match="Ogre:flies, which is to vary, is 'False'"):
        read(text, {"flies": (0, 1)})


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("id;unit;hp;damage;luck\n007;Ogre;1.200;1,50;-5%\n008;Imp;400;2,5;+3%\n", "2,5", "4,5"),
        (',hp,damage,patch\nOgre,"1,200",15%,1.10\nImp,400,25%,1.20\n', "25%", "45%"),
    ],
    ids=["semicolons", "percents"],
)
def test_only_the_changed_cell_differs(text, old, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("units.csv").write_text(text)
    result = eh.tune("units.csv", "lanchester", vary={"Imp:damage": "50%,200%"})
    eh.write_result(result, "new.csv")
    assert Path("new.csv").read_text() == text.replace(old, new)  # 1200 · 1.5 = 400 · 4.5
    assert read_stats("new.csv", None, None).todays == result.stats


def test_outputs(command):
    Path("units.csv").write_text(WIDE)
    assert "--vary a stat" in command("tune", "units.csv", "--formula", "lanchester").stderr
    outs = [word for x in ("csv", "xlsx", "html") for word in ("--out", f"new.{x}")]
    done = command(
        "tune", "units.csv", "--formula", "lanchester", "--vary", "Imp:hp", "9,99", *outs
    )
    assert "Imp: HP 40 → 60" in done.stdout
    assert Path("new.csv").read_text() == WIDE.replace("40", "60")
    patched = read_stats("new.csv", None, None).todays
    assert patched["<b>Ogre"] == {"Class": "=big", "HP": 90, "Damage": 10, "Aim": 0.7}
    assert read_stats("new.xlsx", None, "Stats").todays == patched
    page = Path("new.html").read_text()
    assert "&lt;b&gt;Ogre" in page
    assert "<b>Ogre" not in page
    assert "Imp HP 40 → 60" in page


def test_cells_that_were_not_tuned_stay_as_they_were(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (
        "\ufeffname,hp,damage,passive,sku,air\r\n"
        "Ogre,90,10,+10% armour,12345678901234567890,None\r\n"
        'Épée,40,15," ﬁre,\n½ ",98765432109876543210,3\r\n'
    )
    Path("units.csv").write_bytes(text.encode())
    result = eh.tune("units.csv", "lanchester", vary={"Épée:hp": (9, 99)})
    for name in ("new.csv", "new.xlsx"):
        eh.write_result(result, name)
    assert Path("new.csv").read_bytes().decode() == text.replace(",40,", ",60,")
    cells = openpyxl.load_workbook("new.xlsx")["Stats"][2]
    assert [cell.value for cell in cells[3:5]] == ["+10% armour", "12345678901234567890"]
    assert cells[3].data_type == "s"


def test_another_formats_text_does_not_become_a_formula(tmp_path):
    units = pd.DataFrame({"name": ["A", "B"], "hp": [9, 4], "damage": [1, 1], "say": ["=1+1", "x"]})
    eh.write_result(eh.tune(units, "lanchester", vary={"hp": (1, 9)}), tmp_path / "new.csv")
    assert ",'=1+1" in (tmp_path / "new.csv").read_text()


@pytest.mark.parametrize(
    "layout",
    ['{"ogre": {%s},\n "imp": {%s}}', '{"v": 2, "all": [{"id": "ogre", %s}, {"id": "imp", %s}]}'],
    ids=["by key", "a wrapped list"],
)
def test_nested_json_is_written_back_in_place(layout, tmp_path):
    record = '"say": "4\\"0 é", "tags": [1.50, null, true],  "base": {"hp": %d, "atk": %d}'
    text = layout % (record % (90, 10), record % (40, 15))
    (tmp_path / "dex.json").write_bytes(text.encode())
    result = eh.tune(tmp_path / "dex.json", "lanchester", vary={"imp:base.hp": (9, 99)})
    eh.write_result(result, tmp_path / "new.json")
    assert (tmp_path / "new.json").read_bytes().decode() == text.replace(": 40", ": 60")
    eh.write_result(result, tmp_path / "new.csv")
    assert read_stats(tmp_path / "new.csv", None, None).todays["imp"]["base.hp"] == 60
