"""Stored runs: the stages strung together, with every result committed."""
