"""Certified handicaps. `solve` has the whole path, and each of its stages is a module here."""
