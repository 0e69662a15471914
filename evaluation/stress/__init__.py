"""Counterexamples: the search for them, and suites that replay them."""
