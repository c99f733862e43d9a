"""What the tasks share: the results so far, and messages in which options are buttons."""

import re
import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeAlias

from evenhand.app.forms import OFFERED, FormError, Labels, Question, fillable
from evenhand.app.uploads import Uploads
from evenhand.jobs.memory import Memory
from evenhand.jobs.statement import Given, Job
from evenhand.problems.errors import explained
from evenhand.problems.messages import Detail, printable
from evenhand.problems.options import spelled
from evenhand.results.base import Result

Json: TypeAlias = dict[str, Any]
Message: TypeAlias = list[str | Json]  # Text, and options to set or to go to.

# Both last as long as the worker. A kept result's notes still name the options that they did.
_RESULTS = Memory[Result](8)
_SPELLED: dict[str, Json] = {}


@dataclass(frozen=True)
class Context:
    """What every task may use. `trusted` has the options that were given on the command line."""

    uploads: Uploads
    trusted: Given

    def question(self, request: Json) -> Question:
        return Question.of(OFFERED[request["job"]], request["form"], self.uploads, self.trusted)

    def result(self, question: Question) -> Result:
        key = question.job.name, repr(sorted(question.given.items()))
        return _RESULTS.get(key, lambda: self._solved(question))

    def spelling(self, job: Job) -> AbstractContextManager[None]:
        return spelled(Labels(fillable(job), _SPELLED))

    def message(self, text: str) -> Message:
        text = printable(self.uploads.without_folders(text), keep="\n")
        options = sorted((x for x in _SPELLED if x in text), key=len, reverse=True)
        parts = re.split(f"({'|'.join(map(re.escape, options))})", text) if options else [text]
        return [{"text": x[1:-1], **_SPELLED[x]} if x in _SPELLED else x for x in parts if x]

    def error(self, error: Exception, question: Question | None = None) -> Json:
        """An error's message, with the places in the form at which it can be mended."""
        places = [error.place] if isinstance(error, FormError) else []
        text = str(explained(error))
        if question:
            for words in getattr(error, "limits", ()):
                places += question.places_of(words)
            places += [place for path, place in question.files.items() if text.startswith(path)]
        return {
            "message": self.message(text),
            "places": [place._asdict() for place in dict.fromkeys(places)],
            "isAboutFile": text.startswith(str(self.uploads.folder)) and not places,
        }

    def _solved(self, question: Question) -> Result:
        with warnings.catch_warnings(record=True) as caught:
            result = question.job.run(question.given)
        notes = [*result.notes, *(str(warning.message) for warning in caught)]
        return result._with_notes(map(self._note, notes))

    def _note(self, note: str) -> str:
        plain = self.uploads.without_folders(note)
        return Detail(plain) if isinstance(note, Detail) else plain
