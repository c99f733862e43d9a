"""Balancing within a band of play rates, where the mix is chosen together with the handicaps.

`solve` searches for who goes unplayed, and solves each choice by a declared model or by `slsqp`.
`point` certifies an answer. `unplayed` serves a band from 0, and `open_model` handles what a user
has added to the model.
"""
