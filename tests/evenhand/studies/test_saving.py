import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest
from processes import has_ended, wait_until

import evenhand as eh
from evenhand.studies import environment
from evenhand.studies.saved.journal import SavedRuns

SAVED = Path(__file__).parents[2] / "data" / "runs_format_1.jsonl"
ADDED_IN_2 = ["relative_residual", "trace", "imbalance_before", "imbalance", "change", "games"]
ADDED_IN_2 += ["false_verdicts", "missed_verdicts"]


@pytest.fixture
def study(in_process, tmp_path):
    """Run a study that is saved, and return how many of its runs were really made."""

    def run(problems="dense:3,4", **choices):
        in_process.clear()
        eh.compare(problems, **{"solvers": ["newton"], **choices}, save=tmp_path / "runs.jsonl")
        return len(in_process)

    return run


def test_format_1_is_read_and_kept(study, tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_bytes(SAVED.read_bytes())
    pinned = [json.loads(line)["run"] for line in SAVED.read_text().splitlines()[1:]]
    read = json.loads(json.dumps([asdict(run) for run in SavedRuns(path, []).runs.values()]))
    added = dict.fromkeys(
        ["chosen", "limits", "tolerance", "passed_options", "objective_value", "bound"]
    ) | {"accuracy": 1e-9, "arguments": {}, "is_integer": False}
    added |= dict.fromkeys(ADDED_IN_2)
    for old, new in zip(pinned, read, strict=True):
        if old["task"] == "duel":  # Its gap is a chance, and so is relative as it stands.
            assert new == old | added | {"start": None, "relative_residual": old["residual"]}
        else:
            assert new == old | added | {"start": "warm"}

    result = eh.compare(["sparse:4", "street-fight"], solvers=["sinkhorn", "simplex"], hp=(2, 2))
    measured = ("build_seconds", "solve_seconds", "machine", "versions", "reason", "iterations")
    for old, new in zip(pinned, json.loads(result.to_json())["runs"], strict=True):
        for key in old.keys() - measured:
            assert new[key] == pytest.approx(old[key], abs=1e-8), key

    study()
    assert path.read_bytes().startswith(SAVED.read_bytes())


def test_format_2_is_read_whole(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_bytes(SAVED.with_name("runs_format_2.jsonl").read_bytes())
    header, *pinned = map(json.loads, path.read_text().splitlines())
    runs = list(SavedRuns(path, []).runs.values())
    assert header["format"] == 2
    assert json.loads(json.dumps([asdict(run) for run in runs])) == [x["run"] for x in pinned]
    assert runs[0].trace[-1][1:] == (runs[0].iterations, runs[0].relative_residual)
    assert runs[1].status == "scored"


@pytest.mark.parametrize(("kept", "repeated"), [(0, 2), (9, 2), (-400, 1), (-1, 1), (None, 0)])
def test_a_torn_file_resumes(study, tmp_path, kept, repeated):
    study()
    path = tmp_path / "runs.jsonl"
    path.write_bytes(path.read_bytes()[:kept])
    assert (study(), study()) == (repeated, 0)


def test_a_resumed_study_gives_the_saved_runs(in_process, tmp_path):
    first, again = (
        eh.compare(["dense:3", "street-fight"], solvers="scipy,simplex", save=tmp_path / "runs")
        for _ in range(2)
    )
    assert first.runs == again.runs
    assert again.notes == (f"Took 4 of the 4 runs from {tmp_path / 'runs'}.",)


def test_only_new_or_changed_runs_are_made(study, tmp_path, monkeypatch):
    chart = tmp_path / "chart.csv"
    chart.write_text("1,2\n3,1\n")
    assert (study(chart), study(chart), study(chart, seeds=3)) == (1, 0, 2)
    assert study(chart, time_limit=5) == study(chart, options={"newton": {"max_iter": 9}}) == 1
    assert study(chart, handicaps="additive") == study(chart, start="warm") == 1
    assert study(chart, accuracies=[1e-9, 1e-6]) == 1
    chart.write_text("1,2\n3,1.5\n")
    assert (study(chart), study(chart)) == (1, 0)
    monkeypatch.setattr(environment, "packages", lambda _: {"numpy": "99"})
    assert study(chart) == 1
    assert study(chart, solvers=["nonesuch"]) == study(chart, solvers=["nonesuch"]) == 1


def test_a_changed_method_is_run_again(study, tmp_path, monkeypatch):
    for shift, made in ((1, 2), (1, 0), (2, 2)):
        eh.register_solver("mine", method=lambda equations, by=shift: equations.start + by)
        assert study(solvers=["mine"]) == made

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_method", raising=False)
    for body, made in (("e.start", 2), ("e.start", 0), ("2 * e.start", 2)):
        (tmp_path / "my_method.py").write_text(f"def solve(e): return {body}")
        module = importlib.reload(importlib.import_module("my_method"))
        eh.register_solver("mine", method=module.solve)
        eh.register_solver("wrapped", method=lambda equations, own=module: own.solve(equations))
        assert study(solvers=["mine"]) == study(solvers=["wrapped"]) == made

    for shift, made in ((1, 2), (1, 0), (2, 2)):
        script = {"__name__": "__main__"}
        exec(f"class Method:\n def __call__(self, e): return e.start + {shift}", script)
        eh.register_solver("mine", method=script["Method"]())
        assert study(solvers=["mine"]) == made


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my only copy", "holds no runs"),
        (b'{"format": 1}\nmore', "holds no runs"),
        (b"\xff\xfe\n", "holds no runs"),
        (b'{"kind": "evenhand study runs", "format": 3}\n{', "Upgrade evenhand"),
        (b'{"kind": "evenhand study runs", "format": 1}\n{"run": 1}\n', "line 2 is damaged"),
    ],
)
def test_other_files_are_left_alone(study, tmp_path, content, message):
    (tmp_path / "runs.jsonl").write_bytes(content)
    with pytest.raises(eh.InputError, match=message):
        study()
    assert (tmp_path / "runs.jsonl").read_bytes() == content


def test_ctrl_c_leaves_no_workers_and_the_command_resumes(command, in_process):
    line = ["compare", "decomposable:4:8", "--solvers=newton,sinkhorn", "--out=result.json"]
    endless = ["--option=sinkhorn.max_iter=1000000000", "--time-limit=600"]
    saved = Path("result.json.unfinished")
    with subprocess.Popen(
        [sys.executable, "-m", "evenhand", *line, *endless],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: saved.exists() and saved.read_text().count("\n") == 2)
            keeper, worker = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, b"")
        finally:
            process.kill()
    assert has_ended(keeper.pid)
    assert has_ended(worker.pid)

    done = command(*line, "--option=sinkhorn.max_iter=1", "--time-limit=600")
    assert "Took 1 of the 2 runs" in done.stderr
    assert [run.solver for run in in_process] == ["sinkhorn"]
    assert not saved.exists()
    assert len(json.loads(Path("result.json").read_text())["runs"]) == 2


def test_the_order_of_a_set_is_no_change(study):
    names = [str(number) for number in range(200)]
    for order, made in ((names, 2), (names[::-1], 0)):
        known = set(order)
        eh.register_solver("mine", method=lambda equations, _=known: equations.start)
        assert study(solvers=["mine"]) == made


def test_a_methods_runs_are_kept_when_its_script_moves(tmp_path, in_process):
    for folder in ("here", "there"):
        (script := tmp_path / folder / "methods.py").parent.mkdir()
        script.write_text(
            "import evenhand as eh\neh.register_solver('idle', method=lambda given: given.start)"
        )
        runpy.run_path(str(script), run_name="__main__")
        eh.compare("dense:2", solvers="idle", save=tmp_path / "runs.jsonl")
    assert len(in_process) == 1
