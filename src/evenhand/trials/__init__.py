"""What a job needs in order to take part in studies.

A job states each of its tasks as a `spec.TaskSpec`, in its own `tasks.py`. A study makes a
`runs.Trial` for each problem, task and solver. The spec picks a `task.Task`, which poses the trial,
times the solver and scores the answer, and the study records that as a `runs.Run`. `planted` has
the problems that are written out for other tools, and `oracle` what a method of patching gets.
"""
