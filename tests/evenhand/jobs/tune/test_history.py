"""Tuning from past patches. The truth is a formula, and the logs hold its expected wins."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import evenhand as eh
from evenhand.reading.history.timeline import timeline

NAMES = ("Ryo", "Kim", "Joe", "Mai", "Geo")
HP = {  # Ryo is the only one that is off today, and 900 would even him.
    "1.8": (1000, 1100, 900, 1000, 950),
    "1.9": (1000, 1000, 900, 1100, 1100),
    "1.10": (900, 1000, 1050, 1100, 1000),
    "1.11": (1050, 1000, 1000, 1000, 1000),
}
EVEN = np.array([900, 1000, 1000, 1000, 1000])


def chart(hp, worth=3):
    strengths = worth * np.log(np.array(hp) / EVEN)
    return expit(strengths[:, None] - strengths)


def write_stats(patches=HP):
    lines = [
        f"{p},{x},{hp},7" for p, own in patches.items() for x, hp in zip(NAMES, own, strict=True)
    ]
    Path("stats.csv").write_text("\n".join(["patch,name,hp,speed", *lines]))


def write_duels(charts, games=4000, file="log.csv", absent=()):
    lines = ["patch,a,b,wins,losses"]
    for patch, rates in charts.items():
        for a, b in combinations(range(len(NAMES)), 2):
            if (patch, NAMES[a]) not in absent and (patch, NAMES[b]) not in absent:
                won = round(games * rates[a, b])
                lines.append(f"{patch},{NAMES[a]},{NAMES[b]},{won},{games - won}")
    Path(file).write_text("\n".join(lines))


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stats()
    write_duels({patch: chart(hp) for patch, hp in HP.items()})


def tuned(**keywords):
    return eh.tune("stats.csv", history="log.csv", **keywords)


def true_rates(result):
    return chart([result.stats[name]["hp"] for name in NAMES]).mean(axis=1)


def test_the_patch_is_predicted_and_checked_a_patch_later(command):
    outputs = ("--out", "plan.json", "--out", "new.csv")
    done = command("tune", "stats.csv", "--history", "log.csv", *outputs)
    assert done.returncode == 0, done.stderr
    assert "This is a prediction" in done.stdout
    assert "can't speak for speed, which never changed" in done.stdout
    plan = json.loads(Path("plan.json").read_text())
    (change,) = plan["changes"]
    assert (change["name"], change["before"]) == ("Ryo", 1050)
    assert change["after"] == 900  # As round as the past values.
    assert Path("new.csv").read_text().splitlines()[:2] == [
        "name,hp,speed",
        f"Ryo,{change['after']},7",
    ]
    assert (plan["patches"], plan["verdict"]) == (list(HP), "better")
    (effect,) = plan["effects"]
    assert effect["low"] < 100 * 3 * np.log(1.1) * 0.8 / 4 < effect["high"] < effect["low"] + 3

    later = chart([change["after"], *EVEN[1:]])
    low, high = np.transpose(plan["win_rate_intervals"])
    assert (low < later.mean(axis=1)).all()
    assert (later.mean(axis=1) < high).all()
    write_duels({"1.12": later}, file="later.csv")
    review = eh.review("log.csv", "later.csv", "plan.json")
    assert review.verdicts[review.rows.index("Ryo")] == "worked"
    assert sorted(review.predicted) == pytest.approx(sorted(plan["win_rates"]))


@pytest.mark.parametrize(("heading", "games"), [("games,", "20000,"), ("", "")])
def test_win_rates_without_opponents_and_a_list_of_changes(heading, games):
    lines = [
        f"{patch},{name},{games}{rate:.3f}"
        for patch, hp in HP.items()
        for name, rate in zip(NAMES, (5 * chart(hp).mean(axis=1) - 0.5) / 4, strict=True)
    ]
    Path("log.csv").write_text("\n".join([f"patch,hero,{heading}winrate", *lines]))
    changes = [
        f"{name},hp,{HP[old][k]},{HP[new][k]},{old}.1,{new}.1"
        for old, new in zip(HP, list(HP)[1:], strict=False)
        for k, name in enumerate(NAMES)
        if HP[old][k] != HP[new][k]
    ]
    Path("stats.csv").write_text(
        "\n".join(["who,stat,old,new,from_patch,to_patch", *changes[::-1]])
    )
    result = tuned()
    assert np.abs(true_rates(result) - 0.5).max() < 0.01
    assert result.games == (400_000 if games else 0)


def changed_only():
    """Yield each patch with the hit points that are new in it."""
    last = [None] * len(NAMES)
    for patch, own in HP.items():
        yield patch, {x: hp for x, hp, old in zip(NAMES, own, last, strict=True) if hp != old}
        last = own


@pytest.mark.parametrize("file", ["keys.yaml", "documents.yml", "list.json", "records.json"])
def test_the_stats_may_be_nested(file):
    patches = {p: {x: {"base": {"hp": hp}} for x, hp in own.items()} for p, own in changed_only()}
    texts = {
        "keys.yaml": "\n".join(f"{p}: {own}" for p, own in patches.items()),
        "documents.yml": "".join(f"---\npatch: {p}\nall: {own}\n" for p, own in patches.items()),
        "list.json": json.dumps({"past": [{"patch": p, "all": x} for p, x in patches.items()]}),
        "records.json": json.dumps(
            [{"patch": p, "id": x, **one} for p, own in patches.items() for x, one in own.items()]
        ),
    }
    Path(file).write_text(texts[file])
    result = eh.tune(file, history="log.csv")
    assert result.patches == tuple(HP)
    assert result.changes == ({"name": "Ryo", "stat": "base.hp", "before": 1050, "after": 900},)


def test_the_names_are_those_of_the_log_and_changes_without_games_remove_nobody():
    patches = [*changed_only(), ("1.12", {"Ryo": 900, "Kim": 1010, "Joe": 990})]
    lines = [f"{p},{x[::-1]},{x},hp,{hp}" for p, own in patches for x, hp in own.items()]
    Path("stats.csv").write_text("\n".join(["patch,name,champion,stat,value", *lines]))
    assert tuned().rows == NAMES


def test_past_values_that_are_assumed_are_noted():
    text = Path("stats.csv").read_text().replace("1.9,Joe,900", "1.9,Joe,9OO")
    Path("stats.csv").write_text(text.replace("1.8,Mai", "1.8,May"))
    notes = " ".join(tuned().notes)
    assert "as unchanged: '9OO'" in notes
    assert "games of Mai from before the first line of stats" in notes


def test_a_review_of_win_rates_without_games_claims_no_confidence():
    Path("a.csv").write_text("hero,winrate\nRyo,0.600\nKim,0.450\nJoe,0.450")
    Path("b.csv").write_text("hero,winrate\nRyo,0.502\nKim,0.499\nJoe,0.499")
    result = eh.review("a.csv", "b.csv")
    assert result.verdicts == ("worked", "worked", "worked")
    assert "confidence" not in str(result)


def test_strategies_come_and_go():
    absent = [("1.8", "Joe"), ("1.9", "Joe"), ("1.10", "Geo"), ("1.11", "Geo")]
    write_duels({patch: chart(hp) for patch, hp in HP.items()}, absent=absent)
    lines = Path("stats.csv").read_text().splitlines()
    Path("stats.csv").write_text(
        "\n".join(x for x in lines if tuple(x.split(",")[:2]) not in absent)
    )
    result = tuned()
    assert result.rows == tuple(result.stats) == ("Ryo", "Kim", "Mai", "Joe")
    assert result.stats["Ryo"]["hp"] == pytest.approx(900, abs=15)


def test_the_limits_hold():
    result = tuned(vary={"hp": (800, 1200, 25)}, limits=eh.Lock("Ryo"))
    assert result.stats["Ryo"]["hp"] == 1050
    assert all(one["after"] % 25 == 0 and one["after"] > 1100 for one in result.changes)
    assert np.abs(true_rates(result) - 0.5).max() < 0.01
    assert all(one["after"] > one["before"] for one in tuned(limits=eh.BuffsOnly()).changes)


def test_a_large_field_is_rounded_to_its_steps(monkeypatch):
    monkeypatch.setattr("evenhand.solvers.tune.history.proposing._LARGE_FIELD", 2)
    assert [one["after"] for one in tuned(vary={"hp": (800, 1200, 50)}).changes] == [900]


def test_a_tolerance_takes_a_smaller_patch_or_none():
    result = tuned(within="5%")
    assert 0.02 < true_rates(result)[0] - 0.5 < 0.05
    assert tuned(within="12%").changes == ()


def test_no_stat_moves_beyond_what_the_history_supports():
    charts = {patch: chart(np.array(hp) * [2, 1, 1, 1, 1]) for patch, hp in HP.items()}
    write_duels(charts)
    result = tuned(vary={"Ryo:hp": (100, 2000)})
    assert result.stats["Ryo"]["hp"] == np.ceil(900 * 900 / 1050)  # No hp has spread more.
    assert result.stuck["Ryo"] == "history"


def test_a_lead_that_fades_is_not_credited_to_the_nerf():
    """Every lead fades by a third in each patch. Only the leader is nerfed, to no effect."""
    strengths, hp = np.array([0.6, 0.45, 0, -0.45, -0.6]), np.full(5, 1000)
    charts, patches = {}, {}
    for patch in HP:
        charts[patch], patches[patch] = expit(strengths[:, None] - strengths), hp
        strengths, hp = strengths * 2 / 3, hp - [100, 0, 0, 0, 0]
    write_stats(patches)
    write_duels(charts)
    result = tuned()
    assert (result.changes, result.unknown_stats["hp"]) == ((), "not shown")


def test_too_few_games_change_nothing():
    write_duels({patch: chart(hp) for patch, hp in HP.items()}, games=10)
    result = tuned()
    assert (result.changes, result.verdict, result.status) == ((), "unchanged", "closest")


def test_stats_that_never_changed_are_named():
    write_stats(dict.fromkeys(HP, HP["1.11"]))
    result = tuned()
    assert result.changes == ()
    assert result.unknown_stats == {"hp": "never changed", "speed": "never changed"}


@pytest.mark.parametrize(
    "keywords",
    [
        {"simulate": "lanchester"},
        {"games": 100_000},
        {"jobs": 2},
        {"save": "g"},
        {"elements": {"Duo": ["Ryo", "Kim"]}},
    ],
    ids=lambda keywords: next(iter(keywords)),
)
def test_an_option_of_a_simulator_is_refused(keywords):
    with pytest.raises(eh.InputError, match=f"{next(iter(keywords))}.* can't go with"):
        tuned(**keywords)


@pytest.mark.parametrize(
    ("in_stats", "in_log", "names"),
    [
        ("1.10 1.9 1.1", "1.1 1.9 1.10", "1.1 1.9 1.10"),
        ("1 2", "1.0 1.5 2.0", "1.0 1.5 2.0"),
        ("2026-02-01 2026-01-15", "2026-02-01 2026-01-15", "2026-01-15 2026-02-01"),
        ("1.05 1.1 1.15 1.2", "1.2 1.10", "1.05 1.10 1.15 1.2"),
        ("1.10 1.11 1.8 1.9", "1.8 1.11", "1.8 1.9 1.10 1.11"),
        ("03.11.25 01.12.25 05.01.26", "05.01.26 03.11.25", "03.11.25 01.12.25 05.01.26"),
        ("1/5/2026 12/14/2025", "1/5/2026 12/14/2025", "12/14/2025 1/5/2026"),
        ("spring fall winter", "Spring Fall", "spring fall winter"),
    ],
)
def test_patches_are_put_in_order(in_stats, in_log, names):
    assert timeline(in_stats.split(), in_log.split()).names == names.split()


@pytest.mark.parametrize(
    ("in_stats", "in_log", "message"),
    [
        ("1.9 1.1", "1.9 1.10", "1.10 seems to have become 1.1"),
        ("1.8 1.9 1.1", "1.1 1.8 1.9", "1.10 seems to have become 1.1"),
        ("1.2 1.21 1.3", "1.2 1.21 1.3", "unclear whether the patch 1.21"),
        ("01.03.2026 02.01.2026", "01.03.2026 02.01.2026", "which number is the day"),
        ("n/a 1.8 1.9", "1.8 1.9", "among numbered ones"),
        ("spring fall", "fall spring", "different orders"),
        ("spring fall", "spring autumn", "Spell them alike"),
    ],
)
def test_patches_that_cannot_be_ordered_are_refused(in_stats, in_log, message):
    with pytest.raises(eh.InputError, match=message):
        timeline(in_stats.split(), in_log.split())


def test_the_help_offers_a_history(command):
    assert "--history" in command("tune", "--help").stdout
