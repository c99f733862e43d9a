"""Each job, stated once. Commands, studies and writers are built from these statements.

    statement.py     what a `Job` and an `Option` are
    options.py       the options that several jobs share
    inputs/          the groups of options that make a chart, a duel or a list of limits
    memory.py        keeping the charts that were read and fitted
    uncertainty.py   the intervals that `balance` and `nash` add for a chart with counts

A job's folder has its public function, its result, its view, and its tasks in studies.
"""

from evenhand.jobs import balance, duel, edit, nash, read, review, roster, tune

JOBS = tuple(job.JOB for job in (balance, nash, edit, read, review, duel, roster, tune))
