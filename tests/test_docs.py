"""Every example in the README and the docs runs, and prints what the page says.

A `pycon` block is a doctest. In a `console` block, each `$ evenhand` line runs, and `...` in its
output stands for anything. A block with `title="NAME"` is saved as that file first.
The notebook is run by scripts/docs.
"""

import doctest
import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import evenhand as eh

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
API = DOCS / "reference" / "api"
NOTEBOOK = DOCS / "tutorials" / "notebook.ipynb"
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted(DOCS.rglob("*.md")),
]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
every_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)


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


def links(page):
    """The file and the anchor of each link and picture, except those on the web."""
    targets = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in targets]


def anchors(page):
    """The anchors that GitHub and the site give a page's headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = [text.content for tag, text in pairwise(tokens) if tag.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@every_page
def test_links(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_index_leads_to_every_page():
    pages = {page for page in [*DOCS.rglob("*.md"), NOTEBOOK] if page.parent != API}
    listed = (DOCS / "index.md").read_text(encoding="utf-8").split()
    names = {page.relative_to(DOCS).with_suffix("").as_posix() for page in pages}
    assert names - set(listed) == {"index"}


def test_api_reference_lists_every_public_name_once():
    text = "".join(page.read_text(encoding="utf-8") for page in API.glob("*.md"))
    listed = " ".join(re.findall(r"^\.\. api::$(.*?)^```$", text, re.M | re.S)).split()
    assert sorted(name for name in listed if name in eh.__all__) == sorted(eh.__all__)


def test_notebook_draws_and_is_stored_without_outputs():
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in code)
    # The site's build looks for a picture under each such call, which must need no magic command.
    lines = "\n".join("".join(cell["source"]) for cell in code).splitlines()
    assert any(line.startswith("eh.plot(") for line in lines)
    assert not any(line.startswith("%") or "matplotlib" in line for line in lines)
