"""The terminal UI, and the rendering that it shares with the command line."""
