"""Every public name has a docstring with an example, and every example prints what it says.

Each docstring runs alone, in an empty folder and with no names given beforehand.
"""

import doctest
import inspect
import re

import pytest

import evenhand as eh
from evenhand.problems.handicaps.base import HandicapFunction

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PUBLIC = {name: getattr(eh, name) for name in eh.__all__}


def examples(docstring):
    return doctest.DocTestParser().get_examples(docstring or "")


def is_method_or_property(member):
    return inspect.isroutine(member) or isinstance(member, property)


# The methods of handicap functions are for the solvers, and those of errors are Python's.
MEMBERS = {
    f"{name}.{key}": member
    for name, item in PUBLIC.items()
    if inspect.isclass(item) and not issubclass(item, HandicapFunction | BaseException)
    for key, member in inspect.getmembers(item, is_method_or_property)
    if not key.startswith("_")
}


def docstrings_with_examples():
    """Those of the package, its names and their members. An inherited one is taken once."""
    items = {"evenhand": eh} | PUBLIC | MEMBERS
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


@pytest.mark.parametrize("name", PUBLIC)
def test_has_an_example(name):
    assert examples(PUBLIC[name].__doc__)


def test_every_method_and_property_has_a_docstring():
    assert [name for name, member in MEMBERS.items() if not member.__doc__] == []


def returns_something(item):
    return inspect.isfunction(item) and inspect.signature(item).return_annotation is not None


def says_what_it_returns(item):
    return re.search(r"^(Returns|Yields):\n +\S", inspect.getdoc(item), re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in PUBLIC if returns_something(PUBLIC[name])])
def test_says_what_it_returns(name):
    assert says_what_it_returns(PUBLIC[name])


def test_every_method_says_what_it_returns():
    methods = {name: member for name, member in MEMBERS.items() if returns_something(member)}
    assert [name for name, method in methods.items() if not says_what_it_returns(method)] == []
