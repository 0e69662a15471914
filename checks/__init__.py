"""A text against a history: link its titles, read its claims, and prove or refute each."""
