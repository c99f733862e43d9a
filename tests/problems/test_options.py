"""An error names an option as its caller types it."""

import ast
import re
import shlex
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.problems.options import Flags, Placeholder, option, spelled
from evenhand.solvers.parallel.executor import Executor

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("arguments", "keyword", "flag"),
    [
        (["time_limit"], "time_limit=", "--time-limit"),
        (["gaps", "even"], 'gaps="even"', "--gaps even"),
        (["prior", 0], "prior=0", "--prior 0"),
        (["verbose", True], "verbose=True", "--verbose"),
        (["refine", False], "refine=False", "--no-refine"),
        (["bounds", (0, 1)], "bounds=(0, 1)", "--bounds 0 1"),
        (["columns", ["a", "b c"]], 'columns=["a", "b c"]', '--columns "a,b c"'),
        (["columns", ["a", "W|L"]], 'columns=["a", "W|L"]', '--columns "a,W|L"'),
        (["rename", {"Kha'Zix": "K"}], 'rename={"Kha\'Zix": "K"}', '--rename "Kha\'Zix=K"'),
        (["resources", {"ki": Placeholder("CAP")}], 'resources={"ki": CAP}', "--resource ki=CAP"),
    ],
)
def test_both_spellings(arguments, keyword, flag):
    with spelled(Flags({"resources": "resource"})):
        assert option(*arguments) == flag
    assert option(*arguments) == keyword


QUOTED = [
    ("Pokémon/龍:5%", "Pokémon/龍:5%"),
    ("", '""'),
    ("Kha'Zix=K", '"Kha\'Zix=K"'),
    ("a,b,W|L", '"a,b,W|L"'),
    ("R&D;(*)<#>", '"R&D;(*)<#>"'),
    ("Top 10%", '"Top 10%"'),
    (r"C:\runs\a.jsonl", r'"C:\runs\a.jsonl"'),
    (r"\\share\a", r"'\\share\a'"),
    ("runs\\", "'runs\\'"),
    ("Ke$ha", "'Ke$ha'"),
    ("`Ryu`", "'`Ryu`'"),
    ("Go!Go", "'Go!Go'"),
    ("Win %,Loss %", "'Win %,Loss %'"),
    ('The "Ace"', "'The \"Ace\"'"),
    ("The “Ace”", "'The “Ace”'"),
]


@pytest.mark.parametrize(("text", "word"), QUOTED)
def test_advice_can_be_pasted_into_a_shell(text, word):
    with spelled(Flags({})):
        advice = option("sheet", text)
    assert advice == f"--sheet {word}"
    assert shlex.split(advice) == ["--sheet", text]


@pytest.mark.parametrize("text", [text for text, _ in QUOTED])
def test_advice_can_be_pasted_into_python(text):
    advice = option("rename", {text: [text]})
    assert ast.literal_eval(advice.removeprefix("rename=")) == {text: [text]}


@pytest.mark.parametrize(
    ("line", "call", "flag", "keyword"),
    [
        (
            "balance ssf2t --option tol=1",
            lambda: eh.balance(eh.example("ssf2t"), options={"tol": 1}),
            "--solver",
            "solver=",
        ),
        (
            "balance pokemon --symmetric",
            lambda: eh.balance(eh.example("pokemon"), symmetric=True),
            "--symmetric",
            "symmetric=True",
        ),
        (
            "balance pokemon --solver sinkhorn --option max_iter=1",
            lambda: eh.balance(eh.example("pokemon"), solver="sinkhorn", options={"max_iter": 1}),
            "--no-refine",
            "refine=False",
        ),
        (
            "compare ssf2t --hp 2 2",
            lambda: eh.compare("ssf2t", hp=(2, 2)),
            "--tasks",
            "tasks=",
        ),
        (
            "compare ssf2t --jobs 2 --scheduler nowhere",
            lambda: eh.compare("ssf2t", jobs=2, scheduler="nowhere"),
            "--jobs or --scheduler",
            "jobs= or scheduler=",
        ),
    ],
)
def test_each_caller_sees_only_its_own(line, call, flag, keyword, command):
    shown = command(*line.split()).stderr
    assert flag in shown
    assert keyword not in shown
    with pytest.raises(eh.EvenhandError, match=keyword) as raised:
        call()
    assert "--" not in str(raised.value)


def test_a_worker_process_speaks_as_its_caller():
    said = []
    with spelled(Flags({"resources": "resource"})):
        Executor().run([lambda: option("solver")], lambda _, words: said.append(words))
    assert said == ["--solver"]


def test_no_error_outside_the_command_line_spells_out_a_flag():
    def texts(node):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        else:
            for child in ast.iter_child_nodes(node):
                yield from texts(child)

    folders = ("problems", "models", "solvers", "src")
    paths = [path for name in folders for path in (ROOT / name).rglob("*.py")]
    errors = [
        (path.name, text)
        for path in paths
        if "cli" not in path.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Error")
        for text in texts(node)
    ]
    assert len(errors) > 100
    assert [error for error in errors if re.search(r"(?<!\S)--[a-z]", error[1])] == []
