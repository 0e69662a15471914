"""Click prediction with and without knowledge, after R4ec."""
