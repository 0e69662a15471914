"""The options of each stage. `Settings` is all of them together."""
