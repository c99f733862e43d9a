"""Every example in the README and the docs runs, and prints what the page says.

A `pycon` block is a doctest. In a `console` block, each `$ evenhand` line runs, and `...` in its
output stands for anything. A block with `title="NAME"` is saved as that file first.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_examples(page, command):
    names = {}
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language != "python", "Write it as a pycon block, so that it runs."
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            report = []
            runner = doctest.DocTestRunner(optionflags=FLAGS)
            assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(
                report
            )
            names = test.globs
        elif language == "console":
            for line, expected in re.findall(r"^\$ evenhand (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                done = command(*shlex.split(line))
                shown = done.stdout + done.stderr
                assert (done.returncode != 0) == expected.startswith("Error"), shown
                assert doctest.OutputChecker().check_output(expected or "...", shown, FLAGS), shown


@every_page
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
