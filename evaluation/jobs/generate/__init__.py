"""`recflect generate`: an explanation of every recommendation, streamed to a file."""
