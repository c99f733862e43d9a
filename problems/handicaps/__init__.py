"""Handicap functions: how a cell responds to the handicaps of its row and its column."""
