"""The two knowledge tasks, after R4ec."""
