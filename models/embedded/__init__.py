"""Running a model on this machine: fetch, convert, serve."""
