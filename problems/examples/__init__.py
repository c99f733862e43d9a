"""Ready-made problems.

built_in.py     the examples that commands take by name
planted.py      random families whose answers are chosen first
real_games.py   Blotto, Kuhn poker and others, from their rules
made_up.py      seasons and simulators whose truth is known, logs and stat sheets
arena.py        the battle that those simulators play
generated.py    the names by which studies ask for real games and made-up problems
"""
