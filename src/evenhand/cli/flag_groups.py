"""Flags that are declared once, and reach a command as one dict."""

import functools
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, TypeAlias

from typer.core import TyperCommand

from evenhand.problems.errors import InputError

Command: TypeAlias = Callable[..., None]

JOINT = "\0"  # No argument can hold it.

# The headings of a command's help, after its own options: for groups of flags, and for single ones.
_TOPICS = {
    "Limits": ("limiting", "rules"),
    "Reading the input": ("reading", "extras"),
    "Intervals": ("samples", "confidence"),
    "Solving": ("solver", "modeler", "objective", "options", "time_limit", "no_refine"),
    "Running in parallel": ("jobs", "scheduler"),
    "Output": ("as_json", "out", "figure", "profile", "profile_by", "scaling", "verbose", "help"),
}
_TOPIC_OF = {name: topic for topic, names in _TOPICS.items() for name in names}


def flag_group(argument: str, flags: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Add the annotated `flags` to a command. Those that were given become its `argument`."""

    def add_to(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in flags}
            command(
                **{argument: {k: v for k, v in given.items() if v not in (None, [])}}, **arguments
            )

        own = [
            one for one in inspect.signature(command).parameters.values() if one.name != argument
        ]
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in flags.items()
        ]
        # Typer builds a command from its function's signature and annotations.
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in [*own, *shared]}
        vars(run)["groups"] = vars(command).get("groups", {}) | dict.fromkeys(flags, argument)
        return run

    return add_to


def words_of(use: str, flag: str, shown: str) -> list[str]:
    """The words of one use of a flag, whose help shows them as `shown`."""
    if len(words := use.split(JOINT)) < len(shown.split()):
        raise InputError(f"{flag} lacks a word. Write {flag} {shown}.")
    return words


class WordCounting(TyperCommand):
    """Typer can't repeat a flag of several words, so a list flag gets its words joined into one."""

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence, for the list of commands to wrap instead of cutting."""
        return super().get_short_help_str(sys.maxsize)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """By topic, since a command can have over 50 flags."""
        groups, params = vars(self.callback).get("groups", {}), self.get_params(ctx)
        if any(one.name == "confidence" for one in params):
            groups = groups | {"seed": "samples"}
        sections: dict[str, list[Any]] = {topic: [] for topic in ("Arguments", "Options", *_TOPICS)}
        for one in params:
            own = "Arguments" if one.param_type_name == "argument" else "Options"
            if record := one.get_help_record(ctx):
                sections[_TOPIC_OF.get(groups.get(one.name, one.name), own)].append(record)
        for topic, records in sections.items():
            if records:
                with formatter.section(topic):
                    formatter.write_dl(records)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        shown = {
            flag: one.metavar.split()
            for one in self.params
            if one.multiple and one.metavar
            for flag in one.opts
        }
        joined, rest = [], iter(args)
        for word in rest:
            joined.append(word)
            if len(shown.get(word, ())) > 1:
                joined.append(JOINT.join(islice(rest, len(shown[word]))))
        self._check_files_are_named_once(joined)
        return super().parse_args(ctx, joined)

    def _check_files_are_named_once(self, words: list[str]) -> None:
        """Typer would keep the last of two files, and drop the other without a word."""
        uses = Counter(word.partition("=")[0] for word in words)
        for one in self.params:
            takes_one_file = "FILE" in (one.metavar or "") and not one.multiple
            if takes_one_file and uses[one.opts[0]] > 1:
                raise InputError(f"{one.opts[0]} is given twice, and takes one value. Keep one.")
