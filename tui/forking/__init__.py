"""Forking a trace: the edit, the writing, and the result."""
