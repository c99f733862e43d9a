"""TOML files of limits and of studies."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.reading.formats.load import decode, stored
from evenhand.reading.options import Options
from evenhand.reading.sizes import TOML, limited_to


def load_toml(path: str | os.PathLike[str], version: int) -> dict[str, Any]:
    """The file's keys, without `format`, which must be `version` if it is given."""
    with limited_to(TOML):
        content = stored(Path(path))
    guesses: list[str] = []
    try:
        text = decode(content, Options(offered=()), guesses)
        document = tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except InputError:
        raise InputError("It is not text. Save it as TOML in UTF-8.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(" ".join([f"It is not TOML: {error}. Correct it.", *guesses])) from None
    if (found := document.pop("format", version)) != version:
        raise InputError(
            f"Its format is {found!r}, and not the number {version}. Correct it, or upgrade "
            "evenhand."
        )
    return document
