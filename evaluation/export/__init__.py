"""Stored records as JSON, CSV and OTLP."""
