"""Searching for a better single-pass prompt with GEPA."""
