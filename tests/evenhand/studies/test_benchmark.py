"""The published benchmark's command, its peers and its study file."""

import csv
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.studies import measuring
from evenhand.studies.comparing import Study
from evenhand.studies.summaries import instance
from evenhand.studies.tasks import TASKS, contest

pytestmark = pytest.mark.usefixtures("in_process")
ROOT = Path(__file__).parents[3]
SMALL = {
    "balance": 'solvers = ["pot", "scipy-lm"]\nproblems = ["sparse:3,5:1"]',
    "nash": 'solvers = ["nashpy"]\ntasks = ["nash"]\nproblems = ["sparse:3,5:1"]',
    "nash-large": 'solvers = ["regret-matching"]\ntasks = ["nash"]\nproblems = ["blotto:4:3"]'
    "\naccuracies = [1e-3]",
    "steps": 'solvers = ["search"]\nlimits = "limits.toml"\nproblems = ["elo:2"]',
    "patch": 'solvers = ["unchanged"]\nproblems = ["season:4:100:0:1"]',
}
MINE = """
import evenhand as eh
import beside_mine
eh.register_solver(
    "mine",
    nash_method=lambda chart: (chart[:, 0] * 0 + 1, chart[0] * 0 + 1),
    patch_method=lambda oracle: [1, 0, 0, 0],
)
"""


@pytest.fixture
def script():
    return runpy.run_path(str(ROOT / "benchmarks/study.py"))


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")  # In the source of POT.
def test_the_command_ranks_the_peers_and_a_users_method(script, tmp_path, monkeypatch, in_process):
    main, page = script["main"], tmp_path / "docs/benchmark.md"
    page.parent.mkdir()
    page.write_text("Before.\n\n## Results\n\nOld figures.\n\n## After\n")
    tracks = [tmp_path / f"{name}.toml" for name in SMALL]
    for path in tracks:
        path.write_text(SMALL[path.stem])
    (tmp_path / "limits.toml").write_text("bounds = { low = -1, high = 1 }\nstep = { size = 0.5 }")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "beside_mine.py").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))
    main.__globals__.update(
        TRACKS={2: tracks}, OUT=tmp_path, PAGE=page, SCALED=(), TRACED={"nash-large": "blotto:4:3"}
    )

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["benchmark", *map(str, words)])
        main()

    command(tmp_path / "mine.py", "--publish")
    with (tmp_path / "version-2/runs.csv").open(encoding="utf-8-sig") as file:
        runs = list(csv.DictReader(file))
    planted = [run for run in runs if run["solver"] in ("pot", "scipy-lm", "nashpy")]
    assert len(planted) == 3 * 2
    assert max(float(run["distance"]) for run in planted) < 1e-5
    text = page.read_text()
    assert text.startswith("Before.\n\n## Results\n\n| Track |")
    assert text.endswith(".\n\n## After\n")
    assert "| nash | nashpy | 2 of 2 |" in text
    assert "|  | mine | 0 of 2 |  |  | 60,000 |" in text
    assert "| nash-large, to 0.001 | regret-matching | 1 of 1 |" in text
    assert "| steps | search | 1 of 1 |  | 1 |" in text
    assert "| season:4:100:0:1:0 | 10.01 | 0.00 |" in text  # √3/4 of expit(1) − ½, and nothing.
    assert len(list(page.parent.glob("*.svg"))) == 2

    in_process.clear()
    command("--resume", "--tracks", "patch*")
    assert in_process == []
    with pytest.raises(SystemExit, match="registers no solver"):
        command(tmp_path / "beside_mine.py")


def test_version_1_still_poses_its_tasks(monkeypatch):
    monkeypatch.setattr(measuring, "_warm_up", lambda *_: None)
    runs = eh.compare(ROOT / "studies/benchmark/study.toml", solvers="sinkhorn", seeds=1).runs
    tasks = {"balance", "nash", "duel", "band", "edit", "teams", "skill", "tune"}
    assert {run.task for run in runs} == tasks
    assert "impossible" not in {run.status for run in runs}


def test_version_2_has_ten_problems_in_each_track_and_a_track_for_each_task(script):
    tasks = set()
    for path in script["TRACKS"][2]:
        problems = defaultdict(set)
        for trial in Study.checked(path, solvers="auto", seeds=1).trials:
            run = trial.record("failed")
            problems[contest(run)].add(instance(run))
            tasks.add(run.task)
        assert [len(own) >= 10 for own in problems.values()] == [True], path
    assert tasks == set(TASKS)


def test_the_citation_names_this_release():
    assert f"\nversion: {eh.__version__}\n" in (ROOT / "CITATION.cff").read_text()
