"""A folder for each job: its record in `job.py`, where its cases come from, and its own tables."""
