"""From a job's options to its form, and from a filled form back to what the job is given.

A filled form has, by keyword, a bool for a switch or else a list of uses. A use is a list of
words, and a word is text or an uploaded file.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from evenhand.app.uploads import Uploads
from evenhand.jobs import JOBS
from evenhand.jobs.statement import Given, Job, Option
from evenhand.problems.errors import InputError
from evenhand.problems.options import Placeholder, Spelling, option_name
from evenhand.reading.formats.load import NotAPath

Form: TypeAlias = dict[str, Any]

OFFERED = {job.name: job for job in JOBS if job.offer}
READING = "Reading the input"
_USUAL_READING = ("where", "gaps", "rename", "resources", "sheet")
_CONDITION = "COLUMN=VALUE"  # A message can only make one up.


class Place(NamedTuple):
    """One use of an option in a form."""

    key: str
    use: int


class FormError(InputError):
    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


def label_of(key: str, option: Option | None) -> str:
    if option and option.label:
        return option.label
    name = option.name if option and option.name else key
    return re.sub("^col_", "column_", name).replace("_", " ").capitalize()


def file_key(job: Job) -> str:
    """The option that takes the job's data."""
    return next(key for key, option in job.options.items() if option.is_positional)


def fillable(job: Job) -> dict[str, Option]:
    """The options that the browser may give. The page chooses the outputs itself."""
    omitted = job.offer.omitted if job.offer else ()
    return {
        key: option
        for key, option in job.options.items()
        if not (option.is_trusted or option.is_output or option.topic == "Output" or key in omitted)
    }


def described(job: Job, trusted: Given) -> dict[str, Any]:
    """All that the page needs to offer a job. `trusted` was given on the command line."""
    assert job.offer
    own = {label_of(key, job.options[key]): trusted[key] for key in trusted if key in job.options}
    options = {key: one for key, one in fillable(job).items() if key != file_key(job)}
    return {
        "name": job.name,
        "title": job.offer.title,
        "summary": job.summary,
        "data": job.offer.data.name,
        "fileKey": file_key(job),
        "usual": [key for key in (*job.offer.usual, *_USUAL_READING) if key in options],
        "starts": {} if own else {key: [words] for key, words in job.offer.starts.items()},
        "alternatives": job.offer.alternatives,
        "trusted": own or _how_to_trust(job),
        "fields": [_field(key, option, job) for key, option in options.items()],
    }


def _how_to_trust(job: Job) -> dict[str, str]:
    if any(one.is_trusted and one.takes_file for one in job.options.values()):
        return {"Your own simulator": "it can only be named when evenhand is started."}
    return {}


def _field(key: str, option: Option, job: Job) -> dict[str, Any]:
    def named(match: re.Match[str]) -> str:
        other = job.options.get(match[1])
        return f"“{label_of(match[1], other)}”" if other else match[1]

    return {
        "key": key,
        "label": label_of(key, option),
        "help": re.sub(r"`([^`]+)`", named, option.help),
        "topic": option.topic,
        "words": [word.removesuffix("|FILE") for word in shlex.split(option.words)],
        "choices": option.choices,
        "repeats": option.repeats,
        "hasOpposite": option.has_opposite,
        "takesFile": option.takes_file,
        "takesText": _takes_text(option),
    }


def _takes_text(option: Option) -> bool:
    return not option.takes_file or "|" in option.words or bool(option.choices)


def checked_form(form: Any) -> Form:
    """Refuse what has not the shape of a filled form."""

    def is_use(use: Any) -> bool:
        return isinstance(use, list) and all(isinstance(word, str | dict) for word in use)

    if not isinstance(form, dict) or not all(
        isinstance(uses, bool) or (isinstance(uses, list) and all(map(is_use, uses)))
        for uses in form.values()
    ):
        raise InputError("That is not a filled form. Load the page again.")
    return form


@dataclass
class Question:
    """A job with its form filled in.

    Attributes:
        given: What `Job.run` takes.
        stated: Each limit or bound that was stated, with the place where it was.
        files: By its path, where each file was given but the job's data.
    """

    job: Job
    given: dict[str, Any] = field(default_factory=dict)
    stated: list[tuple[Any, Place]] = field(default_factory=list)
    files: dict[str, Place] = field(default_factory=dict)

    @classmethod
    def of(cls, job: Job, form: Any, uploads: Uploads, trusted: Given) -> "Question":
        question = cls(job, {key: trusted[key] for key in trusted if key in job.options})
        options = fillable(job)
        for key, uses in checked_form(form).items():
            if key not in options:
                raise InputError(f"The page has no option called {key!r} for this job.")
            question._take(key, options[key], uses, uploads)
        for key, option in options.items():
            if option.is_required and key not in question.given:
                raise FormError(f"{option_name(key)} is needed. Fill it in.", Place(key, 0))
        return question

    def places_of(self, words: str) -> list[Place]:
        """Where the limit behind a constraint was stated."""
        limit = getattr(words, "limit", None)
        return [place for stated, place in self.stated if limit is not None and stated == limit]

    def _take(self, key: str, option: Option, uses: Any, uploads: Uploads) -> None:
        if isinstance(uses, bool) != (not option.words):
            raise FormError("That is not how this is filled in. Clear it.", Place(key, 0))
        taken = []
        for number, use in _filled(option, uses):
            try:
                words = use if isinstance(use, bool) else _words(option, use, uploads)
                value = option.value(key, [words] if option.repeats else words, [])
            except InputError as error:
                raise FormError(str(error), Place(key, number)) from None
            taken.append(words)
            if option.takes_file and key != file_key(self.job) and isinstance(use[0], dict):
                self.files[str(words)] = Place(key, number)
            if isinstance(value, list):
                self.stated += [(one, Place(key, number)) for one in value]
        if taken:
            self.given[key] = taken if option.repeats else taken[0]


def _filled(option: Option, uses: Any) -> Iterator[tuple[int, Any]]:
    """Number the uses, and skip those that are blank or switched off."""
    if isinstance(uses, bool):
        if uses or option.has_opposite:
            yield 0, uses
        return
    for number, use in enumerate(uses if option.repeats else uses[:1]):
        if not all(map(_is_blank, use)):
            yield number, use


def _is_blank(word: Any) -> bool:
    return isinstance(word, str) and not word.strip()


def _words(option: Option, use: list[Any], uploads: Uploads) -> Any:
    if len(use) != option.word_count or any(map(_is_blank, use)):
        raise InputError("Fill in each of these boxes, or clear them all.")
    words = [_word(option, word, uploads) for word in use]
    return words if option.word_count > 1 else words[0]


def _word(option: Option, word: Any, uploads: Uploads) -> str:
    """Return an upload's path, or text that no reader takes for a path."""
    if isinstance(word, dict) and option.takes_file:
        path = str(uploads.path(word))
        if len(list(option.files_in([path] if option.repeats else path))) > 1:
            raise InputError("This file names other files. Take those out, and give each here.")
        return path
    if isinstance(word, dict) or not _takes_text(option):
        raise InputError(f"Give {'a file' if option.takes_file else 'text'} here.")
    text = NotAPath(word.strip())
    if (option.choices and text not in option.choices) or (option.takes_file and text == "-"):
        raise InputError(f"{text!r} is not among the choices. Choose another.")
    return text


@dataclass(frozen=True)
class Labels(Spelling):
    """Spells options as the form does, and records them, so that the page can make them buttons."""

    options: Mapping[str, Option]
    spelled: dict[str, dict[str, Any]]  # By its text, each option with any uses that it advises.

    def name(self, keyword: str) -> str:
        return self.use(keyword, None)

    def job(self, name: str) -> str:
        offer = OFFERED[name].offer if name in OFFERED else None
        return f"“{offer.title}”" if offer else "The file's tab"

    def offers(self, keyword: str) -> bool:
        return keyword in self.options

    def use(self, keyword: str, value: object) -> str:
        option, uses = self.options.get(keyword), _as_uses(value)
        text = label_of(keyword, option)
        if isinstance(uses, list):
            text += ": " + "; ".join(" ".join(words) for words in uses)
        elif uses is False and not (option and option.turns_off):
            text += ": no"
        text = f"“{text}”"
        if option:
            if option.turns_off and isinstance(uses, bool):
                uses = not uses
            is_example = _has_gap(value) or option.words == _CONDITION
            self.spelled[text] = {"key": keyword, "uses": None if is_example else uses}
        return text


def _as_uses(value: object) -> list[list[str]] | bool | None:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return [[f"{key}={item}"] for key, item in value.items()]
    if isinstance(value, tuple):
        return [list(map(str, value))]
    return [[",".join(map(str, value)) if isinstance(value, list) else str(value)]]


def _has_gap(value: object) -> bool:
    """Whether the user has yet to fill in a part of it."""
    if isinstance(value, Mapping):
        return _has_gap([*value.keys(), *value.values()])
    if isinstance(value, list | tuple):
        return any(map(_has_gap, value))
    return isinstance(value, Placeholder)
