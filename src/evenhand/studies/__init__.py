"""Comparisons of solvers.

`choices`, `files` and `sources` read what is asked, and `plan` makes a `Trial` of each combination.
In a worker process, `measuring` times one of the `tasks` and gives a `Run`, which `journal` saves.
`results` shows the runs through `summaries`, `latex` and `plots`.
`outside` scores other tools' answers.
"""

from evenhand.studies.comparing import compare
from evenhand.studies.outside.answers import certify_answers
from evenhand.studies.outside.files import write_problems
from evenhand.studies.outside.problems import planted_problems
from evenhand.studies.results import StudyResult

__all__ = ["StudyResult", "certify_answers", "compare", "planted_problems", "write_problems"]
