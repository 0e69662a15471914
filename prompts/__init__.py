"""Prompt packs: text files that are loaded, checked and rendered into chat messages."""
