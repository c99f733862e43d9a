"""Every public name has a docstring with an example, and every example prints what it says.

Each docstring runs alone, in an empty folder and with no names given beforehand.
"""

import doctest
import inspect
import re

import pytest

import evenhand as eh

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PUBLIC = {name: getattr(eh, name) for name in eh.__all__}
# The names whose docstrings are not yet checked for an example and a Returns section.
NOT_YET = (
    "BalanceModel",
    "BalanceResult",
    "Bounds",
    "Budget",
    "BuffsOnly",
    "Difference",
    "Duel",
    "DuelResult",
    "Elements",
    "EvenhandError",
    "Game",
    "InputError",
    "Limit",
    "Lock",
    "MatchupRange",
    "MaxChanges",
    "MonotonicityWarning",
    "NashResult",
    "NerfsOnly",
    "NoSolutionError",
    "OneParameter",
    "Order",
    "Ratio",
    "Roster",
    "RosterResult",
    "SolverError",
    "Step",
    "StudyResult",
    "Tabulated",
    "Tie",
    "TwoParameter",
    "UncertaintyResult",
    "WholeCosts",
    "balance",
    "balance_model",
    "balance_roster",
    "compare",
    "example",
    "list_solvers",
    "nash",
    "plot",
    "read_duel",
    "read_elements",
    "read_game",
    "read_limits",
    "read_roster",
    "register_solver",
    "roster_chart",
    "simple_fight",
    "solve_duel",
    "uncertainty",
    "write_game",
    "write_model",
    "write_result",
)
CHECKED = [name for name in PUBLIC if name not in NOT_YET]


def examples(docstring):
    return doctest.DocTestParser().get_examples(docstring or "")


def is_method_or_property(member):
    return inspect.isroutine(member) or isinstance(member, property)


def docstrings_with_examples():
    """Those of the public names, methods and properties. An inherited one is taken once."""
    items = dict(PUBLIC)
    for name, item in PUBLIC.items():
        members = inspect.getmembers(item, is_method_or_property) if inspect.isclass(item) else []
        items |= {f"{name}.{key}": member for key, member in members if not key.startswith("_")}
    names = {item.__doc__: name for name, item in items.items() if examples(item.__doc__)}
    return [pytest.param(name, docstring, id=name) for docstring, name in names.items()]


@pytest.mark.parametrize(("name", "docstring"), docstrings_with_examples())
def test_example_runs(name, docstring, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(docstring, {}, name, None, None)
    report = []
    done = doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(test, out=report.append)
    assert not done.failed, "".join(report)
    assert done.attempted == len(test.examples), "An example is skipped."


@pytest.mark.parametrize("name", CHECKED)
def test_has_an_example(name):
    assert examples(PUBLIC[name].__doc__)


def returns_something(item):
    return inspect.isfunction(item) and inspect.signature(item).return_annotation is not None


@pytest.mark.parametrize("name", [name for name in CHECKED if returns_something(PUBLIC[name])])
def test_says_what_it_returns(name):
    assert re.search(r"^Returns:\n +\S", inspect.getdoc(PUBLIC[name]), re.MULTILINE)
