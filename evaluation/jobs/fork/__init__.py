"""A trace, written again from one of its steps with something changed."""
