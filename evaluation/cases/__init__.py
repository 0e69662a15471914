"""Stage 1: from a data set to cases."""
