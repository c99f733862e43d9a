"""Studies take what they know of a task from its job's statement."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import evenhand as eh
from evenhand.cli.commands.compare import add_compare
from evenhand.studies.tasks import TASKS, task_arguments
from evenhand.trials.spec import Argument

pytestmark = pytest.mark.usefixtures("in_process")
MANUAL = Path(__file__).parents[3] / "docs" / "reference" / "studies.md"


@pytest.fixture
def lists_value(monkeypatch, tmp_path):
    """Have the task list `value`, an option of its job that studies have never heard of."""
    monkeypatch.chdir(tmp_path)
    spec = TASKS["balance"]
    arguments = {**spec.arguments, "value": Argument(ranks_apart=True)}
    monkeypatch.setitem(TASKS, "balance", replace(spec, arguments=arguments))


@pytest.mark.usefixtures("lists_value")
def test_a_listed_option_is_a_keyword_a_flag_and_a_key():
    by_keyword = eh.compare("dense:2", solvers="newton", value=0.5)
    Path("study.toml").write_text('problems = ["dense:2"]\nvalue = 0.5')
    by_key = eh.compare("study.toml", solvers="newton")
    add_compare(app := typer.Typer(add_completion=False))
    printed = CliRunner().invoke(app, ["dense:2", "--solvers=newton", "--value=1/2", "--json"])

    for document in (by_keyword.to_json(), by_key.to_json(), printed.stdout):
        assert [run["arguments"] for run in json.loads(document)["runs"]] == [{"value": 0.5}]
    assert "multiplicative value 0.5" in str(by_keyword)
    assert "balance, value" in str(by_keyword)


@pytest.mark.usefixtures("lists_value")
def test_a_listed_option_is_saved_and_checked(in_process):
    for value in (0.5, 0.5, 0.6):
        eh.compare("dense:2", solvers="newton", value=value, save="runs.jsonl")
    assert len(in_process) == 2
    with pytest.raises(eh.InputError, match="value= is for the task balance"):
        eh.compare("dense:2", tasks="nash", value=0.5)
    with pytest.raises(eh.InputError, match="can't be saved"):
        eh.compare("dense:2", value=float("nan"))


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(eh.InputError, match="Did you mean 'levels'"):
        eh.compare("dense:2", tasks="edit", level=[0, 1])


def test_a_file_that_an_option_names_is_not_overwritten(command):
    Path("costs.csv").write_text("1,2,3\n")
    line = "compare hazard-units --tasks teams --team 2 --costs costs.csv --points 4"
    assert "also an input" in command(*line.split(), "--out", "costs.csv").stderr


def test_the_manual_lists_every_task_and_argument():
    table = re.search(r"## Tasks\n\n(.*?)\n\n", MANUAL.read_text(encoding="utf-8"), re.S)[1]
    assert [name for name in [*TASKS, *task_arguments()] if f"`{name}`" not in table] == []
