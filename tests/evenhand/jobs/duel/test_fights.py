"""Tables with situations and resources, through the readers and the commands."""

import io
import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from fights import row
from oracles import DATA
from scipy.stats import binom

import evenhand as eh
from evenhand.writing.plot import view_of

HEADER = "situation,move,opponent_move,probability,damage_taken,damage_dealt,next"
PIGLET, STANDOFF = (DATA / "duels" / f"{name}.csv" for name in ("piglet", "standoff"))
FAILING = DATA / "failing"


@pytest.fixture
def run(command):
    def document(*arguments):
        done = command(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return document


def table(*lines, header=HEADER, name="moves.csv"):
    Path(name).write_text("\n".join([header, *lines]))
    return name


def test_the_flags_set_the_start(run):
    flags = "--resource meter=3 --have meter 1 0 --situation corner --hp 6 4 --stage 6 4"
    found = run("duel", "situations", *flags.split())
    assert found["value_interval"] == pytest.approx([0.777537563] * 2, abs=1e-9)
    assert (found["situation"], found["have"]) == ("corner", {"meter": [1, 0]})
    assert list(found["col_usage"]["corner"]) == ["block", "tech", "reversal", "jump"]
    stage = found["stage"]
    assert (stage["rows"], stage["cols"]) == (
        ["meaty", "throw", "shimmy"],
        ["block", "tech", "jump"],
    )
    assert sum(stage["row_strategy"]) == pytest.approx(sum(stage["col_strategy"])) == 1


def test_big_numbers(run):
    found = run("duel", FAILING / "big_numbers.csv", "--hp", 10_000, 10_000)
    assert found["value_interval"] == pytest.approx([0.5, 0.5], abs=1e-9)
    assert "383 x 383" in found["notes"][0]


def test_a_wake_up_has_unused_moves_and_no_advice_on_hit_points():
    fight = eh.solve_duel(eh.read_duel(FAILING / "wake_up.csv"), (10_000, 10_000))
    assert ("jump" in fight.col_unused, fight.col_usage["fight"]["jump"]) == (True, 0)
    advice = view_of(fight).advice()
    assert advice[0].startswith("Buff or drop the row fighter's overhead")
    assert "Cut" not in " ".join(advice)


def test_a_big_roster_is_no_worse_than_in_large_steps():
    roster = eh.read_roster(FAILING / "big_roster_moves.csv", FAILING / "big_roster_fighters.csv")
    names = list(roster.fighters)[:3]
    duels = {(a, b): roster.duel(a, b) for a in names for b in names if a < b}
    three = eh.Roster({name: roster.fighters[name] for name in names}, duels)
    fine, coarse = (eh.balance_roster(three, step=step, jobs=1) for step in (1, 100))
    assert (fine.rms <= coarse.rms, fine.optimal) == (True, True)
    assert "steps of 10," in fine.notes[-1]


@pytest.mark.parametrize("is_ordered", [False, True])
def test_true_hit_points_get_the_best_patch_across_long_flat_runs(is_ordered):
    damage = {"A": 113, "B": 131, "C": 149}
    roster = eh.Roster.from_function(
        dict.fromkeys(damage, (500, 380, 620)),
        ["hit"],
        lambda a, b, *_: [(0.5, 0, damage[a]), (0.5, damage[b], 0)],
    )
    result = eh.balance_roster(roster, limits=[eh.Order("A", "B")] * is_ordered, jobs=1)

    # Only the hits that each fighter can take matter, so the ends of every run stand for all.
    ends = {k * one + more for one in damage.values() for k in range(6) for more in (0, 1)}
    hp = np.array(list(product([380, 500, *(h for h in ends if 380 < h <= 620)], repeat=3)))
    hp = hp[hp[:, 0] <= hp[:, 1]] if is_ordered else hp
    hits = -(-hp[:, None] // np.array(list(damage.values()))[:, None])
    rates = binom.sf(hits - 1, hits + hits.swapaxes(1, 2) - 1, 0.5).mean(axis=2)
    rms = np.sqrt(((rates - 0.5) ** 2).mean(axis=1))
    assert (result.rms, result.optimal) == (pytest.approx(rms.min(), abs=1e-12), True)
    least_change = np.abs(hp[rms < rms.min() + 1e-12] - 500).sum(axis=1).min()
    assert np.abs(np.array(result.hp) - 500).sum() == least_change


def test_a_move_that_nobody_can_ever_pay_for_is_unused_and_not_blamed_on_damage():
    rows = [row("a", "hit", "hit", 0.5, 0, 1), row("a", "hit", "hit", 0.5, 1, 0)]
    duel = eh.Duel([*rows, row("a", "burst", "hit", 1, 0, 2, gauge=-1)], resources={"gauge": 1})
    result = eh.balance_moves(duel, (2, 2), 0.1, trials=2)
    assert result.row_unused == ("burst",)
    assert "never comes to a state that allows the row's burst in a" in str(result)
    assert "Damage alone" not in str(result)
    assert "never gets to choose it" in str(result)
    assert eh.solve_duel(duel, (2, 2), have={"gauge": (1, 0)}).row_unused == ()


def test_ranges_too_wide_for_their_tables_get_larger_steps_and_no_proof():
    blows = [("hit", "hit", 0.5, 0, 20_001), ("hit", "hit", 0.5, 10_000, 0)]
    fighters = {"Ogre": (20_000, 1, 30_000), "Imp": (20_000, 1, 30_000)}
    result = eh.balance_roster(eh.Roster(fighters, {("Ogre", "Imp"): blows}))
    assert (result.status, result.optimal) == ("balanced", False)
    assert "steps of 20, since the ranges are too wide" in result.notes[-1]


@pytest.mark.parametrize(
    ("lines", "flags", "message"),
    [
        (["a,m,m,1,0,1,", "b,m,m,1,0,1,conrer"], "", "Line 3 (m against m): next is 'conrer'"),
        (["a,m,m,1,0,1,", ",m,m,1,0,1,"], "", "Line 3 (m against m) leaves the situation blank"),
        (["win,m,m,1,0,1,"], "", "that word ends the round"),
        (["a,m,m,1,0,1,b", "b,m,m,1,0,1,", "b,n,n,1,0,1,"], "", "m in b. Add a row for each, or"),
        (["a,m,m,1,0,1,b", "b,m,m,1,0,1,", "b,n,n,1,0,1,"], "", "line 4 the opponent's n"),
        (["a,m,m,1,0,1,b", "b,m,m,0.5,0,1,"], "", "m against m in b sum to 0.5"),
        (["a,m,m,1,-1,1,"], "", "damage_taken is -1"),
        (["a,m,m,1,0,1,"], "--situation b", "no situation called 'b'"),
        (["a,m,m,1,0,1,"], "--resource meter=3", "no column called 'meter'"),
        (["a,m,m,1,0,1,"], "--resource meter", "Write NAME=CAP"),
        (["a,m,m,1,0,1,"], "--resource Next=2", "can't be called"),
        (["a,m,m,1,0,1,"], "--have meter 1 0", "has no resources"),
        (["a,m,m,1,0,1,"], "--rounds 0", "rounds to win is 0"),
        (["a,m,m,1,0,1,"], "--keep m", "--keep needs --min-usage"),
        (["a,m,m,1,0,1,"], "--min-usage 0.1 --ban m", "can't go with --min-usage"),
        (["a,m,m,1,0,1,"], "--min-usage 10", "from 0 to 1"),
    ],
)
def test_bad_tables_and_flags(command, lines, flags, message):
    done = command("duel", table(*lines), "--hp", 2, 2, *flags.split())
    assert (done.returncode, message in " ".join(done.stderr.split())) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("columns", "cells", "message"),
    [
        ("next_state", "a", "Call it next"),
        ("Healing", "1", "Call it heal"),
        ("meter,opponent_meter", "-1,1", 'as in resources={"meter": CAP}'),
        ("heal", "-1", "heal is -1"),
    ],
)
def test_no_rule_is_ignored(command, columns, cells, message):
    name = table(f"a,m,m,1,0,1,{cells}", header=HEADER.replace("next", columns))
    with pytest.raises(eh.InputError, match=message):
        eh.read_duel(name)


def test_other_columns_and_spellings_get_a_note(command):
    name = table("Mid,m,m,1,0,1,mid ,2", "MID,n,m,1,0,0,Win,3", header=f"{HEADER},meter")
    duel = eh.read_duel(name, ignore="meter")
    assert (duel.situations, "meter" in duel.notes[0]) == (("Mid",), True)
    assert eh.solve_duel(duel, (1, 5), ban="m").win == 1
    assert "opponent_meter" in eh.read_duel(name, resources={"meter": 2}).notes[0]


def test_a_state_with_no_legal_move_is_an_error_only_if_play_can_reach_it():
    rows = [row("a", "wait", "m", 0.5, 0, 1), row("a", "wait", "m", 0.5, 1, 0)]
    rows += [row("b", "spend", "m", 1, 0, 1, "a", meter=-1)]
    fight = eh.solve_duel(eh.Duel(rows, resources={"meter": 1}), (2, 2))
    assert (fight.value, fight.situation_worth["b"]) == (0.5, None)
    assert fight.chances(2, 2, situation="b", have={"meter": (1, 0)})[0] == 0.75
    with pytest.raises(eh.InputError, match="never comes to that state"):
        fight.chances(2, 2, situation="b")
    rows[0]["next"] = "b"
    with pytest.raises(eh.InputError, match=r"Row 3: the row fighter has no legal move in b with"):
        eh.solve_duel(eh.Duel(rows, resources={"meter": 1}), (2, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"have": {"bullets": (4, 0)}}, "whose cap is 3"),
        ({"have": {"bulets": (1, 0)}}, "Did you mean 'bullets'"),
        ({"carry": "bullets"}, "One round carries nothing"),
        ({"ban": ["reload", "block"]}, "banned with bullets 0 and 0"),
        ({"col_mix": [0, 0, 1, 1]}, "gives 0 to every move that is legal"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.solve_duel(eh.read_duel(STANDOFF, resources={"bullets": 3}), (1, 1), **arguments)


def test_bans_and_mixes_by_situation(run):
    banned = run("duel", PIGLET, "--hp", 2, 2, "--ban", "a1:roll")
    fixed = run("duel", PIGLET, "--hp", 2, 2, "--row-mix", "a1=0,1")
    assert banned["value"] == pytest.approx(fixed["value"])
    assert banned["ban_loss"] == pytest.approx(4 / 7 - banned["value"]) == fixed["gain"]
    assert banned["ban_loss"] > 0.01
    assert banned["row_usage"]["a1"] == fixed["row_usage"]["a1"] == {"roll": 0, "hold": 1}


def test_the_blank_cells_of_a_data_frame():
    blanks = {"next": float("nan"), "heal": float("nan")}
    assert eh.solve_duel(eh.Duel([row("a", "m", "m", 1, 0, 1) | blanks]), (1, 2)).win == 1


def test_a_log_with_situations(run):
    header = "situation,move,opponent_move,damage_taken,damage_dealt,next"
    name = table("a,m,m,0,0,b", "a,m,m,1,0,", "b,m,m,0,1,", "a,m,m,0,0,b", header=header)
    found = run("duel", name, "--hp", 1, 1)
    assert (found["value"], "m in b, with 1" in found["notes"][0]) == (pytest.approx(2 / 3), True)


def test_a_roster_whose_hit_points_cap_its_healing(run):
    header = "fighter,opponent,move,opponent_move,probability,damage_taken,damage_dealt,heal"
    moves = table("A,B,m,m,1/3,1,0,0", "A,B,m,m,1/3,0,1,0", "A,B,m,m,1/3,0,0,1", header=header)
    fighters = table("A,2,1,3", "B,1,1,1", header="fighter,hp,min_hp,max_hp", name="hp.csv")
    found = run("roster", moves, fighters)
    assert (found["chart_before"][0][1], found["hp"]) == (pytest.approx(4 / 5), [1, 1])
    assert found["chart"][0][1] == pytest.approx(1 / 2)
    tuned = run("tune", fighters, "--roster", moves)
    assert tuned["chart_before"][0][1] == pytest.approx(4 / 5)


def test_both_views_of_a_pair_must_agree_whatever_they_call_the_situations():
    def duel(first, second, damage):
        rows = [row("mid", "m", "m", 0.5, following=end) for end in (first, second)]
        ends = [row(first, "m", "m", 1, 0, damage[0], "mid"), row(second, "m", "m", 1, damage[1])]
        ends[1]["next"] = "mid"
        return eh.Duel([*rows, *ends])

    fighters, forward = {"A": (2, 2, 2), "B": (2, 2, 2)}, duel("oki", "down", (2, 1))
    roster = eh.Roster(fighters, {("B", "A"): duel("oki", "down", (1, 2))})
    assert eh.roster_chart(roster).payoffs[0, 1] == pytest.approx(0.75)
    eh.Roster(fighters, {("A", "B"): forward, ("B", "A"): duel("oki", "down", (1, 2))})
    with pytest.raises(eh.InputError, match="disagree"):
        eh.Roster(fighters, {("A", "B"): forward, ("B", "A"): forward})


def test_a_study_tells_caps_apart(run):
    flags = [STANDOFF, "--hp", 1, 1, "--solvers", "simplex", "--save", "runs.jsonl"]
    for cap in (1, 2):
        found = run("compare", *flags, "--resource", f"bullets={cap}")
        assert found["runs"][0]["status"] == "optimal"
        assert not any("Took 1" in note for note in found["notes"])


def test_playing_to_two_wins_with_a_carried_resource(command, monkeypatch):
    lines = ["a,charge,m,1,1,0,,2", "a,blast,m,1,0,1,,-1"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("blast\ncharge\nblast\nblast\n"))
    flags = ["--hp", 1, 1, "--resource", "power=2", "--first-to", 2, "--carry", "power"]
    shown = command("play", table(*lines, header=f"{HEADER},power"), *flags).stdout
    assert "1 charge > blast\nType one of the moves" in shown
    assert "You are in a with power 1 and 0." in shown
    assert shown.endswith("You win the fight.\n\nFinal score: you 2, opponent 1.\n")


def test_the_flow_picture_has_the_mean_exchanges():
    # Piglet to 1: every first roll succeeds half the time, so the row takes 4/3 of those.
    fight = eh.solve_duel(eh.read_duel(PIGLET), (1, 1))
    assert {"a0: 1.33", "b0: 0.67"} <= {
        one.get_text() for one in eh.plot(fight, "flow").axes[0].texts
    }
    assert view_of(fight).drawings()[0].heading == "The flow of a fight"


def test_one_point_of_damage_mends_street_fight(run):
    found = run("duel", "street-fight", "--hp", 12, 12, "--min-usage", 0.1, "--out", "new.csv")
    assert found["changes"] == [{"move": "chest", "change": -1, "before": [2], "after": [1]}]
    assert (found["solver"], found["stages"][0]["solver"]) == ("search", "simplex")
    before = list(found["row_usage_before"]["fight"].values())
    assert before == pytest.approx([0.49, 0.41, 0.094], abs=0.005)
    again = eh.solve_duel(eh.read_duel("new.csv"), (12, 12), solver="simplex")
    assert again.row_usage["fight"] == pytest.approx(found["row_usage"]["fight"])
    assert min(again.row_usage["fight"].values()) == pytest.approx(0.288, abs=5e-4)


def test_no_trial_is_spent_on_damage_beyond_a_knock_out():
    rows = [("hit", "guard", 0.5, 0, 4), ("hit", "guard", 0.5, 1, 0), ("wait", "guard", 1, 1, 0)]
    result = eh.balance_moves(eh.Duel(rows), (1, 5), 0.1, keep=["guard"])
    assert (result.trials, result.optimal) == (4, True)  # Damages of 2 to 5, and not up to 8.


def test_the_search_keeps_to_its_limits():
    # The slow move lands as often as the quick one, so it is used only if it hits no less hard.
    rows = [
        (move, "guard", 0.5, *hurt)
        for move, damage in (("quick", 9), ("slow", 3))
        for hurt in ((0, damage), (1, 0))
    ]
    limited = eh.balance_moves(eh.Duel(rows), (1, 9), 0.1, keep=["quick", "guard"])
    assert (limited.changes, limited.optimal) == ((), True)
    assert [one["move"] for one in limited.unmended] == ["slow"]
    assert "Damage alone did not mend the row's slow" in view_of(limited).advice()[2]
    few = eh.balance_moves(eh.example("street-fight"), (6, 6), 0.3, trials=6, max_change=3)
    assert (few.optimal, few.trials <= 12) == (False, True)
    shortfalls = [
        sum(max(0.3 - share, 0) for share in usage["fight"].values())
        for usage in (few.row_usage, few.row_usage_before)
    ]
    assert shortfalls[0] < shortfalls[1]
