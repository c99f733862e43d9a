"""Keeping a patch, a rank or a range of dates."""

import pytest

import evenhand as eh

# Line k has 2**k games, so that their sum tells which lines were kept.
LOG = (
    "patch,rank,date,elo,winner,loser,count; "
    "1.1,Gold,2026-02-28 23:59:59,900,A,B,1; "
    "1.9,gold,2026-03-01T00:00:00Z,1500,A,B,2; "
    "1.10,Silver,2026-03-15 18:30:00,1500.5,A,B,4; "
    "1.10.2,Grand Master,2026-03-16,2100,A,B,8; "
    "2,,2026-04-01,,A,B,16"
)


@pytest.mark.parametrize(
    ("where", "lines"),
    [
        (["patch=1.1"], [0]),
        (["patch=1.10"], [2]),
        (["patch=2.0"], [4]),
        (["patch=1.9..1.10"], [1, 2, 3]),
        (["patch>1.9"], [2, 3, 4]),
        (["Rank=GOLD"], [0, 1]),
        (["rank=Silver,grand master"], [2, 3]),
        (["rank=Gold", "rank=Silver"], [0, 1, 2]),
        (["rank!=Gold"], [2, 3, 4]),
        (["rank="], [4]),
        (["date=2026-03-01..2026-03-15"], [1, 2]),
        (["date=2026-03"], [1, 2, 3]),
        (["date=2026-03-15"], [2]),
        (["date=..2026-03-01"], [0, 1]),
        (["date>=2026-03-15 18:00", "date<2026-04-01"], [2, 3]),
        (["date>2026-03-15 19:00"], [3, 4]),
        (["elo>=1500"], [1, 2, 3]),
        (["elo=1000..2000", "2=Gold"], [1]),
        ({"patch": 1.9}, [1]),
        ({"rank": ["Gold", "Silver"], "date": "2026-03-01.."}, [1, 2]),
    ],
    ids=str,
)
def test_the_lines_that_are_kept(read, where, lines):
    assert read(LOG, where=where).counts[0, 1, 0] == sum(2**k for k in lines)


@pytest.mark.parametrize(
    "dates",
    [("03.02.2026", "02.03.2026"), ("13/2/2026", "2/3/2026 9:30"), ("2/13/2026", "03/02/2026")],
)
def test_dates_as_a_spreadsheet_saves_them(read, dates):
    log = "day,winner,loser; {},A,B; {},B,A".format(*dates)
    assert read(log, where={"day": "2026-03-02"}).counts[0, 1].tolist() == [1, 0, 0]
    assert read(log, where={"day": "2026-03"}).rows == ("B", "A")


def test_dates_in_an_unclear_order(read):
    with pytest.raises(eh.InputError, match="Line 2 has '2/3/2026'"):
        read("day,winner,loser; 2/3/2026,A,B; 3/2/2026,B,A", where={"day": "2026-03"})


def test_the_others_are_counted(read):
    note = "Kept 3 lines with elo>=1500, and left out 2, of which 1 have that cell blank."
    assert note in read(LOG, where=["elo>=1500"]).notes


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("pach=1.1", "no column called 'pach'. Did you mean 'patch'"),
        ("rank=Gold,Silvr", "No line has 'Silvr' under 'rank'"),
        ("date=2027-01", "No line is left with date=2027-01"),
        ("rank>=Gold", "needs ends that are numbers, versions or dates"),
        ("rank>=2026-03-01", "Line 2 has 'Gold' under 'rank'"),
        ("Gold", "is not COLUMN=VALUE"),
    ],
)
def test_conditions_that_cannot_be_met(read, where, message):
    with pytest.raises(eh.InputError, match=message):
        read(LOG, where=[where])


def test_the_flag_is_repeatable(file, command):
    path = file(LOG.replace("; ", "\n"))
    shown = command("read", path, "--where", "rank=Gold", "--where", "date=2026-03", "--json")
    assert '"games": 2' in shown.stdout
