"""From files of many shapes to one table of interactions and one of items."""
