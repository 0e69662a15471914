"""Intervals and tests. The user is the unit."""
