"""Tuning a game's stats through its simulator.

`search` is the way in. Its `rounds` alternate three things: playing `games` at the patches that
`region` picks, fitting the `surrogate` to all of them in its `coordinates`, and `stepping` to the
patch that the model of models/tune.py finds on it, with the numbers from `posing`. `objective` says
what a patch costs, and `polishing` lowers that by local moves. If the game has no chance in it,
`enumeration` and `pruning` then try patches on the simulator itself. `measuring` plays fresh games,
and `findings` says what they show, in the `terms` that results use.

Without a simulator, `history` predicts from past patches, and takes the same steps.
"""
