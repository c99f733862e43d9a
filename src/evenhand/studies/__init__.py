"""Comparisons of solvers.

A study knows no job by name: `tasks` gathers the jobs' statements (see `evenhand.trials`).
`comparing` has the public function, and takes a study through these steps:

1. `choices` and `sources` read what is asked.
2. `plan` makes a `Trial` of each combination of problem, task, solver and seed.
3. In a worker process, `measuring` times a trial and gives a `Run`, which ends at the first of
   its `iterates` that is accurate. `saved` keeps that in a file.
4. `results` shows the runs through `summaries`, `patches`, `latex` and `plots`.

`outside` scores other tools' answers.
"""

from evenhand.studies.comparing import compare
from evenhand.studies.outside.answers import certify_answers
from evenhand.studies.outside.problems import planted_problems, write_problems
from evenhand.studies.results import StudyResult

__all__ = ["StudyResult", "certify_answers", "compare", "planted_problems", "write_problems"]
