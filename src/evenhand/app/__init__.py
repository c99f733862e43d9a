"""The page in the browser. It is built from the jobs' statements, and has no mathematics.

    server.py     the addresses, and the guards in front of them
    tabs.py       each tab's worker process, with progress and cancelling
    tasks/        what that worker computes for the page
    forms.py      from a job's options to its form, and from a filled form back
    uploads.py    the files that the browser sent, and those that it may fetch
    saved.py      a piece of work as one file
    examples.py   the examples, as files
    static/       the page, in plain JavaScript modules. main.js has their map.

The browser holds the work: which file, which job, and what is filled in. The server holds only
files, and answers that it could compute again.
"""
