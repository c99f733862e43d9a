"""Each job is stated once, so its command and its function give one answer."""

import json
import re
import shlex
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.jobs import JOBS
from evenhand.problems.options import Flags, spelled
from evenhand.solvers.progress import Cancelled, Watcher, watched_by

FILES = {
    "counts.csv": ",a,b,c\na,,12-8,5-11\nb,8-12,,9-6\nc,11-5,6-9,\n",
    "later.csv": ",a,b,c\na,,10-10,8-8\nb,10-10,,9-6\nc,8-8,6-9,\n",
    "past.csv": "patch,name,hp\n1,a,9\n1,b,9\n1,c,9\n2,a,8\n",
    "games.csv": "patch,a,b,wins,losses\n1,a,b,60,30\n1,b,c,40,45\n2,a,b,50,40\n2,a,c,50,45\n",
    "units.csv": "name,hp,damage,cost\nOgre,9,3,2\nImp,4,2,1\n",
}
SSF2T, FIGHT, ROSTER = map(eh.example, ("ssf2t", "street-fight", "made-up-roster"))
CALLS = {
    "balance counts.csv --samples 20 --seed 3 --lock a --solver newton": lambda: eh.balance(
        eh.read_game("counts.csv"), samples=20, seed=3, limits=eh.Lock("a"), solver="newton"
    ),
    "balance counts.csv": lambda: eh.balance(eh.read_game("counts.csv")),
    "balance ssf2t --play-range 2% 15% --rate Ryu 0.1 0.2 --solver scipy": lambda: eh.balance(
        SSF2T, play_range=(0.02, 0.15), rates={"Ryu": (0.1, 0.2)}, solver="scipy"
    ),
    "nash counts.csv --ranges --prior 1": lambda: eh.nash(
        eh.read_game("counts.csv", prior=1), ranges=True
    ),
    "nash counts.csv --team 2 --no-refine": lambda: eh.nash(
        eh.read_game("counts.csv"), team=2, refine=False
    ),
    "edit ssf2t --price Ryu * 3 --keep Ken Guile --bounds 1 9": lambda: eh.edit(
        SSF2T, prices={("Ryu", "*"): 3}, keep=[("Ken", "Guile")], bounds=(1, 9)
    ),
    "read counts.csv --rename a=Ax": lambda: eh.read("counts.csv", rename={"a": "Ax"}),
    "review counts.csv later.csv --confidence 0.8": lambda: eh.review(
        "counts.csv", "later.csv", confidence=0.8
    ),
    "duel street-fight --hp 3 2 --table --stage 1 2 --simulate 50 --ban block": lambda: (
        eh.solve_duel(FIGHT, (3, 2), table=True, stage=(1, 2), simulate=50, ban="block")
    ),
    "duel street-fight --hp 4 4 --min-usage 0.1 --trials 5 --table": lambda: eh.balance_moves(
        FIGHT, (4, 4), 0.1, trials=5, table=True
    ),
    "roster made-up-roster --step 8 --max-changes 1 --jobs 1": lambda: eh.balance_roster(
        ROSTER, limits=[eh.Step(8), eh.MaxChanges(1)], jobs=1
    ),
    "tune past.csv --history games.csv --within 3% --seed 2": lambda: eh.tune(
        "past.csv", history="games.csv", within="3%", seed=2
    ),
    "tune units.csv --formula lanchester --vary hp 50%,200% --seed 2": lambda: eh.tune(
        "units.csv", "lanchester", vary={"hp": ("50%", "200%")}, seed=2
    ),
}


@pytest.fixture
def _files(command):
    for name, text in FILES.items():
        Path(name).write_text(text)


def without_times(text):
    return json.loads(re.sub(r'"seconds": [^,]*', '"seconds": null', text))


def test_every_job_is_compared():
    assert {line.split()[0] for line in CALLS} == {job.name for job in JOBS}


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("line", CALLS)
def test_command_and_function_give_one_answer(line, command):
    done = command(*shlex.split(line), "--json")
    assert done.returncode == 0, done.stderr
    with spelled(Flags({})):  # Notes name options as their caller types them.
        result = CALLS[line]()
    assert without_times(done.stdout) == without_times(result.to_json())


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_a_statement_is_whole(job):
    assert job.figures == tuple(job.view()(result=None).figures())
    for keyword, option in job.options.items():
        assert option.help, keyword
        assert not re.search(r'^As for|\(\s*"|\{|\bNone\b', option.help), keyword


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--step 2", "--step needs --min-usage"),
        ("--min-usage 0.1 --ban block", "--ban can't go with --min-usage"),
    ],
)
def test_no_option_is_dropped_between_a_jobs_functions(command, flags, message):
    done = command("duel", "street-fight", "--hp", 2, 2, *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("line", [line for line in CALLS if not line.startswith(("read", "rev"))])
def test_any_job_that_solves_can_be_cancelled(line):
    class CancelsAtOnce(Watcher):
        def show_activities(self, activities):
            self.is_cancelled |= bool(activities)

        def show_count(self, *_):
            self.is_cancelled = True

    with watched_by(CancelsAtOnce()), pytest.raises(Cancelled):
        CALLS[line]()


@pytest.mark.usefixtures("_files")
def test_progress_gets_the_jobs_own_count():
    seen = []
    eh.nash(eh.read_game("counts.csv"), samples=5, progress=lambda *count: seen.append(count))
    assert seen == [(done, 5) for done in range(1, 6)]
