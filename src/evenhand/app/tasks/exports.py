"""A result as files to take away."""

from functools import partial
from pathlib import Path

from evenhand.app.forms import Question, file_key
from evenhand.app.tasks import code
from evenhand.app.tasks.context import Context, Json
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit
from evenhand.problems.tune.document import LANGUAGES
from evenhand.results.base import Result
from evenhand.writing.limits import limits_toml
from evenhand.writing.results import formats_of, write_result

_LIMITS = ".toml"
_PURPOSES = {".html": "The report", ".xlsx": "The workbook", ".png": "The main picture"}


def offers(context: Context, request: Json) -> Json:
    question = context.question(request)
    return {
        "files": _files(question, context.result(question)),
        "command": code.command(question, context.uploads),
        "python": code.python(question, context.uploads),
    }


def export(context: Context, request: Json) -> Json:
    question, suffix = context.question(request), request["suffix"]
    result = context.result(question)
    if suffix not in _files(question, result):
        raise InputError(f"This result has no {suffix} file. Choose one that is offered.")
    stem = Path(question.given[file_key(question.job)]).stem
    if suffix == _LIMITS:
        content = limits_toml(_limits(question)).encode()
        return {"file": context.uploads.add(f"{stem}-limits{suffix}", content)}
    name = f"{stem}-{question.job.name}{suffix}"
    return {"file": context.uploads.add_written(name, partial(write_result, result))}


def _files(question: Question, result: Result) -> dict[str, str]:
    """By its ending, what each file on offer holds."""
    offer = question.job.offer
    assert offer
    suffixes = {suffix for group in formats_of(type(result)) for suffix in group}
    purposes = _PURPOSES | {".csv": offer.table, ".json": "The result, for programs"}
    files = {suffix: purpose for suffix, purpose in purposes.items() if suffix in suffixes}
    own = Path(question.given[file_key(question.job)]).suffix.lower()
    if own in LANGUAGES and result._document(LANGUAGES[own]):
        files[own] = "Your file, patched"
    if _limits(question):
        files[_LIMITS] = "The limits"
    return files


def _limits(question: Question) -> list[Limit]:
    statement = question.job.statement_for(question.given)
    groups = [stated for one, stated in statement.parameters() if one.name == "limits"]
    return [limit for group in groups for limit in code.value_of(group, "limits", question.given)]
