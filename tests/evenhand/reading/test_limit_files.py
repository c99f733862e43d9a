import json
from pathlib import Path

import pytest
from oracles import DATA

import evenhand as eh


def test_format_1_opens_whole():
    assert eh.read_limits(DATA / "limits_format_1.toml") == [
        eh.Bounds(0.5, 2),
        eh.Bounds(None, 1.5, ["a"], "row"),
        eh.Lock("a", 1.25, "col"),
        eh.Tie("a", "b", side="row"),
        eh.Order("b", "a"),
        eh.Difference("a", "b", -1),
        eh.Ratio("a", "b", 0.5, 2),
        eh.BuffsOnly(),
        eh.NerfsOnly(["b"]),
        eh.Budget(3),
        eh.MatchupRange(2, 8),
        eh.Step(0.25),
        eh.WholeCosts({"a": 4, "b": 8}),
        eh.MaxChanges(2),
        eh.Elements({"a": ["x", "y"], "b": {"x": 2}}, "col"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "states no limit"),
        ("format = 2", "format is 2"),
        ("[bound]\nlow = 1", "Did you mean 'bounds'"),
        ("[bounds]\nlo = 1", "Did you mean 'low'"),
        ("[lock]\nat = 1", "lacks name"),
        ("step = 0.25", r"Write \[step\], and below it size"),
        ("[tie]\nnames = 'Ryu'", "two or more"),
        ("[bounds\n", "not TOML"),
        ("[elements]\ntable = 'none.csv'", "none.csv"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "limits.toml").write_text(text)
    with pytest.raises(eh.InputError, match=f"limits.toml.*{message}"):
        eh.read_limits(tmp_path / "limits.toml")


@pytest.mark.parametrize(
    "text",
    [
        "deck,card,count\nA,x,2\nA,y,1\nB,y,1",
        "deck,count,card\nA,2,x\nA,1,y\nB,1,y\nB,0,x",
        "Decks\n\ndeck;card\nA;x\nA;y\nA;x\nB;y",
        "name,type1,type2,type3\nA,x,y,x\nB,y,,",
        "Count,Remarks,Card,Deck\n2,checked,x,A\n1,,y,a\n1,,Y,B",
        ",x,y\nA,2,1\nB,,1",
    ],
)
def test_forms_of_an_elements_table(tmp_path, text):
    (tmp_path / "decks.csv").write_text(text)
    assert eh.read_elements(tmp_path / "decks.csv").table == {"A": {"x": 2, "y": 1}, "B": {"y": 1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deck,card,count\nA,x,many", "Line 2: the count of x"),
        (",x,y\nA,2,n/a\nB,1,1", "Line 2: the count of y"),
        ("who,what,remarks\nA,x,fine", "which of who, what and remarks"),
        ("who,note,card\nA,b,x", "names the strategies"),
        ("deck\nA", "header"),
    ],
)
def test_bad_elements(tmp_path, text, message):
    (tmp_path / "decks.csv").write_text(text)
    with pytest.raises(eh.InputError, match=message):
        eh.read_elements(tmp_path / "decks.csv")


def test_flags_files_and_python_state_the_same(command):
    Path("more.toml").write_text("[budget]\ntotal = 4\n")
    flags = (
        "--bounds -0.6 0.6 --bound Claw -inf 1/5 --lock Guile --lock Cammy=-0.3 --tie Ken Sagat "
        "--tie Blanka Zangief --order Boxer Ryu --difference Dhalsim Ryu -inf 0.2 "
        "--matchup-range 1.2 8.8 --limits more.toml --json"
    )
    limits = [
        *(eh.Bounds(-0.6, 0.6), eh.Bounds(high=0.2, names="Claw"), eh.Lock("Guile")),
        *(eh.Lock("Cammy", -0.3), eh.Tie("Ken", "Sagat"), eh.Tie("Blanka", "Zangief")),
        *(eh.Order("Boxer", "Ryu"), eh.Difference("Dhalsim", "Ryu", high=0.2)),
        *(eh.MatchupRange(1.2, 8.8), eh.Budget(4)),
    ]
    document = json.loads(command("balance", "ssf2t", *flags.split()).stdout)
    expected = eh.balance(eh.example("ssf2t"), limits=limits)
    assert document["row_handicaps"] == pytest.approx(expected.row_handicaps, abs=1e-9)
    assert set(document["binding"][0]) == {"limit", "residual_without", "rms_without", "multiplier"}


def test_out_spares_a_table_that_a_limits_file_names(command):
    Path("costs.csv").write_text("Hammer,10\nSpear,10\nCurse,10\n")
    Path("patch.toml").write_text("[whole-costs]\nbase = 'costs.csv'\n")
    arguments = ("balance", "hazard-units", "--handicap", "hazard", "--limits", "patch.toml")
    assert "also an input" in command(*arguments, "--out", "costs.csv").stderr
    assert command(*arguments).returncode == 0


@pytest.mark.parametrize(
    ("flags", "code"),
    [("--lock Riu", 2), ("--step x", 2), ("--tie Ryu", 2), ("--buffs-only --lock Ryu=1", 3)],
)
def test_exit_codes(command, flags, code):
    assert command("balance", "ssf2t", *flags.split()).returncode == code


def test_a_repeated_flag_keeps_both(command):
    done = command(
        "balance", "ssf2t", *["--bounds", "-inf", "0.1", "--bounds", "-1", "inf", "--json"]
    )
    handicaps = json.loads(done.stdout)["row_handicaps"]
    assert (min(handicaps), max(handicaps)) == (-1, 0.1)


def test_a_result_says_what_was_skipped_in_the_elements_table(tmp_path):
    path = tmp_path / "decks.csv"
    path.write_text("deck,Fire,Ice\nA,2,1\nB,1,3\nTotal,3,4\n")
    result = eh.balance(eh.Game([[0.5, 0.6], [0.4, 0.5]], "AB"), limits=eh.read_elements(path))
    assert result.status == "balanced"
    assert "line 4" in " ".join(result.notes)


def test_a_result_is_never_written_over_a_table_that_its_limits_name(tmp_path):
    costs = tmp_path / "costs.csv"
    costs.write_text("unit,cost\nHammer,20\nSpear,30\nCurse,40\n")
    (tmp_path / "limits.toml").write_text('[whole-costs]\nbase = "costs.csv"\n')
    limits = eh.read_limits(tmp_path / "limits.toml")
    result = eh.balance(eh.example("hazard-units"), "hazard", limits=limits, time_limit=0.2)
    with pytest.raises(eh.InputError, match="also an input"):
        eh.write_result(result, costs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "limits.toml"
    path.write_text("format = 1\n[lock]\nname = 'Zoë'\n", encoding, newline=newline)
    assert eh.read_limits(path) == [eh.Lock("Zoë")]
