"""Stage 5: from a run's values to estimates, differences, gates and pages. Every job takes this one path."""
