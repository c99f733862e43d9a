"""Runs that are kept in a file, so that a study can resume.

`journal` reads and appends to the file. `fingerprints` tells whether a saved run is the one that a
trial would make. `migration` brings the runs of earlier releases up to date when a file is opened.
"""
