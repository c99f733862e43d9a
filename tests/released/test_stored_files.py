"""Files that a release wrote open whole. Other tests pin results, limits files and study files."""

import json
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.studies import environment

STORED = Path(__file__).parents[1] / "data" / "stored"
CHARTS = {
    "plain": ([[0.5, 1 / 3, -2e-7], [7, 0, 1e12]], ["Ryu", "É. Honda"], ["x", "y, z", "リュウ"]),
    # Names that the reader would take for a total, a number and a formula.
    "marked": ([[1, 2], [3, 4], [4, 6]], ["=1+1", "7", "Total"], ["a", "b"]),
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".nfg", ".outcomes.nfg"])
@pytest.mark.parametrize("name", CHARTS)
def test_charts(name, suffix):
    game = eh.read_game(STORED / f"{name}{suffix}")
    assert (game.payoffs.tolist(), list(game.rows), list(game.cols)) == CHARTS[name]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".nfg"])
def test_a_balanced_chart(suffix):
    # Additive handicaps take each cell's row and column means out of [[4, 1], [1, 2]].
    game = eh.read_game(STORED / f"balanced{suffix}")
    assert game.payoffs.ravel().tolist() == pytest.approx([3, 1, 1, 3], abs=1e-12)


def test_saved_runs_are_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "packages", lambda _: {"evenhand": eh.__version__})
    monkeypatch.chdir(STORED)
    saved = tmp_path / "runs.jsonl"
    saved.write_bytes(Path("runs.jsonl").read_bytes())
    result = eh.compare("study.toml", save=saved)
    stored = [json.loads(line)["run"] for line in Path("runs.jsonl").read_text().splitlines()[1:]]
    assert f"Took {len(stored)} of the {len(stored)} runs from {saved}." in result.notes
    assert "from evenhand 0.1.0" in result.notes[-3]
    assert "without a relative residual" in result.notes[-2]
    assert "with warm starts and fixed tolerances" in result.notes[-1]
    assert "balance, warm" in str(result)
    for old, new in zip(stored, json.loads(result.to_json())["runs"], strict=True):
        assert old.items() <= new.items()


def test_saved_runs_of_every_task_are_not_repeated(tmp_path, monkeypatch):
    """Their fingerprints hold the names of some classes and fields, which a rename would change."""
    added = {"auto": {"piqp": "0.7.0"}}  # It has since joined the packages that "auto" depends on.
    monkeypatch.setattr(
        environment, "packages", lambda name: {"evenhand": eh.__version__, **added.get(name, {})}
    )
    monkeypatch.chdir(STORED / "every_task")
    saved = tmp_path / "runs.jsonl"
    saved.write_bytes(before := Path("runs.jsonl").read_bytes())
    game = eh.Game([[1, 2], [3, 1]], ["A", "B"], ["C", "D"])
    limits = [
        *(eh.Bounds(-4, 4), eh.Lock("A"), eh.Tie("C", "D"), eh.Order("B", "A")),
        *(eh.Difference("A", "B", -3, 3), eh.Budget(9), eh.MatchupRange(-9, 9)),
        *(eh.BuffsOnly("C"), eh.NerfsOnly("B"), eh.Step(0.5), eh.MaxChanges(3)),
    ]
    results = [
        eh.compare("study.toml", save=saved),
        eh.compare(game, solvers="search", handicaps="additive", limits=limits, save=saved),
    ]
    assert saved.read_bytes() == before
    stored = [json.loads(line)["run"] for line in before.splitlines()[1:]]
    runs = [run for result in results for run in json.loads(result.to_json())["runs"]]
    for old, new in zip(stored, runs, strict=True):
        assert old.items() <= new.items()
