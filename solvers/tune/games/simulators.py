"""The kinds of simulator that a user can name. Each is sent to worker processes as it is."""

import hashlib
import inspect
import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import suggestion
from evenhand.problems.tune.stats import Stats
from evenhand.solvers.tune.games import command_lines

Simulate = Callable[[Stats, str, str, int, np.random.Generator], Any]


class Simulator(ABC):
    needs_process: ClassVar[bool] = False  # Whether it must stay out of the caller's.
    most_enumerated: ClassVar[int] = 12_000  # Calls, if it has no chance in it.

    @abstractmethod
    def wins(self, stats: Stats, a: str, b: str, games: int, seed: int) -> Any:
        """Return its answer for the games that `a` wins. The caller checks it."""

    @abstractmethod
    def digest(self) -> str:
        """Return a digest that changes when the simulator is edited, as far as that is visible."""

    @property
    def is_exact(self) -> bool:
        """Whether it is known to give expected wins. Others show that in their first games."""
        return False


class SimulatorFault(Exception):
    """Its message completes the sentence "The simulator ..."."""


class Crash(SimulatorFault):
    """A program has ended. The next call starts it again."""


@dataclass(frozen=True)
class Function(Simulator):
    simulate: Simulate
    formula: str | None = None  # Its text, if it is one.

    def wins(self, stats: Stats, a: str, b: str, games: int, seed: int) -> Any:
        return self.simulate(stats, a, b, games, np.random.default_rng(seed))

    def digest(self) -> str:
        code: Any = getattr(self.simulate, "func", self.simulate)  # Inside a `partial`.
        code = code if inspect.isroutine(code) else type(code)
        sources = [code.__qualname__]
        if self.formula:
            sources.append(self.formula)
        for part in (code, inspect.getmodule(code) or code):
            with suppress(OSError, TypeError):  # It is compiled, or was typed at a prompt.
                sources.append(inspect.getsource(part))
        return digest_of(*sources)

    @property
    def is_exact(self) -> bool:
        return self.formula is not None


@dataclass(frozen=True)
class FileFunction(Simulator):
    """A function in a Python file, which only worker processes run."""

    path: Path
    name: str
    needs_process = True

    @classmethod
    def named(cls, text: str) -> Self:
        file, _, name = text.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            raise InputError(f"The simulator is {text!r}. Write it as FILE.py:FUNCTION.")
        if not os.path.isfile(file):  # noqa: PTH113  Path.is_file would raise on a long name.
            raise InputError(f"The simulator's file {file} does not exist. Check the path.")
        return cls(Path(file).absolute(), name)

    def wins(self, stats: Stats, a: str, b: str, games: int, seed: int) -> Any:
        functions = _functions_in(self.path)
        if self.name not in functions:
            hint = suggestion(self.name, functions) or " Check the name after the colon."
            raise InputError(f"{self.path.name} has no function called {self.name}.{hint}")
        return Function(functions[self.name]).wins(stats, a, b, games, seed)

    def digest(self) -> str:
        return digest_of(self.name, self.path.read_bytes())


@cache
def _functions_in(path: Path) -> dict[str, Any]:
    """Import the file, and return its functions. It can import its neighbours, as a script can."""
    spec = spec_from_file_location("evenhand_simulator", path)
    assert spec
    assert spec.loader
    sys.path.insert(0, str(path.parent))
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return {name: item for name, item in vars(module).items() if callable(item)}


@dataclass(frozen=True)
class Program(Simulator):
    """A program that answers each line of JSON with one. Each worker keeps a copy running."""

    words: tuple[str, ...]
    needs_process = True

    @classmethod
    def named(cls, command: str | Sequence[str | os.PathLike[str]], *, runs_here: bool) -> Self:
        try:
            words = (
                command_lines.split(command)
                if isinstance(command, str)
                else list(map(str, command))
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The command {command!r} can't be split into words: {error}. Put double quotes "
                "around a path that has a space or an apostrophe."
            ) from None
        if not words:
            raise InputError("The command is empty. Give a program and its arguments.")
        if runs_here:
            command_lines.find_program(words[0])
        return cls(tuple(words))

    def wins(self, stats: Stats, a: str, b: str, games: int, seed: int) -> Any:
        process = _started(self.words)
        assert process.stdin
        assert process.stdout
        request = {"stats": stats, "a": a, "b": b, "games": games, "seed": seed}
        with suppress(OSError):  # It has ended. Then there is no answer either.
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        if not (line := process.stdout.readline(10_000)):
            _started.cache_clear()
            process.communicate()  # It closes the pipes.
            raise Crash(f"ended with exit code {process.returncode} and no answer")
        try:
            answer = json.loads(line)
        except ValueError:
            text = line.decode(errors="replace").strip()
            raise SimulatorFault(
                f'wrote {text[:80]!r} where a line such as {{"wins": 3}} was due. All other '
                "output belongs on standard error"
            ) from None
        return answer.get("wins", answer) if isinstance(answer, dict) else answer

    def digest(self) -> str:
        return digest_of(*self.words, *(path.read_bytes() for path in self.files))

    @property
    def files(self) -> list[Path]:
        return [Path(word) for word in self.words if os.path.isfile(word)]  # noqa: PTH113


@cache
def _started(words: tuple[str, ...]) -> "subprocess.Popen[bytes]":
    """Return this worker's running copy of the program. It ends with the worker."""
    return command_lines.start(words)


def digest_of(*parts: str | bytes) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
