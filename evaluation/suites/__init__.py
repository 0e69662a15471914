"""Suites: saved cases, replayed as a regression test."""
