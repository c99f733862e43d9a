"""Comparisons of solvers.

`choices`, `files` and `sources` read what is asked, and `plan` makes a `Trial` of each combination.
In a worker process, `measuring` times one of the `tasks` and gives a `Run`, which `journal` saves.
`limited` is the task of balancing within design limits.
`results` shows the runs through `summaries`, `markup` and `plots`.
"""

from evenhand.studies.comparing import compare
from evenhand.studies.results import StudyResult

__all__ = ["StudyResult", "compare"]
