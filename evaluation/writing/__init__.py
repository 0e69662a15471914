"""Stage 2: from a case to a trace."""
