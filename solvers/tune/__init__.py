"""Tuning a game's stats through its simulator.

`search` alternates three things: `playing` games at the patches that `region` picks, fitting the
`surrogate` to all of them, and `stepping` to the patch that the declared model finds on it. Then
`measuring` plays fresh games, and `findings` says what they show.
"""
