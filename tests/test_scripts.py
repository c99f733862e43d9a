"""What keeps a fresh clone working: tested versions, and a Python that has wheels for them."""

import os
import shutil
import subprocess
import tomllib
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
# It stands in for a Python of some version, and logs what it is asked to do.
PYTHON = """#!/bin/sh
case "$*" in
*version_info*) echo {version} ;;
*purelib*) dirname "$0" ;;
"-m venv"*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && echo "venv {version}" >>log ;;
"-m pip install"*) echo "pip $PIP_CONSTRAINT $PIP_BUILD_CONSTRAINT" >>log ;;
esac
"""


def test_every_requirement_is_open_and_has_a_tested_version():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all([one.operator for one in pin.specifier] == ["=="] for pin in pins)
    tested = {pin.name: one.version for pin in pins for one in pin.specifier}
    project = PYPROJECT["project"]
    extras = project["optional-dependencies"].values()
    for text in chain(PYPROJECT["build-system"]["requires"], project["dependencies"], *extras):
        wanted = Requirement(text)
        assert {one.operator for one in wanted.specifier} <= {">="}
        assert tested[canonicalize_name(wanted.name)] in wanted.specifier


def test_no_script_installs_past_the_constraints():
    scripts = [path for path in (ROOT / "scripts").iterdir() if path.is_file()]
    installing = {path.name for path in scripts if "-m pip install" in path.read_text()}
    assert installing == {"_venv", "check-windows"}  # Both through with_tested_versions.


class Clone:
    """The scripts in a folder of their own, with only made-up Pythons on the PATH."""

    def __init__(self, folder):
        self.root, self._bin = folder / "a clone", folder / "bin"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        (self.root / "src" / "evenhand").mkdir(parents=True)
        for name in ("pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        self._bin.mkdir()
        for tool in ("bash", "cat", "cksum", "cp", "dirname", "ln", "mkdir"):
            (self._bin / tool).symlink_to(shutil.which(tool))

    def add_python(self, name, version):
        (self._bin / name).write_text(PYTHON.format(version=version))
        (self._bin / name).chmod(0o755)

    def run(self):
        script, only = self.root / "scripts" / "run", {"PATH": os.fspath(self._bin)}
        return subprocess.run([script], cwd=self.root, env=only, capture_output=True, text=True)

    @property
    def log(self):
        return [line.split() for line in (self.root / "log").read_text().splitlines()]


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_a_python_that_is_too_new_is_passed_over(clone):
    clone.add_python("python3", "3.15")
    refused = clone.run()
    assert refused.returncode == 1
    assert "3.14 3.13 3.12 3.11" in refused.stderr
    clone.add_python("python3.12", "3.12")
    assert clone.run().returncode == 0
    assert clone.log[0] == ["venv", "3.12"]


def test_pip_keeps_to_the_constraints_and_runs_again_when_they_change(clone):
    clone.add_python("python3", "3.11")
    clone.run()
    clone.run()
    _, (_, *urls) = clone.log
    assert list(map(unquote, urls)) == [f"file://{clone.root}/constraints.txt"] * 2
    (clone.root / "constraints.txt").write_text("numpy==2.2.0\n")
    clone.run()
    assert [line[0] for line in clone.log] == ["venv", "pip", "pip"]
