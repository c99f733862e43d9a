"""Whole steps and few changes, as a MILP."""
