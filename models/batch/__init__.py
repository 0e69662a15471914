"""Batch files in OpenAI's format: requests go to a file, and their results come back in another."""
