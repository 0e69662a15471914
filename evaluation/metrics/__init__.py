"""Stage 4: from a text to its figures."""
