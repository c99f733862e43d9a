"""From options to a Typer command. Nothing else knows how Typer declares flags."""

import inspect
import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from evenhand.cli.output import print_notes, working
from evenhand.jobs.statement import Given, Option, Statement, flags_of
from evenhand.problems.errors import InputError
from evenhand.problems.options import Flags, spelled

_JOINT = "\0"  # It joins the words of one use of a flag. No argument can hold it.
_TOPICS = (
    "Arguments",
    "Options",
    "Limits",
    "Reading the input",
    "Intervals",
    "Solving",
    "Running in parallel",
    "Output",
)


def add_command(
    app: typer.Typer,
    name: str,
    summary: str,
    options: Mapping[str, Option],
    run: Callable[[Given], None],
) -> None:
    """Add a command with these options. `run` gets those that the user gave."""
    flags = flags_of(options)

    def command(**typed: Any) -> None:
        given = {key: words for key, words in typed.items() if words not in (None, [], ())}
        with spelled(flags):
            run({key: _split(options[key], flags.name(key), given[key]) for key in given})

    # Typer builds a command from its function's signature and annotations.
    parameters = [_parameter(key, options, flags) for key in options]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    vars(command)["options"] = options
    app.command(name, help=summary, cls=_Command)(command)


def add_function(app: typer.Typer, function: Callable[..., None]) -> None:
    """Add a command that is no job, from a function whose keywords are annotated as a job's are."""
    statement, name = Statement(function), function.__name__.replace("_", "-")
    summary = inspect.getdoc(function) or ""
    add_command(app, name, summary, statement.options, partial(call, statement))


def call(statement: Statement, given: Given) -> Any:
    """Call a function with what was given, and print any notes on the files that this reads."""
    notes: list[str] = []
    with working():
        arguments = statement.arguments(given, notes)
    print_notes(notes)
    return statement.function(**arguments)


def _parameter(key: str, options: Mapping[str, Option], flags: Flags) -> inspect.Parameter:
    one = options[key]
    help = re.sub(r"`(\w+)`", lambda x: flags.name(x[1]) if x[1] in options else x[1], one.help)
    kind: Any = str
    if not one.words:
        kind = bool
    elif one.repeats:
        kind = list[str]
    elif one.word_count > 1:
        kind = tuple[(str,) * one.word_count]  # type: ignore[misc]
    if one.is_positional:
        declared = typer.Argument(metavar=one.words, help=help, show_default=False)
    else:
        flag = flags.use(key, not one.turns_off)
        if one.has_opposite:
            flag += f"/{flags.use(key, False)}"
        help += " Repeatable." if one.repeats else ""
        declared = typer.Option(flag, metavar=one.words or None, help=help, show_default=False)
    return inspect.Parameter(
        key,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if one.is_required else None,
        annotation=Annotated[kind | None, declared],
    )


def _split(one: Option, flag: str, given: Any) -> Any:
    """Split each use of a flag that repeats and takes several words."""
    if not (one.repeats and one.word_count > 1):
        return given
    uses = [use.split(_JOINT) for use in given]
    if any(len(words) < one.word_count for words in uses):
        raise InputError(f"{flag} lacks a word. Write {flag} {one.words}.")
    return uses


class _Command(TyperCommand):
    @property
    def _options(self) -> Mapping[str, Option]:
        return dict(vars(self.callback)["options"])

    def get_short_help_str(self, limit: int = 45) -> str:
        """Give the whole first sentence, for the list of commands to wrap instead of cutting."""
        return super().get_short_help_str(sys.maxsize)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Show the flags by topic, since a command can have over 50."""
        sections: dict[str, list[Any]] = {topic: [] for topic in _TOPICS}
        for parameter in self.get_params(ctx):
            one = self._options.get(parameter.name or "", Option(topic="Output"))  # Or --help.
            if record := parameter.get_help_record(ctx):
                sections["Arguments" if one.is_positional else one.topic].append(record)
        for topic, records in sections.items():
            if records:
                with formatter.section(topic):
                    formatter.write_dl(records)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Join the words of each flag that repeats, since Typer can repeat only a single word."""
        by_flag = {one.opts[0]: self._options[one.name or ""] for one in self.params}
        joined, rest = [], iter(args)
        for word in rest:
            joined.append(word)
            if (one := by_flag.get(word)) and one.repeats and one.word_count > 1:
                joined.append(_JOINT.join(islice(rest, one.word_count)))
        for flag, uses in Counter(word.partition("=")[0] for word in joined).items():
            one = by_flag.get(flag) if flag.startswith("--") else None
            # Typer would keep the last, and drop a file or a pair of bounds without a word.
            if one and uses > 1 and not one.repeats and ("FILE" in one.words or one.word_count > 1):
                raise InputError(f"{flag} is given twice, and takes one value. Keep one.")
        return super().parse_args(ctx, joined)
