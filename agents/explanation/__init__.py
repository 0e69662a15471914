"""The explanation task: its prompt variables, its choice of evidence, and its check."""
