"""Changing single cells of a chart, so that a target mix is an equilibrium."""
