"""`recflect audit`: texts that exist already, checked and perhaps repaired."""
