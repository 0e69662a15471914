"""Interaction logs, the synthetic shop and the default recommender."""
