"""The shared vocabulary: records, settings, errors and the cache protocol."""
