"""Guessing a table's layout from its first lines: what each line is, and each column's role.

`find` tries each kind on the `sample`, unless the user has `stated` the roles: `teams` with both
sides' `slots` or `marks` on a line, `parts` with one side or a record on a line, and `duels`, whose
headings get their `roles`. `players` adds those and their ratings.
`doubts` then checks that the guess accounts for the whole file, and words any question.
"""
