"""A reading as a value: what each line is, and the columns of each role.

`read` shows it and saves it, and the option `layout` takes it back.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, suggestion
from evenhand.problems.options import option_name

FORMAT = 1
WIDE = {"format": FORMAT, "lines": "strategy"}
RESULTS = ("winner", "beaten", "result", "their_result", "value", "won", "lost")
PER_SLOT = {"row_player", "col_player", "row_rating", "col_rating", "match"}
ROLES = (
    *("row", "col", "matchup", "signs", "match", "side", "ban"),
    *("winner", "loser", "result", "their_result", "value", "won", "lost", "drawn", "games"),
    *("picked", "row_player", "col_player", "row_rating", "col_rating"),
)
_MOST_BYTES = 500_000_000


def checked_roles(given: object) -> dict[str, list[str]]:
    """Return the option `roles` with a list of columns for each."""
    if not isinstance(given, Mapping):
        raise InputError(
            f"{option_name('roles')} is {given!r}. Give a dict from roles to their columns."
        )
    roles = {}
    for role, columns in given.items():
        if role not in ROLES:
            raise InputError(
                f"There is no role called {role!r}.{suggestion(role, ROLES)} Choose from "
                f"{listing(ROLES, len(ROLES), 'or')}."
            )
        listed = columns if isinstance(columns, list | tuple) else str(columns).split(",")
        if names := [str(name).strip() for name in listed if str(name).strip()]:
            roles[role] = names
    return roles


def options_of(layout: Mapping[str, Any] | str | os.PathLike[str]) -> dict[str, Any]:
    """Return the reader's options for a layout, or for the JSON file of one or of a reading."""
    document: Any = layout
    if not isinstance(layout, Mapping):
        try:
            with Path(layout).open("rb") as stream:
                document = json.loads(stream.read(_MOST_BYTES))
        except (OSError, ValueError, RecursionError):
            raise InputError(
                f"{option_name('layout')} is {str(layout)!r}. Choose 'wide' or 'long', or give a "
                "JSON file that `evenhand read` saved."
            ) from None
    document = document.get("layout", document) if isinstance(document, Mapping) else None
    if not isinstance(document, Mapping) or not document.keys() & {"lines", "roles"}:
        raise InputError("The layout has no lines and no roles. Save one with `evenhand read`.")
    if document.get("format", FORMAT) != FORMAT:
        raise InputError("The layout is of a later format than this release reads. Upgrade.")
    if unknown := document.keys() - {"format", "lines", "header", "roles", "cells"}:
        raise InputError(f"A layout has no key called {min(map(str, unknown))!r}. Delete it.")
    if document.get("lines") == WIDE["lines"]:
        return {"layout": "wide", "cells": document.get("cells")}
    names = {None: None, True: "columns", False: "none"}[document.get("header") and True]
    roles = checked_roles(document.get("roles"))
    return {"layout": "long", "roles": roles, "names": names, "cells": document.get("cells")}
