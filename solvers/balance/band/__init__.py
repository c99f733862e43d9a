"""Balancing within a band of play rates."""
