"""What a tab's worker process computes for the page. Each task returns plain JSON.

worker.py     runs a task by its name, with progress, and turns errors into messages
context.py    what the tasks share: the results so far, and messages with their options
data.py       what a file holds, its first lines and their roles; and editing it
answers.py    a result as the page shows it
exports.py    a result as files
code.py       the command and the Python that give the same answer
fight.py      a duel's states, and playing it
"""
