"""Comparisons of solvers.

`choices`, `files` and `sources` read what is asked, and `plan` makes a `Trial` of each combination.
In a worker process, `measuring` times one of the `tasks` and gives a `Run`, which `journal` saves.
`results` shows the runs through `summaries` and `plots`.
"""

from evenhand.studies.comparing import compare
from evenhand.studies.results import StudyResult

__all__ = ["StudyResult", "compare"]
