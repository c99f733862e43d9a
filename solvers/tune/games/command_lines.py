"""A simulator's command: its words, and the start of the program that they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from evenhand.problems.errors import InputError

_ON_WINDOWS = sys.platform == "win32"
_BATCH_SUFFIXES = (".bat", ".cmd")
_HOW_TO_START = 'start a script by its interpreter, as in "python engine.py"'


def split(command: str) -> list[str]:
    """Split a command into words, as a shell does. On Windows a backslash is part of a path."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if _ON_WINDOWS:
        words.escape = ""
    return list(words)


def find_program(name: str) -> Path:
    """Find a program as a shell does. By itself, Windows would look beside Python first."""
    if found := shutil.which(name):
        return Path(found).absolute()
    raise InputError(
        f"There is no program called {name!r} that can be run. Check its path, and {_HOW_TO_START}."
    )


def start(words: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start the program, with pipes to its standard input and output."""
    program = find_program(words[0])
    command: str | list[str] = [str(program), *words[1:]]
    variables: dict[str, str] = {}
    if _ON_WINDOWS and program.suffix.lower() in _BATCH_SUFFIXES:
        command, variables = batch_command(command)
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | variables
        )
    except OSError as error:
        raise InputError(
            f"The program {program} does not start ({error.strerror}). Check that it is made for "
            f"this system, and {_HOW_TO_START}."
        ) from None


def batch_command(words: Sequence[str]) -> tuple[str, dict[str, str]]:
    """Return the line on which cmd.exe runs a batch file, and the variables that it needs.

    Quotes keep cmd.exe from acting on & or |, but not from expanding %NAME%. It expands only once,
    so each word comes in a variable.
    """
    if any("\n" in word or "\r" in word for word in words):
        raise InputError("A batch file can't take a line break in an argument. Put it in a file.")
    variables = {f"EVENHAND_WORD_{i}": _quoted(word) for i, word in enumerate(words)}
    line = " ".join(f"%{name}%" for name in variables)
    return f'"{os.environ["COMSPEC"]}" /d /v:off /s /c "{line}"', variables


def _quoted(word: str) -> str:
    """Quote a word for cmd.exe, and for the program to which a batch file passes it on."""
    if re.fullmatch(r"[\w.:/\\+-]+", word):
        return word
    doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", word)  # Or they would escape the quote.
    return '"' + doubled.replace('"', '""') + '"'
