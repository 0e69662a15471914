"""Counterexamples: a search as it runs, what an edit did to a text, and saving cases as a suite."""
