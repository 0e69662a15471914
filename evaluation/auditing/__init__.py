"""Stage 3: from a text to its audit."""
