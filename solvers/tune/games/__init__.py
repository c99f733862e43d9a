"""Playing games on a user's simulator.

`playing` is the way in. `simulators` and `roster` hold the kinds of simulator, and `command_lines`
starts one that is a program. `calls` calls a simulator and checks its answers, `saved` keeps them
in a file, and `audits` plays a few again.
"""
