import subprocess
import sys

import numpy as np
import pyomo.common.log  # noqa: F401  Its handler keeps the stream that it finds, so not a test's.
import pytest

from evenhand import cli
from evenhand.solvers.backends import registry


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_REGISTERED", dict(registry._REGISTERED))


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=3, help="How many seeds a property test gets.")


def pytest_generate_tests(metafunc):
    if "rng" in metafunc.fixturenames:
        metafunc.parametrize("rng", range(metafunc.config.getoption("seeds")), indirect=True)


@pytest.fixture
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evenhand", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    from browser import chromium

    folder = tmp_path_factory.mktemp("browser")
    with chromium(folder) as running:
        running.downloads = folder / "downloads"
        yield running


@pytest.fixture
def without_ipopt(monkeypatch):
    from evenhand.solvers.backends.pyomo_ import PyomoBackend

    obstacle = PyomoBackend.obstacle
    monkeypatch.setitem(sys.modules, "cyipopt", None)
    monkeypatch.setattr(
        PyomoBackend,
        "obstacle",
        lambda self: "no program" if self.name == "ipopt" else obstacle(self),
    )
