"""Training the reader on marked texts, and scoring it."""
