"""Perturbations, metrics, statistics, the batch runner and reports."""
