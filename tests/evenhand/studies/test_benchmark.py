"""The published benchmark's command, its peers and its study file."""

import csv
import runpy
import sys
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.studies import measuring

pytestmark = pytest.mark.usefixtures("in_process")
ROOT = Path(__file__).parents[3]
SMALL = """
format = 1
accuracies = [1e-6, 1e-9]
solvers = ["pot", "scipy-lm", "nashpy", "mine"]

[[problems]]
source = "dense:3,5:1"
tasks = ["balance", "nash"]

[[problems]]
source = "dense:2:0.5"
handicaps = ["logistic"]
limits = "steps.toml"
solvers = ["search"]
"""
MINE = """
import evenhand as eh
import beside_mine
eh.register_solver("mine", nash_method=lambda chart: (chart[:, 0] * 0 + 1, chart[0] * 0 + 1))
"""


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")  # In the source of POT.
def test_the_command_ranks_the_peers_and_a_users_method(tmp_path, monkeypatch, capsys):
    main = runpy.run_path(str(ROOT / "benchmarks/study.py"))["main"]
    page = tmp_path / "docs/benchmark.md"
    page.parent.mkdir()
    page.write_text("Before.\n\n## Results\n\nOld figures.\n\n## After\n")
    (tmp_path / "small.toml").write_text(SMALL)
    (tmp_path / "steps.toml").write_text("bounds = { low = -1, high = 1 }\nstep = { size = 0.5 }")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "beside_mine.py").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))
    main.__globals__.update(STUDY=tmp_path / "small.toml", OUT=tmp_path / "out", PAGE=page)
    monkeypatch.setattr(sys, "argv", ["benchmark", str(tmp_path / "mine.py"), "--publish"])
    main()

    with (tmp_path / "out/runs.csv").open(encoding="utf-8-sig") as file:
        runs = [run for run in csv.DictReader(file) if run["status"] != "unsuited"]
    planted = [run for run in runs if run["solver"] in ("pot", "scipy-lm", "nashpy")]
    assert len(planted) == 3 * 2 * 2
    assert max(float(run["distance"]) for run in planted) < 1e-5
    text = page.read_text()
    assert text.startswith("Before.\n\n## Results\n\n| Task |")
    assert text.endswith(".\n\n## After\n")
    assert "| nash | nashpy | 2 of 2 |" in text
    assert "|  | mine | 0 of 2 |  | 60,000 |" in text
    assert "| dense:2:0.5, logistic least-squares within steps.toml | search |" in text
    assert "| nash | nashpy | 2 of 2 |" in capsys.readouterr().out
    assert len(list(page.parent.glob("*.svg"))) == 2
    monkeypatch.setattr(sys, "argv", ["benchmark", str(tmp_path / "beside_mine.py")])
    with pytest.raises(SystemExit, match="registers no solver"):
        main()


def test_the_study_file_poses_every_task(monkeypatch):
    monkeypatch.setattr(measuring, "_warm_up", lambda *_: None)
    runs = eh.compare(ROOT / "studies/benchmark/study.toml", solvers="sinkhorn", seeds=1).runs
    tasks = {"balance", "nash", "duel", "band", "edit", "teams", "skill", "tune"}
    assert {run.task for run in runs} == tasks
    assert "impossible" not in {run.status for run in runs}


def test_the_citation_names_this_release():
    assert f"\nversion: {eh.__version__}\n" in (ROOT / "CITATION.cff").read_text()
