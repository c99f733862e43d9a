"""Simulators in this process, in workers and as programs: their failures, and saved games."""

import json
import re
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tuning import noisy, powers, table

import evenhand as eh
from evenhand.solvers.tune.games.calls import Call, Caller
from evenhand.solvers.tune.games.roster import MoveTables
from evenhand.solvers.tune.games.saved import SavedGames

STORED = Path(__file__).parents[3] / "data" / "stored"

# A real program that shares nothing with evenhand. Its argument is the request at which it fails.
ENGINE = """
import json, random, sys, time
fault, at = (sys.argv[1:] or ["", 0])
for count, line in enumerate(sys.stdin, 1):
    if count == int(at):
        sys.exit(7) if fault == "exit" else time.sleep(600) if fault == "hang" else print("Hi")
    ask = json.loads(line)
    mine, theirs = (ask["stats"][ask[side]]["power"] for side in "ab")
    dice = random.Random(ask["seed"])
    wins = sum(dice.random() < mine**3 / (mine**3 + theirs**3) for _ in range(ask["games"]))
    print(json.dumps({"wins": wins}), flush=True)
"""
TWO = table(("Ant", "power", 4, 2, 12, 1), ("Bee", "power", 8))


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    Path("an engine.py").write_text(ENGINE)
    TWO.to_csv("two.csv", index=False)


class Counting:
    def __init__(self, fails_at=None, failure=None):
        self.calls = self.games = 0
        self._fails_at, self._failure = fails_at, failure

    def __call__(self, stats, a, b, games, rng):
        self.calls += 1
        if self.calls == self._fails_at:
            return self._failure()
        self.games += games
        return noisy(stats, a, b, games, rng)


def test_an_external_program(command):
    engine = f'"{sys.executable}" -S "an engine.py"'
    done = command("tune", "two.csv", "--command", engine, "--games", 5000, "--json")
    result = json.loads(done.stdout)
    assert result["stats"] == {"Ant": {"power": 8}, "Bee": {"power": 8}}
    assert (done.returncode, result["verdict"]) == (0, "better")


@pytest.mark.parametrize(
    ("fault", "message"),
    [("hang", "no answer within 2 s"), ("talk", "wrote 'Hi'")],
)
def test_a_program_that_fails(fault, message):
    engine = [sys.executable, "-S", "an engine.py", fault, 4]
    with pytest.raises(eh.SolverError, match=f"{message}.*a='Bee'.*The 21 games so far"):
        eh.tune(TWO, command=engine, games=5000, timeout=2 if fault == "hang" else None)


def test_a_crashed_program_is_started_again():
    engine = [sys.executable, "-S", "an engine.py"]
    shaky = eh.tune(TWO, command=[*engine, "exit", 11], games=1000, check=True, jobs=1)
    assert (shaky.games, shaky.win_rates[0]) == (966, pytest.approx(0.25 + 1 / 18, abs=0.02))
    # Each copy answers ten calls.
    assert (shaky.restarts, shaky.calls) == (4, 42)
    assert "ended without an answer 4 times" in shaky.notes[0]
    with pytest.raises(eh.SolverError, match="exit code 7 and no answer, 4 times in a row"):
        eh.tune(TWO, command=[*engine, "exit", 1], games=1000, jobs=1)


def test_a_file_in_two_workers_gives_what_this_process_does(command):
    Path("dice.py").write_text("POWER = 2")
    Path("game.py").write_text(
        "from dice import POWER\n"
        "def play(stats, a, b, games, rng):\n"
        "    mine, theirs = stats[a]['power'] ** POWER, stats[b]['power'] ** POWER\n"
        "    print('noise')\n"
        "    return rng.binomial(games, mine / (mine + theirs))\n"
    )
    flags = ["--games", 3000, "--seed", 5, "--jobs", 2, "--json"]
    done = command("tune", "two.csv", "--simulator", "game.py:play", *flags)
    assert done.stdout.strip() == eh.tune("two.csv", noisy, 3000, seed=5).to_json()


@pytest.mark.parametrize(
    "answer", [None, "3", float("nan"), -1, 10**6, [1], True, np.True_], ids=repr
)
def test_nonsense_is_refused_with_its_inputs(answer):
    inputs = r"a='Ant', b='Bee', games=\d+, the seed \d+ .*\"Ant\": \{\"power\": 10\}"
    with pytest.raises(eh.SolverError, match=f"returned {re.escape(repr(answer))}.*{inputs}"):
        eh.tune(powers(), lambda *_: answer)


def test_a_share_is_not_taken_for_a_count():
    with pytest.raises(eh.SolverError, match="not their share"):
        eh.tune(TWO, lambda stats, a, b, games, rng: noisy(stats, a, b, games, rng) / games)


def test_a_fixed_seed_does_not_pass_for_precision():
    def fixed(stats, a, b, games, rng):
        return noisy(stats, a, b, games, np.random.default_rng(a == "Ant"))

    result = eh.tune(TWO, fixed, 20_000, limits=[eh.Lock("Ant")])
    low, high = result.win_rate_intervals[0]
    assert low < (0.5 + 16 / 80) / 2 < high
    assert "same wins for every seed" in result.notes[0]


@pytest.mark.parametrize("first_wins", [0.5, 1], ids=["exactly even", "the first always wins"])
def test_games_that_always_end_alike_leave_no_noise(first_wins):
    result = eh.tune(TWO, lambda stats, a, b, games, rng: games * first_wins, 5000)
    assert (result.status, result.changes, result.more_games_would_help) == ("balanced", (), False)
    assert np.abs(result.win_rate_intervals - 0.5).max() < 0.005


def test_a_fixed_seeds_lucky_half_does_not_pass_for_draws():
    result = eh.tune(TWO, lambda stats, a, b, games, rng: games // 2, 5000)
    assert result.status == "closest"
    assert "same wins for every seed" in result.notes[0]


def test_a_function_that_hangs():
    freed = threading.Event()
    with pytest.raises(eh.SolverError, match="no answer within 0.3 s.*timeout="):
        eh.tune(TWO, Counting(3, freed.wait), timeout=0.3)
    freed.set()


def test_no_game_is_lost_to_an_error_even_without_a_file():
    broken, mended = Counting(130, lambda: 1 / 0), Counting()
    with pytest.raises(eh.SolverError, match="raised ZeroDivisionError") as caught:
        eh.tune(TWO, broken, 3000)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    path = Path(re.search('save="(.*)"', str(caught.value))[1])
    path.write_bytes(path.read_bytes() + b'{"simulator": "torn')
    resumed = eh.tune(TWO, mended, 3000, save=path)
    assert 0 < broken.games + mended.games - resumed.games < broken.games / 4  # The audit's.
    assert resumed.to_json() == eh.tune(TWO, noisy, 3000).to_json()


def test_a_finished_run_counts_only_for_its_own_simulator():
    first, again = Counting(), Counting()
    result = eh.tune(TWO, first, 300, save="run.jsonl")
    assert eh.tune(TWO, again, 300, save="run.jsonl").to_json() == result.to_json()
    assert again.calls < first.calls / 4
    other = eh.tune(TWO, lambda _, a, b, games, rng: games * (a == "Ant"), 300, save="run.jsonl")
    assert other.win_rates_before.tolist() == [0.75, 0.25]


def with_bonus(bonus, own_rng, stats, a, b, games, rng):
    stats["Cat"]["power"] *= bonus
    return noisy(stats, a, b, games, own_rng or rng)


@pytest.mark.parametrize("own_rng", [None, np.random.default_rng(1)], ids=["seeded", "unseeded"])
def test_saved_games_of_other_rules_are_refused(own_rng):
    def tuned(bonus):
        return eh.tune(powers(), partial(with_bonus, bonus, own_rng), 30_000, save="run.jsonl")

    first, second = tuned(1), tuned(1)
    assert first.stats == second.stats
    # Games that can't be repeated can't be checked closely, so the last ones are played anew.
    assert (first.win_rates == second.win_rates).all() == (own_rng is None)
    with pytest.raises(eh.InputError, match="saved games are of another game.*Cat"):
        tuned(0.3 if own_rng else 1.05)


@pytest.mark.parametrize("played", [1, 10])
def test_a_simulator_that_ignores_games_is_refused(played):
    with pytest.raises(eh.SolverError, match="ignores `games`"):
        eh.tune(powers(), lambda stats, a, b, games, rng: noisy(stats, a, b, played, rng))


def test_a_true_advantage_of_the_second_seat_is_not_refused():
    def simulate(stats, a, b, games, rng):
        return rng.binomial(noisy(stats, a, b, games, rng), 0.2)

    # The ant wins 4% of the games as a, and 84% as b.
    assert eh.tune(TWO, simulate, 20_000).chart_before[0, 1] == pytest.approx(0.44, abs=0.03)


def test_no_game_is_lost_to_ctrl_c():
    def interrupt(done, _):
        if done > 1000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        eh.tune(TWO, Counting(), 3000, progress=interrupt)
    path, rest = re.search('save="(.*)"', caught.value.__notes__[0])[1], Counting()
    assert eh.tune(TWO, rest, 3000, save=path).to_json() == eh.tune(TWO, noisy, 3000).to_json()
    assert rest.games < 2200  # The rest, and the saved calls that are played again.


def test_an_edited_simulator_goes_on_with_a_note():
    with pytest.raises(eh.SolverError):
        eh.tune(TWO, Counting(4, lambda: None), 300, save="run.jsonl")
    (note,) = eh.tune(TWO, noisy, 300, save="run.jsonl").notes
    assert note.startswith("3 of the games were saved before the simulator was edited")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,stat\n", "holds no games of a tuning run"),
        ('{"kind": "evenhand tuning games", "format": 3}\n', "its format is 3"),
        ('{"kind": "evenhand tuning games", "format": 1}\n[]\n', "line 2 is damaged"),
    ],
    ids=["other", "newer", "damaged"],
)
def test_a_file_that_is_no_saved_run_is_left_alone(content, message):
    Path("run.jsonl").write_text(content)
    with pytest.raises(eh.InputError, match=message):
        eh.tune(TWO, noisy, save="run.jsonl")
    assert Path("run.jsonl").read_text() == content


def test_format_1_opens():
    Path("run.jsonl").write_bytes((STORED / "tuning.jsonl").read_bytes())
    caller = Caller(None, {"Ant": {"power": 4}, "Bee": {"power": 8}}, None)
    calls = [Call((), "Ant", "Bee", 10, 1), Call((("Ant", "power", 5),), "Bee", "Ant", 10, 2)]
    wins = SavedGames(Path("run.jsonl"), SimpleNamespace(digest=lambda: "first")).wins
    assert [wins[key] for key in caller.keys(calls)] == [2, 7.5]


@pytest.mark.parametrize("file_format", [1, 2])
def test_a_rosters_saved_games_are_reused_for_that_roster_alone(monkeypatch, file_format):
    def tuned(chance):
        blows = [("hit", "hit", chance, 0, 4), *[("hit", "hit", (1 - chance) / 2, 2, 0)] * 2]
        roster = eh.Roster({"Ogre": (4, 4, 4), "Imp": (4, 4, 4)}, {("Ogre", "Imp"): blows})
        stats = table(("Ogre", "hit damage", 4), ("Imp", "hit damage", 2, 1, 6, 1))
        return eh.tune(stats, roster, 100, save="run.jsonl")

    if file_format == 1:  # As evenhand 0.2.0 wrote it for `tuned(0.5)`.
        Path("run.jsonl").write_bytes((STORED / "tuning_roster.jsonl").read_bytes())
    played, wins = [], MoveTables.wins
    monkeypatch.setattr(MoveTables, "wins", lambda *call: played.append(call) or wins(*call))
    calls = tuned(0.5).calls
    # The stored search took another way after its first rounds.
    assert len(played) <= calls - 15 if file_format == 1 else len(played) == calls
    assert tuned(0.25).chart_before[0, 1] == pytest.approx(1 - 0.75**2)
    monkeypatch.setattr(MoveTables, "wins", None)  # Any game that is played now fails.
    for chance in (0.5, 0.25):
        result = tuned(chance)
        assert result.chart_before[0, 1] == pytest.approx(1 - (1 - chance) ** 2)
        assert not any("edited" in note for note in result.notes)
    assert f'"format": {file_format}' in Path("run.jsonl").read_text().splitlines()[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Name one simulator"),
        (["--formula", "lanchester", "--command", "x"], "Name one simulator"),
        (["--simulator", "game"], "FILE.py:FUNCTION"),
        (["--simulator", "absent.py:play"], "does not exist"),
        (["--command", "./absent"], "no program called './absent'"),
        (["--formula", "lancaster"], "Did you mean 'lanchester'"),
        (["--formula", "lanchester", "--out", "two.csv"], "also an input"),
        (["--formula", "lanchester", "--save", "two.csv"], "also an input"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_wrong_flags(command, flags, message):
    done = command("tune", "two.csv", *flags)
    assert done.returncode == 2
    assert message in done.stderr
